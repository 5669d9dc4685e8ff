//! Why a run ended early.

use crate::module::Module;
use crate::{Error, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Undefined,
    Unsupported,
    Fuel,
    /// More iterations of one loop than the run allows.
    LongLoop,
    /// An access to a resource that a run was not given.
    NotGiven(Option<Place>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stop {
    pub cause: Cause,
    pub what: &'static str,
    pub line: u32,
}

impl Stop {
    #[inline]
    pub const fn new(cause: Cause, what: &'static str) -> Self {
        Self { cause, what, line: 0 }
    }

    pub fn at(self, line: u32) -> Self {
        Self { line, ..self }
    }

    pub fn is_overrun(self) -> bool {
        matches!(self.cause, Cause::Fuel | Cause::LongLoop)
    }

    pub fn to_error(self, module: &Module<'_>, steps: u64) -> Error {
        let message = || format!("{} at {}", self.what, module.describe(self.line));
        match self.cause {
            Cause::Undefined => Error::Undefined(message()),
            Cause::Unsupported | Cause::LongLoop => Error::Unsupported(message()),
            Cause::NotGiven(place) => {
                let what = place.map_or(self.what.into(), |Place { resource, element, .. }| match element {
                    0 => resource.to_string(),
                    _ => format!("element {element} of {resource}"),
                });
                Error::Unsupported(format!(
                    "an access to {what}, which was not given, at {}",
                    module.describe(self.line)
                ))
            }
            Cause::Fuel => Error::OutOfFuel(steps),
        }
    }
}
