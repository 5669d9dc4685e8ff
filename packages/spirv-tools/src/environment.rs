//! Target environments.

use crate::{Error, SpirvResult};
use std::{fmt, str::FromStr};

macro_rules! environments {
    ($($(#[$attribute:meta])* $variant:ident: $name:literal, $minor:literal;)*) => {
        /// The environment that a module is meant for. It parses from, and displays as, the name that `--target-env` takes.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C)]
        #[allow(non_camel_case_types)]
        pub enum TargetEnv {
            $(#[doc = concat!("`", $name, "`")] $(#[$attribute])* $variant,)*
        }

        /// Each, in the order of its number, with its name and the minor version of its newest SPIR-V.
        const ALL: &[(TargetEnv, &str, u8)] = &[$((TargetEnv::$variant, $name, $minor)),*];
    };
}

environments! {
    Universal_1_0: "spv1.0", 0;
    Vulkan_1_0: "vulkan1.0", 0;
    Universal_1_1: "spv1.1", 1;
    OpenCL_2_1: "opencl2.1", 0;
    OpenCL_2_2: "opencl2.2", 2;
    OpenGL_4_0: "opengl4.0", 0;
    OpenGL_4_1: "opengl4.1", 0;
    OpenGL_4_2: "opengl4.2", 0;
    OpenGL_4_3: "opengl4.3", 0;
    OpenGL_4_5: "opengl4.5", 0;
    Universal_1_2: "spv1.2", 2;
    OpenCL_1_2: "opencl1.2", 0;
    OpenCLEmbedded_1_2: "opencl1.2embedded", 0;
    OpenCL_2_0: "opencl2.0", 0;
    OpenCLEmbedded_2_0: "opencl2.0embedded", 0;
    OpenCLEmbedded_2_1: "opencl2.1embedded", 0;
    OpenCLEmbedded_2_2: "opencl2.2embedded", 2;
    Universal_1_3: "spv1.3", 3;
    Vulkan_1_1: "vulkan1.1", 3;
    /// is withdrawn, and every use of it is an error.
    WebGPU_0_DEPRECATED: "webgpu0_DEPRECATED", 3;
    Universal_1_4: "spv1.4", 4;
    Vulkan_1_1_Spirv_1_4: "vulkan1.1spv1.4", 4;
    #[default]
    Universal_1_5: "spv1.5", 5;
    Vulkan_1_2: "vulkan1.2", 5;
    Universal_1_6: "spv1.6", 6;
    Vulkan_1_3: "vulkan1.3", 6;
    Vulkan_1_4: "vulkan1.4", 6;
}

impl TargetEnv {
    /// The major and minor version of the newest SPIR-V that it takes.
    pub fn spirv_version(&self) -> (u8, u8) {
        let (_, _, minor) = ALL[*self as usize];
        (1, minor)
    }

    pub(crate) fn for_spvopt(self) -> Result<spvopt::TargetEnv, Error> {
        self.to_string().parse().map_err(Error::of)
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, name, _) = ALL[*self as usize];
        f.write_str(name)
    }
}

impl FromStr for TargetEnv {
    type Err = SpirvResult;

    fn from_str(name: &str) -> Result<Self, SpirvResult> {
        ALL.iter().find(|&&(_, known, _)| known == name).map(|&(env, ..)| env).ok_or(SpirvResult::InvalidValue)
    }
}

#[test]
fn spvopt_has_every_environment_but_the_withdrawn_one() {
    for &(env, name, minor) in ALL {
        let Ok(target) = env.for_spvopt() else {
            assert_eq!(env, TargetEnv::WebGPU_0_DEPRECATED);
            continue;
        };
        let header = spvopt::assemble("OpNop", &spvopt::AssembleOptions::new().target_env(target)).unwrap();
        assert_eq!(header[1].to_be_bytes(), [0, 1, minor, 0], "{name}");
    }
}
