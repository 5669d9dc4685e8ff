//! SPIR-V versions, and the client environments that consume them.

use std::fmt;

/// A SPIR-V version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const LATEST: Self = Self::v1(6);

    /// Version 1.`minor`.
    pub const fn v1(minor: u8) -> Self {
        Self { major: 1, minor }
    }

    /// Reads the header's version word, whose outer bytes must be zero.
    pub fn from_word(word: u32) -> Option<Self> {
        match word.to_be_bytes() {
            [0, major, minor, 0] => Some(Self { major, minor }),
            _ => None,
        }
    }

    pub fn to_word(self) -> u32 {
        u32::from_be_bytes([0, self.major, self.minor, 0])
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// A client API, with its major and minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Api {
    Universal,
    Vulkan(u8, u8),
    OpenGl(u8, u8),
    OpenCl(u8, u8),
    OpenClEmbedded(u8, u8),
}

/// The environment that a module is meant for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetEnv {
    pub name: &'static str,
    pub api: Api,
    /// The newest SPIR-V that it accepts.
    pub version: Version,
}

macro_rules! environments {
    ($($constant:ident = $name:literal, $api:expr, $minor:literal;)*) => {
        $(pub const $constant: Self = Self::new($name, $api, $minor);)*
        pub const ALL: &[Self] = &[$(Self::$constant),*];
    };
}

impl TargetEnv {
    environments! {
        SPV_1_0 = "spv1.0", Api::Universal, 0;
        SPV_1_1 = "spv1.1", Api::Universal, 1;
        SPV_1_2 = "spv1.2", Api::Universal, 2;
        SPV_1_3 = "spv1.3", Api::Universal, 3;
        SPV_1_4 = "spv1.4", Api::Universal, 4;
        SPV_1_5 = "spv1.5", Api::Universal, 5;
        SPV_1_6 = "spv1.6", Api::Universal, 6;
        VULKAN_1_0 = "vulkan1.0", Api::Vulkan(1, 0), 0;
        VULKAN_1_1 = "vulkan1.1", Api::Vulkan(1, 1), 3;
        VULKAN_1_1_SPV_1_4 = "vulkan1.1spv1.4", Api::Vulkan(1, 1), 4;
        VULKAN_1_2 = "vulkan1.2", Api::Vulkan(1, 2), 5;
        VULKAN_1_3 = "vulkan1.3", Api::Vulkan(1, 3), 6;
        VULKAN_1_4 = "vulkan1.4", Api::Vulkan(1, 4), 6;
        OPENCL_1_2 = "opencl1.2", Api::OpenCl(1, 2), 0;
        OPENCL_2_0 = "opencl2.0", Api::OpenCl(2, 0), 0;
        OPENCL_2_1 = "opencl2.1", Api::OpenCl(2, 1), 0;
        OPENCL_2_2 = "opencl2.2", Api::OpenCl(2, 2), 2;
        OPENCL_1_2_EMBEDDED = "opencl1.2embedded", Api::OpenClEmbedded(1, 2), 0;
        OPENCL_2_0_EMBEDDED = "opencl2.0embedded", Api::OpenClEmbedded(2, 0), 0;
        OPENCL_2_1_EMBEDDED = "opencl2.1embedded", Api::OpenClEmbedded(2, 1), 0;
        OPENCL_2_2_EMBEDDED = "opencl2.2embedded", Api::OpenClEmbedded(2, 2), 2;
        OPENGL_4_0 = "opengl4.0", Api::OpenGl(4, 0), 0;
        OPENGL_4_1 = "opengl4.1", Api::OpenGl(4, 1), 0;
        OPENGL_4_2 = "opengl4.2", Api::OpenGl(4, 2), 0;
        OPENGL_4_3 = "opengl4.3", Api::OpenGl(4, 3), 0;
        OPENGL_4_5 = "opengl4.5", Api::OpenGl(4, 5), 0;
    }

    const fn new(name: &'static str, api: Api, minor: u8) -> Self {
        Self { name, api, version: Version::v1(minor) }
    }

    /// Looks an environment up by its `--target-env` name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|env| env.name == name)
    }

    pub fn is_vulkan(self) -> bool {
        matches!(self.api, Api::Vulkan(..))
    }

    pub fn is_opencl(self) -> bool {
        matches!(self.api, Api::OpenCl(..) | Api::OpenClEmbedded(..))
    }
}

impl Default for TargetEnv {
    fn default() -> Self {
        Self::SPV_1_6
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
