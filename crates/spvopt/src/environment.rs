//! Target environments.

use crate::{Error, ErrorKind};
use std::{fmt, str::FromStr};

/// The environment that a module is meant for, such as `vulkan1.3`, `opencl2.2` or `spv1.6` (the default).
///
/// ```
/// let env: spvopt::TargetEnv = "vulkan1.3".parse()?;
/// assert_eq!(env.to_string(), "vulkan1.3");
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TargetEnv(pub(crate) spvopt_format::TargetEnv);

impl TargetEnv {
    /// Every known environment.
    pub fn all() -> impl Iterator<Item = Self> {
        spvopt_format::TargetEnv::ALL.iter().copied().map(Self)
    }
}

impl FromStr for TargetEnv {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        spvopt_format::TargetEnv::named(name).map(Self).ok_or_else(|| {
            let known = Self::all().map(|env| env.0.name).collect::<Vec<_>>().join(", ");
            Error::new(ErrorKind::InvalidOption, format!("unknown target environment '{name}': choose from {known}"))
        })
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0.name)
    }
}

impl fmt::Debug for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
