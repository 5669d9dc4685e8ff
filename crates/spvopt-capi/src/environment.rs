//! Target environments by their numbers in `spv_target_env`, and the library's version.

use crate::boundary::{self, c_string};
use spvopt_format::{Api, TargetEnv, Version};
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::sync::LazyLock;

macro_rules! environments {
    ($($number:literal => $name:ident,)*) => {
        const ALL: &[Environment] =
            &[$(Environment { number: $number, facts: TargetEnv::$name, target: spvopt::TargetEnv::$name }),*];
    };
}

// 19 was WebGPU's.
environments! {
    0 => SPV_1_0, 1 => VULKAN_1_0, 2 => SPV_1_1, 3 => OPENCL_2_1, 4 => OPENCL_2_2, 5 => OPENGL_4_0, 6 => OPENGL_4_1,
    7 => OPENGL_4_2, 8 => OPENGL_4_3, 9 => OPENGL_4_5, 10 => SPV_1_2, 11 => OPENCL_1_2, 12 => OPENCL_1_2_EMBEDDED,
    13 => OPENCL_2_0, 14 => OPENCL_2_0_EMBEDDED, 15 => OPENCL_2_1_EMBEDDED, 16 => OPENCL_2_2_EMBEDDED,
    17 => SPV_1_3, 18 => VULKAN_1_1, 20 => SPV_1_4, 21 => VULKAN_1_1_SPV_1_4, 22 => SPV_1_5, 23 => VULKAN_1_2,
    24 => SPV_1_6, 25 => VULKAN_1_3, 26 => VULKAN_1_4,
}

/// The release of SPIRV-Tools whose interface this is, then this library's own.
const VERSION: &str = concat!("2026.4-spvopt-", env!("CARGO_PKG_VERSION"), "\0");
const VERSION_DETAILS: &str = concat!("spvopt ", env!("CARGO_PKG_VERSION"), ", for SPIRV-Tools 2026.4\0");

#[derive(Clone, Copy)]
pub struct Environment {
    number: u32,
    facts: TargetEnv,
    target: spvopt::TargetEnv,
}

impl Environment {
    pub fn numbered(number: u32) -> Option<Self> {
        Self::all().find(|env| env.number == number)
    }

    fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied()
    }

    pub fn target(self) -> spvopt::TargetEnv {
        self.target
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
