//! How a pass fails.

/// Why a pass cannot do its job on this module, or cannot take its argument.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct PassError(pub String);

pub type Result<T = ()> = std::result::Result<T, PassError>;

/// Items for a message, as many as fit a line or two.
pub fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    const MOST: usize = 12;
    let rest = items.len().checked_sub(MOST).filter(|&rest| rest > 0).map(|rest| format!("and {rest} more"));
    items.take(MOST).chain(rest).collect::<Vec<_>>().join(", ")
}
