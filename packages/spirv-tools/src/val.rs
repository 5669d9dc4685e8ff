//! The validator.

use crate::{Error, SpirvResult, TargetEnv};
use spvopt::ValidateOptions as Rules;

/// Checks that modules keep the rules.
pub trait Validator: Default {
    /// One that adds the rules of an environment.
    fn with_env(target_env: TargetEnv) -> Self;
    /// Gives the first rule that a module breaks.
    fn validate(&self, binary: impl AsRef<[u32]>, options: Option<ValidatorOptions>) -> Result<(), Error>;
}

/// A validator for an environment, or for SPIR-V 1.5.
pub fn create(te: Option<TargetEnv>) -> impl Validator {
    native::Validator::with_env(te.unwrap_or_default())
}

/// The validator under the name that the original gives its C++ one.
#[cfg(feature = "use-compiled-tools")]
pub mod compiled {
    pub use super::native::Validator as CompiledValidator;

    /// In the original, the options as C++ holds them. Nothing takes it.
    pub struct Options(());

    impl From<super::ValidatorOptions> for Options {
        fn from(_: super::ValidatorOptions) -> Self {
            Self(())
        }
    }
}

/// The validator under the name that the original gives the one that runs a program.
#[cfg(feature = "use-installed-tools")]
pub mod tool {
    pub use super::native::Validator as ToolValidator;
}

mod native {
    /// spvopt's validator.
    #[derive(Default)]
    pub struct Validator(pub(super) crate::TargetEnv);
}

impl Validator for native::Validator {
    fn with_env(target_env: TargetEnv) -> Self {
        Self(target_env)
    }

    fn validate(&self, binary: impl AsRef<[u32]>, options: Option<ValidatorOptions>) -> Result<(), Error> {
        let words = binary.as_ref();
        spvopt::validate(words, &options.unwrap_or_default().rules(self.0)?).map_err(|error| {
            let is_header_at_fault = error.kind() == spvopt::ErrorKind::InvalidModule && error.instruction().is_none();
            let (major, minor) = self.0.spirv_version();
            let is_too_new =
                matches!(words, &[_magic, version, ..] if version > u32::from_be_bytes([0, major, minor, 0]));
            let error = Error::of(error);
            if is_header_at_fault && is_too_new { Error { inner: SpirvResult::WrongVersion, ..error } } else { error }
        })
    }
}

/// Which rules a module is held to.
#[derive(Clone, Default)]
pub struct ValidatorOptions {
    /// Lets a struct be stored as another with the same members.
    pub relax_struct_store: bool,
    /// Lets logical pointers be kept in variables, chosen, passed and returned.
    pub relax_logical_pointer: bool,
    /// Allows what HLSL front ends leave for legalization to remove.
    pub before_legalization: bool,
    /// Holds buffers to the relaxed layout, which Vulkan does from 1.1 on whatever this says.
    pub relax_block_layout: Option<bool>,
    /// Holds uniform buffers to the layout of storage buffers.
    pub uniform_buffer_standard_layout: bool,
    /// Holds buffers to the scalar layout.
    pub scalar_block_layout: bool,
    /// Leaves the alignment and overlap of buffers' members unchecked.
    pub skip_block_layout: bool,
    /// Replaces some of SPIR-V's limits.
    pub max_limits: Vec<(ValidatorLimits, u32)>,
}

impl ValidatorOptions {
    pub(crate) fn rules(&self, env: TargetEnv) -> Result<Rules, Error> {
        let rules = Rules::new()
            .target_env(env.for_spvopt()?)
            .relax_struct_store(self.relax_struct_store)
            .relax_logical_pointer(self.relax_logical_pointer)
            .before_hlsl_legalization(self.before_legalization)
            .relax_block_layout(self.relax_block_layout == Some(true))
            .uniform_buffer_standard_layout(self.uniform_buffer_standard_layout)
            .scalar_block_layout(self.scalar_block_layout)
            .skip_block_layout(self.skip_block_layout);
        Ok(self.max_limits.iter().fold(rules, |rules, &(which, limit)| which.setter()(rules, limit)))
    }
}

/// One of SPIR-V's limits.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
#[allow(missing_docs)]
pub enum ValidatorLimits {
    StructMembers,
    StructDepth,
    LocalVariables,
    GlobalVariables,
    SwitchBranches,
    FunctionArgs,
    ControlFlowNestingDepth,
    AccessChainIndexes,
    IdBound,
}

impl ValidatorLimits {
    fn setter(self) -> fn(Rules, u32) -> Rules {
        match self {
            Self::StructMembers => Rules::max_struct_members,
            Self::StructDepth => Rules::max_struct_depth,
            Self::LocalVariables => Rules::max_local_variables,
            Self::GlobalVariables => Rules::max_global_variables,
            Self::SwitchBranches => Rules::max_switch_branches,
            Self::FunctionArgs => Rules::max_function_arguments,
            Self::ControlFlowNestingDepth => Rules::max_nesting_depth,
            Self::AccessChainIndexes => Rules::max_access_chain_indices,
            Self::IdBound => Rules::max_id_bound,
        }
    }
}
