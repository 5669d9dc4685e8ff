//! Boolean algebra.

use super::canonical::inverse;
use super::site::{Outcome, Site};
use spvopt_format::Op;
use spvopt_ir::{Form, Query, Value};

pub fn not(site: &mut Site<'_, '_>) -> Outcome {
    let [operand] = site.operands()?;
    if let Some([x]) = site.made_by(Op::LogicalNot, operand) {
        return site.gives(x);
    }
    let (op, args) = site.parts::<2>(operand)?;
    // The comparison's own decorations would be lost.
    let is_plain = site.inst(operand).notes().decorations == site.inst(site.value).notes().decorations;
    site.becomes(inverse(op).filter(|_| is_plain)?, &args)
}

/// The laws that conjunction and disjunction share, for Booleans and for bits. `dominant` is what `x op not x` gives.
pub fn absorb(site: &mut Site<'_, '_>, dual: Op, not: Op, dominant: u64) -> Outcome {
    let [left, right] = site.operands()?;
    if left == right {
        return site.gives(left);
    }
    for (a, b) in [(left, right), (right, left)] {
        match site.parts::<2>(b) {
            Some((op, args)) if op == site.op && args.contains(&a) => return site.gives(b),
            Some((op, args)) if op == dual && args.contains(&a) => return site.gives(a),
            _ if site.made_by(not, b) == Some([a]) => return site.gives_bits(dominant),
            _ => {}
        }
    }
    None
}

fn are_opposite(site: &Site<'_, '_>, a: Value, b: Value) -> bool {
    matches!((site.parts::<2>(a), site.parts::<2>(b)), (Some(a), Some(b)) if a.1 == b.1 && inverse(a.0) == Some(b.0))
}

pub fn connective(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    let (dual, dominant) = if site.op == Op::LogicalAnd { (Op::LogicalOr, 0) } else { (Op::LogicalAnd, 1) };
    match site.bits(right) {
        Some(bits) if bits == dominant => site.gives(right),
        Some(_) => site.gives(left),
        None if are_opposite(site, left, right) => site.gives_bits(dominant),
        None => absorb(site, dual, Op::LogicalNot, dominant).or_else(|| drop_implied(site, dual)),
    }
}

/// `a or (not a and b)` is `a or b`, and likewise for the dual.
fn drop_implied(site: &mut Site<'_, '_>, dual: Op) -> Outcome {
    let [left, right] = site.operands()?;
    let negates = |a, x| site.made_by(Op::LogicalNot, x) == Some([a]) || are_opposite(site, a, x);
    let args =
        [(left, right), (right, left)].into_iter().find_map(|(a, other)| match site.made_by(dual, other)? {
            [x, b] | [b, x] if negates(a, x) => Some([a, b]),
            _ => None,
        })?;
    site.becomes(site.op, &args)
}

pub fn equality(site: &mut Site<'_, '_>) -> Outcome {
    let ([left, right], if_same) = (site.operands()?, u64::from(site.op == Op::LogicalEqual));
    match (site.bits(right), site.made_by(Op::LogicalNot, left), site.made_by(Op::LogicalNot, right)) {
        _ if left == right => site.gives_bits(if_same),
        (Some(bits), ..) if bits == if_same => site.gives(left),
        (Some(_), ..) => site.becomes(Op::LogicalNot, &[left]),
        (_, Some([x]), _) => site.becomes(inverse(site.op)?, &[x, right]),
        (_, _, Some([y])) => site.becomes(inverse(site.op)?, &[left, y]),
        _ => None,
    }
}

/// `OpAny` and `OpAll` of a vector that is built from scalars.
pub fn reduction(site: &mut Site<'_, '_>) -> Outcome {
    let [vector] = site.operands()?;
    match (site.splatted(vector), site.form(vector)) {
        (Some(scalar), _) => site.gives(scalar),
        (_, Form::Construct { parts: &[a, b] }) if site.lanes(site.type_of(vector)?) == 2 => {
            site.becomes(if site.op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd }, &[a, b])
        }
        _ => None,
    }
}
