//! The rules of single instructions, a file for each family.

mod arithmetic;
mod atomics;
mod callbacks;
pub mod composites;
mod constants;
pub mod cooperative;
pub mod debug;
mod extended;
pub mod functions;
mod glsl;
mod groups;
mod heaps;
mod images;
mod memory;
mod mesh;
mod narrow;
mod opencl;
mod pointers;
mod rays;
mod reach;
mod repacking;
mod scopes;
mod signatures;
pub mod structure;
mod tensors;
pub mod types;
pub mod variables;

use crate::context::{Def, Site};
use crate::report::Result;
use spvopt_format::{Capability, Class, Op};

pub const FIRST_EXTENSION: Op = Op(4096);

#[inline]
pub fn check(site: &Site<'_>) -> Result {
    // These have no signature.
    match site.op {
        Op::Load => return memory::check_load(site),
        Op::Store => return memory::check_store(site),
        Op::AccessChain => return pointers::check_access_chain(site),
        Op::Branch => return Ok(()),
        Op::Variable | Op::UntypedVariableKHR => return variables::check(site),
        _ => check_signature(site)?,
    }
    if site.op >= FIRST_EXTENSION {
        rays::check(site)?;
        cooperative::check(site)?;
        callbacks::check(site)?;
        repacking::check(site)?;
        tensors::check(site)?;
        heaps::check(site)?;
        narrow::check(site)?;
        mesh::check(site)?;
    }
    match site.op.class() {
        Class::Arithmetic | Class::Bit | Class::Conversion | Class::RelationalAndLogical => arithmetic::check(site),
        Class::Composite => composites::check(site),
        Class::ConstantCreation | Class::Miscellaneous => constants::check(site),
        _ if matches!(site.op, Op::LifetimeStart | Op::LifetimeStop) => pointers::check_lifetime(site),
        _ if site.op == Op::AbortKHR => functions::check(site),
        Class::ControlFlow | Class::Function => functions::check(site).and_then(|()| reach::check(site)),
        Class::Image => images::check(site).and_then(|()| reach::check(site)),
        Class::Extension => extended::check(site),
        Class::Atomic => atomics::check(site),
        Class::Barrier => scopes::check_barrier(site),
        Class::Group | Class::NonUniform => groups::check(site),
        Class::Derivative => reach::check_derivative(site),
        Class::Memory => memory::check(site),
        _ if matches!(site.op, Op::PredicatedLoadINTEL | Op::PredicatedStoreINTEL) => memory::check(site),
        Class::TypeDeclaration => types::check(site),
        _ if site.op == Op::ReadClockKHR => groups::check_clock(site),
        _ => reach::check(site),
    }
}

#[inline]
pub fn check_signature(site: &Site<'_>) -> Result {
    site.expect_signature(&site.op, signatures::of(site.op))
}

/// Checks a use of a value that only some instructions may take.
pub fn check_limited_use(site: &Site<'_>, operand: Def<'_>) -> Result {
    let op = site.op;
    if operand.ty.is_storage_only && site.function.is_some() && !op.is_extended() {
        let only_moves = matches!(op, Op::Store | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert);
        require!(site, only_moves, "{op} on {operand:#} needs the capability Int8, Int16 or Float16");
    }
    if operand.op() == Op::SampledImage && !op.is_extended() {
        let is_near = operand.inst.block() == site.inst.block();
        require!(site, is_near, "the OpSampledImage {operand} can only be used in its own block");
        let keeps_it = match op {
            Op::Phi | Op::Select => true,
            _ if site.cx.options.before_hlsl_legalization || site.cx.has(Capability::BindlessTextureNV) => false,
            _ => matches!(op, Op::Store | Op::ReturnValue | Op::CompositeConstruct | Op::CompositeInsert),
        };
        require!(site, !keeps_it, "{op} cannot take the OpSampledImage {operand}");
    }
    Ok(())
}
