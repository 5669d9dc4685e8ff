//! How exact floating-point results must stay.

use crate::{Error, ErrorKind};
use std::{fmt, str::FromStr};

/// What floating-point code may be rewritten to. It parses from, and displays as, `environment` or `strict`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatMode {
    /// Whatever the module's environment, execution modes and decorations allow.
    #[default]
    Environment,
    /// Only what gives the same bits for every input.
    Strict,
}

impl FromStr for FloatMode {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        [Self::Environment, Self::Strict].into_iter().find(|mode| mode.to_string() == name).ok_or_else(|| {
            Error::new(ErrorKind::InvalidOption, format!("unknown float mode '{name}': choose environment or strict"))
        })
    }
}

impl fmt::Display for FloatMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Environment => "environment",
            Self::Strict => "strict",
        })
    }
}
