//! The validator's options.

use crate::environment::Environment;
use spvopt::ValidateOptions as Rules;

/// `kDefaultMaxIdBound`.
pub const DEFAULT_MAX_ID_BOUND: u32 = 0x3F_FFFF;

/// `spv_validator_options_t`.
#[derive(Clone)]
pub struct ValidatorOptions {
    rules: Rules,
    pub max_id_bound: u32,
    pub has_friendly_names: bool,
}

impl Default for ValidatorOptions {
    fn default() -> Self {
        Self { rules: Rules::new(), max_id_bound: DEFAULT_MAX_ID_BOUND, has_friendly_names: true }
    }
}

impl ValidatorOptions {
    pub fn rules(&self, env: Environment) -> Rules {
        self.rules.clone().target_env(env.target()).max_id_bound(self.max_id_bound)
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvValidatorOptionsCreate() -> Box<ValidatorOptions> {
    Box::default()
}

#[unsafe(no_mangle)]
pub extern "C" fn spvValidatorOptionsDestroy(_: Option<Box<ValidatorOptions>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvValidatorOptionsSetUniversalLimit(options: Option<&mut ValidatorOptions>, which: u32, limit: u32) {
    /// In the order of `spv_validator_limit`, which ends with the id bound.
    const SETTERS: [fn(Rules, u32) -> Rules; 8] = [
        Rules::max_struct_members,
        Rules::max_struct_depth,
        Rules::max_local_variables,
        Rules::max_global_variables,
        Rules::max_switch_branches,
        Rules::max_function_arguments,
        Rules::max_nesting_depth,
        Rules::max_access_chain_indices,
    ];
    let Some(options) = options else { return };
    if let Some(set) = SETTERS.get(which as usize) {
        options.rules = set(options.rules.clone(), limit);
    } else if which as usize == SETTERS.len() {
        options.max_id_bound = limit;
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvValidatorOptionsSetFriendlyNames(options: Option<&mut ValidatorOptions>, is_on: bool) {
    if let Some(options) = options {
        options.has_friendly_names = is_on;
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvValidatorOptionsSetBeforeHlslLegalization(options: Option<&mut ValidatorOptions>, is_on: bool) {
    if let Some(options) = options {
        options.rules = options.rules.clone().before_hlsl_legalization(is_on).relax_logical_pointer(is_on);
    }
}

macro_rules! setters {
    ($parameters:tt $($function:ident => $method:ident,)*) => { $(setters!($parameters $function $method);)* };
    (($($parameter:ident: $ty:ty),*) $function:ident $method:ident) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $function(options: Option<&mut ValidatorOptions>, $($parameter: $ty),*) {
            if let Some(options) = options {
                options.rules = options.rules.clone().$method($($parameter),*);
            }
        }
    };
}

setters! { (is_on: bool)
    spvValidatorOptionsSetRelaxStoreStruct => relax_struct_store,
    spvValidatorOptionsSetRelaxLogicalPointer => relax_logical_pointer,
    spvValidatorOptionsSetRelaxBlockLayout => relax_block_layout,
    spvValidatorOptionsSetUniformBufferStandardLayout => uniform_buffer_standard_layout,
    spvValidatorOptionsSetScalarBlockLayout => scalar_block_layout,
    spvValidatorOptionsSetWorkgroupScalarBlockLayout => workgroup_scalar_block_layout,
    spvValidatorOptionsSetSkipBlockLayout => skip_block_layout,
    spvValidatorOptionsSetAllowLocalSizeId => allow_local_size_id,
    spvValidatorOptionsSetAllowOffsetTextureOperand => allow_offset_texture_operand,
    spvValidatorOptionsSetAllowVulkan32BitBitwise => allow_any_bitwise_width,
}

setters! { (size: u32, alignment: u32)
    spvValidatorOptionsSetBufferDescriptorLayout => buffer_descriptor_layout,
    spvValidatorOptionsSetImageDescriptorLayout => image_descriptor_layout,
    spvValidatorOptionsSetSamplerDescriptorLayout => sampler_descriptor_layout,
    spvValidatorOptionsSetTensorDescriptorLayout => tensor_descriptor_layout,
}
