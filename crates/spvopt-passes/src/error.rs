//! How a pass fails.

/// Why a pass cannot do its job on this module, or cannot take its argument.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PassError(pub String);

pub type Result<T = ()> = std::result::Result<T, PassError>;
