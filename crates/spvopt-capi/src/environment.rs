//! Target environments by their numbers in `spv_target_env`, and the library's version.

use crate::boundary::{self, c_string};
use spvopt_format::{Api, TargetEnv, Version};
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::LazyLock;

/// In the order of their numbers. The empty one was WebGPU's.
#[rustfmt::skip]
const NAMES: [&str; 27] = [
    "spv1.0", "vulkan1.0", "spv1.1", "opencl2.1", "opencl2.2", "opengl4.0", "opengl4.1", "opengl4.2", "opengl4.3",
    "opengl4.5", "spv1.2", "opencl1.2", "opencl1.2embedded", "opencl2.0", "opencl2.0embedded", "opencl2.1embedded",
    "opencl2.2embedded", "spv1.3", "vulkan1.1", "", "spv1.4", "vulkan1.1spv1.4", "spv1.5", "vulkan1.2", "spv1.6",
    "vulkan1.3", "vulkan1.4",
];

/// The release of SPIRV-Tools whose interface this is, then this library's own.
const VERSION: &str = concat!("2026.4-spvopt-", env!("CARGO_PKG_VERSION"), "\0");
const VERSION_DETAILS: &str = concat!("spvopt ", env!("CARGO_PKG_VERSION"), ", for SPIRV-Tools 2026.4\0");

#[derive(Clone, Copy)]
pub struct Environment {
    number: u32,
    facts: TargetEnv,
}

impl Environment {
    pub fn numbered(number: u32) -> Option<Self> {
        Some(Self { number, facts: TargetEnv::named(NAMES.get(number as usize)?)? })
    }

    fn all() -> impl Iterator<Item = Self> {
        (0..NAMES.len() as u32).filter_map(Self::numbered)
    }

    pub fn target(self) -> spvopt::TargetEnv {
        self.facts.name.parse().expect("the name came from the same table")
    }

    /// The newest SPIR-V that it accepts.
    pub fn version(self) -> Version {
        self.facts.version
    }

    fn description(self) -> String {
        let (api, major, minor, profile) = match self.facts.api {
            Api::Universal => return format!("SPIR-V {}", self.version()),
            Api::Vulkan(major, minor) => ("Vulkan", major, minor, ""),
            Api::OpenGl(major, minor) => ("OpenGL", major, minor, ""),
            Api::OpenCl(major, minor) => ("OpenCL", major, minor, " Full Profile"),
            Api::OpenClEmbedded(major, minor) => ("OpenCL", major, minor, " Embedded Profile"),
        };
        format!("SPIR-V {} (under {api} {major}.{minor}{profile} semantics)", self.version())
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvSoftwareVersionString() -> *const c_char {
    VERSION.as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvSoftwareVersionDetailsString() -> *const c_char {
    VERSION_DETAILS.as_ptr().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvTargetEnvDescription(env: u32) -> *const c_char {
    static DESCRIPTIONS: LazyLock<Vec<(u32, CString)>> =
        LazyLock::new(|| Environment::all().map(|env| (env.number, c_string(&env.description()))).collect());
    DESCRIPTIONS.iter().find(|known| known.0 == env).map_or(c"", |known| &known.1).as_ptr()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvParseTargetEnv(name: *const c_char, out: Option<&mut MaybeUninit<u32>>) -> bool {
    // SAFETY: the crate's contract.
    let name = unsafe { boundary::string(name) };
    let found = name.and_then(|name| Environment::all().find(|env| env.facts.name == name));
    out.map(|out| out.write(found.map_or(0, |env| env.number))).is_some() && found.is_some()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvParseVulkanEnv(vulkan: u32, spirv: u32, out: Option<&mut MaybeUninit<u32>>) -> bool {
    // Vulkan's environments are numbered from the least to the most capable.
    let is_enough = |env: &Environment| match env.facts.api {
        Api::Vulkan(major, minor) => {
            vulkan <= u32::from(major) << 22 | u32::from(minor) << 12 && spirv <= env.version().to_word()
        }
        _ => false,
    };
    Environment::all().find(is_enough).zip(out).map(|(env, out)| out.write(env.number)).is_some()
}
