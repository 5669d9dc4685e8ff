//! The options of one run of an optimizer.

use crate::environment::Environment;
use crate::validator_options::{DEFAULT_MAX_ID_BOUND, ValidatorOptions};
use spvopt::{FloatMode, Optimizer};

/// `spv_optimizer_options_t`.
pub struct OptimizerOptions {
    pub validator: ValidatorOptions,
    runs_validator: bool,
    max_id_bound: u32,
    preserves_bindings: bool,
    preserves_spec_constants: bool,
    has_strict_floats: bool,
}

impl OptimizerOptions {
    /// `passes` under these options, for an input with this id bound.
    pub fn configure(&self, passes: Optimizer, env: Environment, input_bound: u32) -> Optimizer {
        // The validator's limit is on the input and the optimizer's on new ids. The library has one for both.
        let limit = if self.runs_validator && input_bound > self.validator.max_id_bound {
            self.validator.max_id_bound
        } else {
            self.max_id_bound.max(input_bound)
        };
        passes
            .validate_options(self.validator.rules(env).max_id_bound(limit))
            .skip_validation(!self.runs_validator)
            .preserve_bindings(self.preserves_bindings)
            .preserve_spec_constants(self.preserves_spec_constants)
            .float_mode(if self.has_strict_floats { FloatMode::Strict } else { FloatMode::Environment })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerOptionsCreate() -> Box<OptimizerOptions> {
    Box::new(OptimizerOptions {
        validator: ValidatorOptions::default(),
        runs_validator: true,
        max_id_bound: DEFAULT_MAX_ID_BOUND,
        preserves_bindings: false,
        preserves_spec_constants: false,
        has_strict_floats: false,
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerOptionsDestroy(_: Option<Box<OptimizerOptions>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerOptionsSetValidatorOptions(
    options: Option<&mut OptimizerOptions>,
    validator: Option<&ValidatorOptions>,
) {
    if let (Some(options), Some(validator)) = (options, validator) {
        options.validator = validator.clone();
    }
}

macro_rules! setters {
    ($($function:ident => $field:ident: $ty:ty,)*) => {
        $(#[unsafe(no_mangle)]
        pub extern "C" fn $function(options: Option<&mut OptimizerOptions>, value: $ty) {
            if let Some(options) = options {
                options.$field = value;
            }
        })*
    };
}

setters! {
    spvOptimizerOptionsSetRunValidator => runs_validator: bool,
    spvOptimizerOptionsSetMaxIdBound => max_id_bound: u32,
    spvOptimizerOptionsSetPreserveBindings => preserves_bindings: bool,
    spvOptimizerOptionsSetPreserveSpecConstants => preserves_spec_constants: bool,
    spvoptOptimizerOptionsSetStrictFloats => has_strict_floats: bool,
}
