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

impl TargetEnv {
    pub const ALL: &[Self] = &[
        Self::new("spv1.0", Api::Universal, 0),
        Self::new("spv1.1", Api::Universal, 1),
        Self::new("spv1.2", Api::Universal, 2),
        Self::new("spv1.3", Api::Universal, 3),
        Self::new("spv1.4", Api::Universal, 4),
        Self::new("spv1.5", Api::Universal, 5),
        Self::new("spv1.6", Api::Universal, 6),
        Self::new("vulkan1.0", Api::Vulkan(1, 0), 0),
        Self::new("vulkan1.1", Api::Vulkan(1, 1), 3),
        Self::new("vulkan1.1spv1.4", Api::Vulkan(1, 1), 4),
        Self::new("vulkan1.2", Api::Vulkan(1, 2), 5),
        Self::new("vulkan1.3", Api::Vulkan(1, 3), 6),
        Self::new("vulkan1.4", Api::Vulkan(1, 4), 6),
        Self::new("opencl1.2", Api::OpenCl(1, 2), 0),
        Self::new("opencl2.0", Api::OpenCl(2, 0), 0),
        Self::new("opencl2.1", Api::OpenCl(2, 1), 0),
        Self::new("opencl2.2", Api::OpenCl(2, 2), 2),
        Self::new("opencl1.2embedded", Api::OpenClEmbedded(1, 2), 0),
        Self::new("opencl2.0embedded", Api::OpenClEmbedded(2, 0), 0),
        Self::new("opencl2.1embedded", Api::OpenClEmbedded(2, 1), 0),
        Self::new("opencl2.2embedded", Api::OpenClEmbedded(2, 2), 2),
        Self::new("opengl4.0", Api::OpenGl(4, 0), 0),
        Self::new("opengl4.1", Api::OpenGl(4, 1), 0),
        Self::new("opengl4.2", Api::OpenGl(4, 2), 0),
        Self::new("opengl4.3", Api::OpenGl(4, 3), 0),
        Self::new("opengl4.5", Api::OpenGl(4, 5), 0),
    ];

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
        Self::new("spv1.6", Api::Universal, 6)
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
