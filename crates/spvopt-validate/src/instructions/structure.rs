//! The few rules of types that passes rely on even where validation is off.
//!
//! HLSL front ends store, load and construct values of the wrong type, and passes put up with that. What they cannot put
//! up with is a use that their analyses do not look for: a pointer where only a number can be, or the reverse.

use super::variables;
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::Form;
use spvopt_ir::analysis::takes_only_data;

pub fn check(site: &Site<'_>) -> Result {
    let op = site.op;
    if site.is_variable() {
        return variables::check_type(site).map(drop);
    }
    if site.function.is_none() || op == Op::FunctionCall || op.is_extended() && site.ty.is(VOID) {
        return Ok(());
    }
    for &operand in site.operands.iter().filter(|operand| operand.ty.exists()) {
        site.expect("operand", operand, VALUE)?;
        let is_hidden_use = operand.ty.is_pointer() && !is_in_buffer(operand.ty) && takes_only_data(op);
        require!(site, !is_hidden_use, "{op} cannot take the pointer {operand:#}");
    }
    match (site.inst.form(), site.operands) {
        (Form::Chain { .. }, operands) => {
            site.expect_result(POINTER)?;
            let mut values = operands.iter().copied().filter(|operand| operand.ty.exists());
            values.next().map_or(Ok(()), |base| site.expect("base", base, POINTER))?;
            values.try_for_each(|index| site.expect("index", index, INT))
        }
        (Form::Load { .. }, &[pointer, ..]) => check_access(site, pointer, site.ty),
        (Form::Store { .. }, &[pointer, value, ..]) => check_access(site, pointer, value.ty),
        (Form::Copy { .. }, &[source]) => check_same_kind(site, source.ty, site.ty),
        _ => Ok(()),
    }
}

fn check_access(site: &Site<'_>, pointer: Def<'_>, accessed: Ty<'_>) -> Result {
    site.expect("pointer", pointer, POINTER)?;
    require!(site, accessed.is(VALUE), "{} cannot access a {accessed}", site.op);
    pointer.ty.pointee().map_or(Ok(()), |held| check_same_kind(site, held, accessed))
}

/// DXC takes a pointer to buffers for an aggregate of them, which legalization repairs.
fn check_same_kind(site: &Site<'_>, actual: Ty<'_>, claimed: Ty<'_>) -> Result {
    let stands_for = |pointer: Ty<'_>, aggregate: Ty<'_>| {
        is_in_buffer(pointer) && matches!(aggregate.op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
    };
    let agree = match (actual.is_pointer(), claimed.is_pointer()) {
        (true, false) => stands_for(actual, claimed),
        (false, true) => stands_for(claimed, actual),
        _ => true,
    };
    require!(site, agree, "{} takes a {actual} for a {claimed}", site.op);
    Ok(())
}

fn is_in_buffer(pointer: Ty<'_>) -> bool {
    matches!(pointer.storage(), StorageClass::Uniform | StorageClass::StorageBuffer)
}
