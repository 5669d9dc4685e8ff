//! Why a command stops.

use std::fmt::Display;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    /// What follows `error: ` on standard error.
    pub message: Option<String>,
    pub status: u8,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self { message: Some(format!("{message:#}")), status: 1 }
    }

    /// An exit status for an outcome that has already been told.
    pub fn silent(status: u8) -> Self {
        Self { message: None, status }
    }

    pub fn with_status(self, status: u8) -> Self {
        Self { status, ..self }
    }

    /// Says which file it is about.
    pub fn in_file(self, path: &std::path::Path) -> Self {
        Self { message: self.message.map(|message| format!("'{}': {message}", path.display())), ..self }
    }
}

impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.message.as_deref().unwrap_or_default())
    }
}

impl From<crate::Error> for Failure {
    fn from(error: crate::Error) -> Self {
        Self::new(error)
    }
}

impl From<lexopt::Error> for Failure {
    fn from(error: lexopt::Error) -> Self {
        Self::new(format!("{error} (see --help)"))
    }
}
