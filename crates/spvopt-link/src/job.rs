//! What the linker is given, and how it fails.

use spvopt_format::Version;

#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// What messages call it.
    pub name: &'a str,
    pub words: &'a [u32],
}

/// The public `LinkOptions` documents each of these.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub create_library: bool,
    pub allow_partial_linkage: bool,
    pub allow_pointer_mismatch: bool,
    pub use_highest_version: bool,
    /// The newest version that an input may have, if there is one.
    pub newest_version: Option<Version>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{input}: {}{cause}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
    Unreadable { input: String, line: Option<usize>, cause: String },
    /// The inputs do not fit together. There is a line for each reason.
    #[error("{0}")]
    Conflict(String),
}

pub type Result<T = ()> = std::result::Result<T, Error>;
