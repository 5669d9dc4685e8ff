//! Comparisons of integers.

use super::integer::{negated, offset_of};
use super::site::{Outcome, Site};
use spvopt_format::Op;
use spvopt_ir::analysis::Relation;
use spvopt_ir::integer::{binary, truncate};
use spvopt_ir::{Query, Value};

pub fn integers(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    let width = site.shape_of(left)?.width;
    if left == right {
        return site.gives_bits(binary(site.op, 0, 0, width)?);
    }
    let is_equality = matches!(site.op, Op::IEqual | Op::INotEqual);
    if let Some(answer) = decide(site, left, right) {
        return site.gives_bits(answer.into());
    }
    let Some(bound) = site.bits(right) else { return is_equality.then(|| cancel_offsets(site, left, right, width))? };
    match (site.op, bound) {
        (Op::UGreaterThan, 0) => site.becomes(Op::INotEqual, &[left, right]),
        (Op::ULessThanEqual, 0) => site.becomes(Op::IEqual, &[left, right]),
        _ => super::arms::push_into(site).or_else(|| is_equality.then(|| solve(site, left, bound))?),
    }
}

/// The answer, if it is the same for every value that the operands may have.
fn decide(site: &Site<'_, '_>, left: Value, right: Value) -> Option<bool> {
    let (tested, is_signed) = Relation::tested_by(site.op)?;
    let possible = site.relation_here(left, right, is_signed)?;
    if tested.contains(possible) { Some(true) } else { (!tested.intersects(possible)).then_some(false) }
}

/// `x + a == x + b` is `a == b`.
fn cancel_offsets(site: &mut Site<'_, '_>, left: Value, right: Value, width: u32) -> Outcome {
    let split = |value| offset_of(site, value).unwrap_or((value, 0));
    match (split(left), split(right)) {
        ((x, a), (y, b)) if x == y => site.gives_bits(binary(site.op, truncate(a, width), truncate(b, width), width)?),
        ((x, a), (y, b)) if a == b && a != 0 => site.becomes(site.op, &[x, y]),
        _ => None,
    }
}

/// Undoes an invertible operation on the left of an equality with a constant.
fn solve(site: &mut Site<'_, '_>, left: Value, bound: u64) -> Outcome {
    let negation = negated(site, left);
    let (x, bits) = match (offset_of(site, left), site.parts(left), site.parts(left)) {
        (Some((x, offset)), ..) => (x, bound.wrapping_sub(offset)),
        _ if negation.is_some() => (negation?, bound.wrapping_neg()),
        (_, Some((Op::ISub | Op::BitwiseXor, [x, y])), _) if bound == 0 => return site.becomes(site.op, &[x, y]),
        (_, Some((Op::BitwiseXor, [x, mask])), _) => (x, bound ^ site.bits(mask)?),
        (.., Some((Op::Not, [x]))) => (x, !bound),
        (.., Some((Op::UConvert, [narrow]))) if site.shape_of(narrow)?.width < site.shape_of(left)?.width => {
            let fits = truncate(bound, site.shape_of(narrow)?.width) == bound;
            let has_constants = !site.is_storage_only(site.type_of(narrow)?);
            let constant = (fits && has_constants).then(|| site.constant_like(narrow, bound))??;
            return site.becomes(site.op, &[narrow, constant]);
        }
        _ => return None,
    };
    let constant = site.constant_like(x, bits)?;
    site.becomes(site.op, &[x, constant])
}
