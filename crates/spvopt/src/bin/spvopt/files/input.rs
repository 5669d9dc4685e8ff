//! Reading the one input of a command.

use super::STANDARD;
use crate::console::{Failure, Result};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The file named on the command line. With none, or `-`, it is standard input.
#[derive(Debug, Default)]
pub struct Input(Option<PathBuf>);

impl Input {
    pub fn set(&mut self, argument: OsString) -> Result {
        if let Some(first) = &self.0 {
            return Err(Failure::new(format!(
                "more than one input: '{}' and '{}'",
                first.display(),
                argument.display()
            )));
        }
        self.0 = Some(argument.into());
        Ok(())
    }

    pub fn path(&self) -> &Path {
        self.0.as_deref().unwrap_or(STANDARD.as_ref())
    }

    /// Reads a file besides the main input. With `-`, it too is standard input.
    pub fn read_file(path: impl Into<PathBuf>) -> Result<Vec<u8>> {
        Self(Some(path.into())).read()
    }

    pub fn read(&self) -> Result<Vec<u8>> {
        match self.0.as_ref().filter(|path| path.as_os_str() != STANDARD) {
            Some(path) => {
                fs::read(path).map_err(|error| Failure::new(format!("cannot read '{}': {error}", path.display())))
            }
            None => {
                // Room that is never touched costs nothing, and saves a dozen small reads.
                let mut bytes = Vec::with_capacity(1 << 20);
                let read = io::stdin().read_to_end(&mut bytes);
                read.map(|_| bytes).map_err(|error| Failure::new(format!("cannot read standard input: {error}")))
            }
        }
    }
}
