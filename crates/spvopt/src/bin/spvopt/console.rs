//! Telling the user: errors, warnings, and what goes to standard output.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    /// What follows `error: ` on standard error.
    message: Option<String>,
    status: u8,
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

impl From<spvopt::Error> for Failure {
    fn from(error: spvopt::Error) -> Self {
        Self::new(error)
    }
}

impl From<lexopt::Error> for Failure {
    fn from(error: lexopt::Error) -> Self {
        Self::new(format!("{error} (see --help)"))
    }
}

pub fn finish(result: Result) -> ExitCode {
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure { message, status }) => {
            // If standard error is closed, the exit status is all that is left to tell.
            _ = message.map(|message| io::stderr().write_all(format!("error: {message}\n").as_bytes()));
            ExitCode::from(status)
        }
    }
}

/// Prints text that the user asked for, such as help.
pub fn print(text: &str) -> Result {
    print_bytes(text.as_bytes())
}

pub fn print_bytes(bytes: &[u8]) -> Result {
    let mut stdout = io::stdout().lock();
    unless_reader_left(stdout.write_all(bytes).and_then(|()| stdout.flush()))
        .map_err(|error| Failure::new(format!("cannot write to standard output: {error}")))
}

/// A reader that closes its pipe, as `head` does, has all that it wants.
pub fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
