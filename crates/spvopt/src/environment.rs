//! Target environments.

use crate::{Error, ErrorKind};
use std::{fmt, str::FromStr};

/// The environment that a module is meant for, such as `vulkan1.3`, `opencl2.2` or `spv1.6` (the default).
///
/// ```
/// use spvopt::TargetEnv;
///
/// assert_eq!("vulkan1.3".parse::<TargetEnv>()?, TargetEnv::VULKAN_1_3);
/// assert_eq!(TargetEnv::OPENCL_2_2.to_string(), "opencl2.2");
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct TargetEnv(pub(crate) spvopt_format::TargetEnv);

macro_rules! constants {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        $($(#[$doc])* pub const $name: Self = Self(spvopt_format::TargetEnv::$name);)*
        /// Its length holds it to the list that it mirrors.
        const ALL: [Self; spvopt_format::TargetEnv::ALL.len()] = [$(Self::$name),*];
    };
}

impl TargetEnv {
    constants! {
        /// SPIR-V 1.0, with no rules of a client API.
        SPV_1_0,
        /// SPIR-V 1.1, with no rules of a client API.
        SPV_1_1,
        /// SPIR-V 1.2, with no rules of a client API.
        SPV_1_2,
        /// SPIR-V 1.3, with no rules of a client API.
        SPV_1_3,
        /// SPIR-V 1.4, with no rules of a client API.
        SPV_1_4,
        /// SPIR-V 1.5, with no rules of a client API.
        SPV_1_5,
        /// SPIR-V 1.6, with no rules of a client API.
        SPV_1_6,
        /// Vulkan 1.0, which takes SPIR-V 1.0.
        VULKAN_1_0,
        /// Vulkan 1.1, which takes SPIR-V up to 1.3.
        VULKAN_1_1,
        /// Vulkan 1.1, which takes SPIR-V up to 1.4.
        VULKAN_1_1_SPV_1_4,
        /// Vulkan 1.2, which takes SPIR-V up to 1.5.
        VULKAN_1_2,
        /// Vulkan 1.3, which takes SPIR-V up to 1.6.
        VULKAN_1_3,
        /// Vulkan 1.4, which takes SPIR-V up to 1.6.
        VULKAN_1_4,
        /// OpenCL 1.2, which takes SPIR-V 1.0.
        OPENCL_1_2,
        /// OpenCL 2.0, which takes SPIR-V 1.0.
        OPENCL_2_0,
        /// OpenCL 2.1, which takes SPIR-V 1.0.
        OPENCL_2_1,
        /// OpenCL 2.2, which takes SPIR-V up to 1.2.
        OPENCL_2_2,
        /// OpenCL 1.2's embedded profile, which takes SPIR-V 1.0.
        OPENCL_1_2_EMBEDDED,
        /// OpenCL 2.0's embedded profile, which takes SPIR-V 1.0.
        OPENCL_2_0_EMBEDDED,
        /// OpenCL 2.1's embedded profile, which takes SPIR-V 1.0.
        OPENCL_2_1_EMBEDDED,
        /// OpenCL 2.2's embedded profile, which takes SPIR-V up to 1.2.
        OPENCL_2_2_EMBEDDED,
        /// OpenGL 4.0, which takes SPIR-V 1.0.
        OPENGL_4_0,
        /// OpenGL 4.1, which takes SPIR-V 1.0.
        OPENGL_4_1,
        /// OpenGL 4.2, which takes SPIR-V 1.0.
        OPENGL_4_2,
        /// OpenGL 4.3, which takes SPIR-V 1.0.
        OPENGL_4_3,
        /// OpenGL 4.5, which takes SPIR-V 1.0.
        OPENGL_4_5,
    }

    /// Every known environment.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter()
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
