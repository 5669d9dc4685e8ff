//! Validation.

use crate::{Error, ErrorKind, TargetEnv};
use spvopt_format::text::disassemble_instruction;
use spvopt_ir::Module;

/// Which rules a module is held to.
#[derive(Clone, Debug, Default)]
pub struct ValidateOptions(pub(crate) spvopt_validate::Options);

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

    /// The largest id bound that a module may have. The default is 4,194,303.
    #[must_use]
    pub fn max_id_bound(mut self, bound: u32) -> Self {
        self.0.max_id_bound = bound;
        self
    }
}

/// Checks a module, and returns the first rule that it breaks.
pub fn validate(words: &[u32], options: &ValidateOptions) -> Result<(), Error> {
    check(&load(words)?, words, &options.0)
}

pub(crate) fn load(words: &[u32]) -> Result<Module, Error> {
    Module::load(words).map_err(|error| {
        let is_readable = spvopt_format::binary::decode(words).is_ok_and(|(_, mut all)| all.all(|one| one.is_ok()));
        let kind = if is_readable { ErrorKind::InvalidModule } else { ErrorKind::InvalidBinary };
        fault(kind, error.message, error.position, words)
    })
}

/// Checks the module that was loaded from `words`.
pub(crate) fn check(module: &Module, words: &[u32], options: &spvopt_validate::Options) -> Result<(), Error> {
    spvopt_validate::validate(module, options)
        .map_err(|violation| fault(ErrorKind::InvalidModule, violation.message, violation.position, words))
}

fn fault(kind: ErrorKind, message: String, position: Option<usize>, words: &[u32]) -> Error {
    let excerpt = position.and_then(|position| disassemble_instruction(words, position));
    Error::new(kind, message).at_instruction(position).with_excerpt(excerpt)
}
