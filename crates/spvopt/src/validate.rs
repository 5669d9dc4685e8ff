//! Validation.

use crate::file::words_of;
use crate::{Error, ErrorKind, TargetEnv, WordOrByte};
use spvopt_format::binary::{self, Damage};
use spvopt_format::text::{Names, excerpt};
use spvopt_ir::Module;

/// Which rules a module is held to.
#[derive(Clone, Debug, Default)]
pub struct ValidateOptions(pub(crate) spvopt_validate::Options);

macro_rules! switches {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        $($(#[$doc])* #[must_use] pub fn $name(mut self, is_on: bool) -> Self {
            self.0.$name = is_on;
            self
        })*
    };
}

macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident => $field:ident,)*) => {
        $($(#[$doc])* #[must_use] pub fn $name(mut self, limit: u32) -> Self {
            self.0.limits.$field = limit;
            self
        })*
    };
}

macro_rules! descriptor_layouts {
    ($($(#[$doc:meta])* $name:ident => $field:ident,)*) => {
        $($(#[$doc])* #[must_use] pub fn $name(mut self, size: u32, alignment: u32) -> Self {
            self.0.$field = Some(spvopt_validate::DescriptorLayout { size, alignment });
            self
        })*
    };
}

impl ValidateOptions {
    /// The rules of SPIR-V 1.6 alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the rules of an environment, such as Vulkan's.
    #[must_use]
    pub fn target_env(mut self, env: TargetEnv) -> Self {
        self.0.env = env.0;
        self
    }

    /// The environment that was chosen.
    pub fn env(&self) -> TargetEnv {
        TargetEnv(self.0.env)
    }

    switches! {
        /// Lets logical pointers be kept in variables, chosen, passed and returned.
        relax_logical_pointer,
        /// Lets a struct be stored as another with the same members.
        relax_struct_store,
        /// Allows what HLSL front ends leave for legalization to remove.
        before_hlsl_legalization,
        /// Holds buffers to the relaxed layout, as Vulkan does from 1.1 on.
        relax_block_layout,
        /// Holds uniform buffers to the layout of storage buffers.
        uniform_buffer_standard_layout,
        /// Holds buffers to the scalar layout.
        scalar_block_layout,
        /// Holds blocks in Workgroup to the scalar layout.
        workgroup_scalar_block_layout,
        /// Leaves the alignment and overlap of buffers' members unchecked.
        skip_block_layout,
        /// Allows `LocalSizeId` before Vulkan 1.3.
        allow_local_size_id,
        /// Allows the Offset image operand outside gathers in Vulkan.
        allow_offset_texture_operand,
        /// Allows bit fields and bit counts of any width in Vulkan.
        allow_any_bitwise_width,
    }

    limits! {
        /// The largest id bound. The default is 4,194,303.
        max_id_bound => id_bound,
        /// The most members of a struct. The default is 16,383.
        max_struct_members => struct_members,
        /// The deepest nesting of structs. The default is 255.
        max_struct_depth => struct_depth,
        /// The most variables of a function. The default is 524,287.
        max_local_variables => local_variables,
        /// The most global variables. The default is 65,535.
        max_global_variables => global_variables,
        /// The most cases of a switch. The default is 16,383.
        max_switch_branches => switch_branches,
        /// The most parameters of a function. The default is 255.
        max_function_arguments => function_arguments,
        /// The deepest nesting of control flow. The default is 1,023.
        max_nesting_depth => nesting_depth,
        /// The most indices of an access chain. The default is 255.
        max_access_chain_indices => access_chain_indices,
    }

    descriptor_layouts! {
        /// The size and alignment in bytes of a buffer's or an acceleration structure's descriptor in a descriptor heap.
        buffer_descriptor_layout => buffer_descriptor,
        /// The size and alignment in bytes of an image's descriptor in a descriptor heap.
        image_descriptor_layout => image_descriptor,
        /// The size and alignment in bytes of a sampler's descriptor in a descriptor heap.
        sampler_descriptor_layout => sampler_descriptor,
        /// The size and alignment in bytes of a tensor's descriptor in a descriptor heap.
        tensor_descriptor_layout => tensor_descriptor,
    }
}

/// Checks that a module keeps the rules.
///
/// ```
/// # let words = spvopt::read_module(include_bytes!("../examples/blur.spvasm"), Default::default())?;
/// let rules = |env| spvopt::ValidateOptions::new().target_env(env);
/// spvopt::validate(&words, &rules(spvopt::TargetEnv::VULKAN_1_1))?;
/// let too_new = spvopt::validate(&words, &rules(spvopt::TargetEnv::VULKAN_1_0)).unwrap_err();
/// assert_eq!(too_new.kind(), spvopt::ErrorKind::InvalidModule);
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::InvalidModule`] with the first rule that it breaks, or [`ErrorKind::InvalidBinary`].
pub fn validate(module: &[impl WordOrByte], options: &ValidateOptions) -> Result<(), Error> {
    let words = words_of(module)?;
    check(&load(&words)?, &words, &options.0)
}

pub(crate) fn load(words: &[u32]) -> Result<Module, Error> {
    Module::load(words).map_err(|error| {
        if let Some(damage) = Damage::of_words(words) {
            return Error::from_binary(damage.into());
        }
        let is_readable = binary::decode(words).is_ok_and(|(_, mut all)| all.all(|one| one.is_ok()));
        let kind = if is_readable { ErrorKind::InvalidModule } else { ErrorKind::InvalidBinary };
        fault(kind, error.message, error.position, words)
    })
}

/// Checks the module that was loaded from `words`.
pub(crate) fn check(module: &Module, words: &[u32], options: &spvopt_validate::Options) -> Result<(), Error> {
    spvopt_validate::validate(module, options)
        .map_err(|violation| fault(ErrorKind::InvalidModule, violation.message, violation.position, words))
}

/// Loads a module, and checks only what passes need in order to end.
pub(crate) fn load_sound(words: &[u32]) -> Result<Module, Error> {
    let module = load(words)?;
    spvopt_validate::validate_structure(&module)
        .map_err(|violation| fault(ErrorKind::InvalidModule, violation.message, violation.position, words))?;
    Ok(module)
}

fn fault(kind: ErrorKind, message: String, position: Option<usize>, words: &[u32]) -> Error {
    let excerpt = position.and_then(|position| excerpt(words, position, &Names::new(words)));
    Error::new(kind, message).at_instruction(position).with_excerpt(excerpt)
}
