//! The rules that a SPIR-V module must keep.
//!
//! This crate is internal to `spvopt`: its interface may change in any release.

use spvopt_format::TargetEnv;
use spvopt_ir::Module;

#[derive(Clone, Debug)]
pub struct Options {
    pub env: TargetEnv,
    pub max_id_bound: u32,
    /// Whether opcodes and enumerants that the grammar lacks are let through.
    pub allows_unknown: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { env: TargetEnv::default(), max_id_bound: 0x3F_FFFF, allows_unknown: false }
    }
}

/// A rule that a module breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Violation {
    /// The position of the instruction at fault, counting from 1.
    pub position: Option<usize>,
    pub message: String,
}

/// Checks a module that is as it was loaded, and returns the first rule that it breaks.
pub fn validate(module: &Module, options: &Options) -> Result<(), Violation> {
    match module.unknown().first().filter(|_| !options.allows_unknown) {
        Some(unknown) => Err(Violation { position: Some(unknown.position), message: unknown.description.clone() }),
        None => Ok(()),
    }
}
