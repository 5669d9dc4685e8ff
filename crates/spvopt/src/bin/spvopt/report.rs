//! Telling the user: errors, help and the version.

use crate::output;
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// What follows `error: ` on standard error.
#[derive(Debug)]
pub struct Failure(String);

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self(format!("{message:#}"))
    }
}

impl From<spvopt::Error> for Failure {
    fn from(error: spvopt::Error) -> Self {
        Self::new(error)
    }
}

impl From<lexopt::Error> for Failure {
    fn from(error: lexopt::Error) -> Self {
        Self(format!("{error} (see --help)"))
    }
}

pub fn finish(result: Result) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure(message)) => {
            // If standard error is closed, the exit status is all that is left to tell.
            _ = io::stderr().write_all(format!("error: {message}\n").as_bytes());
            ExitCode::FAILURE
        }
    }
}

/// Prints text that the user asked for, such as help.
pub fn print(text: &str) -> Result {
    output::write(output::STANDARD.as_ref(), text.as_bytes())
}

pub fn version() -> Result {
    print(concat!("spvopt ", env!("CARGO_PKG_VERSION"), "\nTarget: SPIR-V 1.6\n"))
}
