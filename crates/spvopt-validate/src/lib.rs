//! The rules that a SPIR-V module must keep.
//!
//! This crate is internal to `spvopt`: its interface may change in any release.
//!
//! The loader has already checked the module's layout, its ids and the shape of its blocks. What is left takes one
//! walk over the instructions (`walk`), which looks each operand's type up once and hands the instruction to its
//! family in `instructions`, and then the rules that span the module, in `module`. The commonest instructions are
//! accepted sooner, by `shortcuts`.

#[macro_use]
mod report;

mod context;
mod flow;
mod holdings;
mod instructions;
mod module;
mod options;
mod pattern;
mod reconvergence;
mod shape;
mod shortcuts;
mod stages;
mod variable_uses;
mod walk;

pub use options::{DescriptorLayout, Limits, Options};
pub use report::Violation;

use context::{Context, Depth};
use spvopt_format::OperandKind;
use spvopt_ir::{Module, Unknown};

/// Checks a module that is as it was loaded, and returns the first rule that it breaks.
pub fn validate(module: &Module, options: &Options) -> Result<(), Violation> {
    if let position @ Some(_) = module.unmarked_forward_reference() {
        let message =
            "OpExtInst uses a result before its definition, which only OpExtInstWithForwardRefsKHR may".into();
        return Err(Violation { position, message });
    }
    // Source languages are added all the time, and mean nothing to a consumer.
    let is_significant = |unknown: &&Unknown| unknown.kind != Some(OperandKind::SourceLanguage);
    match module.unknown().iter().find(is_significant) {
        None => check(module, options, Depth::Everything),
        Some(_) if options.allows_unknown => check(module, options, Depth::Signatures),
        Some(unknown) => Err(Violation { position: Some(unknown.position), message: unknown.to_string() }),
    }
}

/// Checks only what passes need in order to end: ids are values or types where they must be, types are made of
/// earlier types, definitions dominate their uses, control flow is structured, and calls match their callees.
///
/// It accepts what HLSL front ends emit before legalization.
pub fn validate_structure(module: &Module) -> Result<(), Violation> {
    let options = Options { before_hlsl_legalization: true, limits: Limits::NONE, ..Options::default() };
    check(module, &options, Depth::Structure)
}

fn check(module: &Module, options: &Options, depth: Depth) -> Result<(), Violation> {
    let cx = Context::new(module, options, depth);
    let run = || {
        module::check_header(&cx)?;
        let usage = walk::check(&cx)?;
        if depth == Depth::Everything { module::check(&cx, &usage) } else { Ok(()) }
    };
    run().map_err(|violation| *violation)
}
