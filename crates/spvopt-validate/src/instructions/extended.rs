//! The extended instruction sets.

use super::{debug, glsl, opencl};
use crate::context::Site;
use crate::pattern::*;
use crate::report::Result;
use spvopt_format::{Capability, DebugOp, ExtSet, Glsl, Op, OpenCl};

pub fn check(site: &Site<'_>) -> Result {
    let ([import, operands @ ..], &[number, ..]) = (site.operands, site.literals) else { return Ok(()) };
    let Some(set) = site.cx.globals.ext_set(import.value()) else { return Ok(()) };
    let site = &Site { operands, ..*site };
    if set.is_non_semantic() || set.is_debug_info() {
        return if set.is_debug_info() { debug::check(site, import.value(), set, DebugOp(number)) } else { Ok(()) };
    }
    let is_placed = site.function.is_some() || site.cx.has(Capability::GraphARM);
    require!(site, is_placed, "only a non-semantic {} can be outside a function", Op::ExtInst);
    operands.iter().try_for_each(|&operand| site.expect("operand", operand, VALUE))?;
    match set {
        ExtSet::Glsl => glsl::check(site, Glsl(number)),
        ExtSet::OpenCl => opencl::check(site, OpenCl(number)),
        _ => Ok(()),
    }
}
