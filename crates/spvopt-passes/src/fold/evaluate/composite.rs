//! Building and taking apart constant composites.

use super::{Lanes, Operation};
use spvopt_format::Op;
use spvopt_ir::{Cap, Globals, Query, Type, Value};

pub fn evaluate(globals: &mut Globals, operation: Operation<'_>) -> Option<Value> {
    let Operation { op, ty, args, literals } = operation;
    match (op, args) {
        (Op::CopyObject, &[source]) => Some(source),
        (Op::Select, &[condition, if_true, if_false]) => {
            Some(if globals.splat(condition)? != 0 { if_true } else { if_false })
        }
        (Op::CompositeExtract, &[composite]) => {
            literals.iter().try_fold(composite, |whole, &index| globals.constant_part(whole, index))
        }
        (Op::CompositeConstruct, _) if matches!(globals.ty(ty), Type::Vector { .. }) => {
            let lanes = lanes_of(globals, args)?;
            assemble(globals, ty, lanes)
        }
        (Op::CompositeConstruct, parts) => assemble(globals, ty, parts.into()),
        (Op::VectorShuffle, _) => {
            let (all, undefined) = (lanes_of(globals, args)?, globals.null_constant(globals.scalar_type(ty)));
            let lanes = literals.iter().map(|&lane| all.get(lane as usize).copied().unwrap_or(undefined));
            assemble(globals, ty, lanes.collect())
        }
        (Op::CompositeInsert, &[object, composite]) => {
            let mut wholes = Lanes::new();
            literals.iter().try_fold(composite, |whole, &index| {
                wholes.push((whole, index));
                globals.constant_part(whole, index)
            })?;
            wholes.iter().rev().try_fold(object, |part, &(whole, index)| {
                let mut parts = parts_of(globals, whole)?;
                *parts.get_mut(index as usize)? = part;
                assemble(globals, globals.type_of(whole)?, parts)
            })
        }
        _ => None,
    }
}

fn parts_of(globals: &mut Globals, composite: Value) -> Option<Lanes<Value>> {
    let count =
        globals.part_count(globals.type_of(composite)?).filter(|&count| Cap::PARTS.admits(count as usize, globals))?;
    (0..count).map(|index| globals.constant_part(composite, index)).collect()
}

/// The components of scalars and vectors, end to end.
fn lanes_of(globals: &mut Globals, values: &[Value]) -> Option<Lanes<Value>> {
    let mut lanes = Lanes::new();
    for &value in values {
        if globals.value_type(value).is_scalar() {
            lanes.push(value);
        } else {
            lanes.extend(parts_of(globals, value)?);
        }
    }
    Some(lanes)
}

/// The composite of these parts. Undefined ones become zero, which every consumer of constants can read.
fn assemble(globals: &mut Globals, ty: Value, mut parts: Lanes<Value>) -> Option<Value> {
    if globals.part_count(ty)? as usize != parts.len() {
        return None;
    }
    if !parts.is_empty() && parts.iter().all(|&part| globals.is_undef(part)) {
        return Some(globals.undef(ty));
    }
    for part in &mut parts {
        if globals.is_undef(*part) {
            *part = globals.null_constant(globals.type_of(*part)?);
        }
    }
    Some(globals.composite_constant(ty, &parts))
}
