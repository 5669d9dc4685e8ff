//! Floating-point arithmetic. Rules take no notice of which NaN an operation gives.

use super::evaluate::{Numbers, from_float, is_normal, is_power_of_two, to_float};
use super::licence::Licence;
use super::reassociate;
use super::site::{Outcome, Site};
use spvopt_format::Op;
use spvopt_ir::{Query, Type, Value};

const IDENTITY: Licence = Licence::IDENTITY;
const ANY_ZERO: Licence = IDENTITY.union(Licence::NO_SIGNED_ZERO);
pub const FINITE_ANY_ZERO: Licence = ANY_ZERO.union(Licence::FINITE);

/// The value of a constant float, or of each component of a vector of equal constants.
#[inline]
pub fn number(site: &Site<'_, '_>, value: Value) -> Option<f64> {
    let bits = site.bits(value)?;
    match site.ty(site.scalar_type(site.type_of(value)?)) {
        Type::Float { width: width @ (16 | 32 | 64), encoding: None } => Some(to_float(bits, width)),
        _ => None,
    }
}

#[inline(always)]
fn negated(site: &Site<'_, '_>, value: Value) -> Option<Value> {
    site.made_by(Op::FNegate, value).map(|[x]| x).filter(|_| site.allows(IDENTITY))
}

fn negative_of(site: &mut Site<'_, '_>, constant: Value) -> Option<Value> {
    site.compute(Op::FNegate, site.type_of(constant)?, &[constant])
}

pub fn negate(site: &mut Site<'_, '_>) -> Outcome {
    let [operand] = site.operands()?;
    if let Some(x) = negated(site, operand) {
        return site.gives(x);
    }
    let (op, [a, b]) = site.parts(operand)?;
    // The merged instruction takes this one's decorations.
    if site.marks(operand) != site.marks || !site.allows(IDENTITY) || !site.licence_at(operand).contains(site.licence())
    {
        return None;
    }
    let args = match op {
        Op::FSub if site.allows(ANY_ZERO) => [b, a],
        Op::FMul | Op::FDiv | Op::VectorTimesScalar if site.is_constant(b) => [a, negative_of(site, b)?],
        Op::FDiv if site.is_constant(a) => [negative_of(site, a)?, b],
        _ => return None,
    };
    site.becomes(op, &args)
}

pub fn add_or_subtract(site: &mut Site<'_, '_>) -> Outcome {
    let ([left, right], subtracts) = (site.operands()?, site.op == Op::FSub);
    let zero_needs = |zero: f64, neutral_is_negative| {
        if zero.is_sign_negative() == neutral_is_negative { IDENTITY } else { ANY_ZERO }
    };
    match (number(site, left), number(site, right)) {
        (_, Some(zero)) if zero == 0.0 && site.allows(zero_needs(zero, !subtracts)) => return site.gives(left),
        (Some(zero), _) if zero == 0.0 && subtracts && site.allows(zero_needs(zero, true)) => {
            return site.becomes(Op::FNegate, &[right]);
        }
        _ => {}
    }
    match (negated(site, left), negated(site, right)) {
        (_, Some(y)) => site.becomes(if subtracts { Op::FAdd } else { Op::FSub }, &[left, y]),
        (Some(x), _) if !subtracts => site.becomes(Op::FSub, &[right, x]),
        (Some(x), _) if site.is_constant(right) => {
            let minuend = negative_of(site, right)?;
            site.becomes(Op::FSub, &[minuend, x])
        }
        _ => reassociate::sum(site),
    }
}

/// `OpFMul`, `OpVectorTimesScalar` and `OpMatrixTimesScalar`.
pub fn multiply(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    let is_matrix = site.op == Op::MatrixTimesScalar;
    match (number(site, left), number(site, right)) {
        (_, Some(1.0)) if site.allows(IDENTITY) => return site.gives(left),
        _ if is_matrix => return None,
        (_, Some(-1.0)) if site.allows(IDENTITY) => return site.becomes(Op::FNegate, &[left]),
        (Some(0.0), _) | (_, Some(0.0)) if site.allows(FINITE_ANY_ZERO) => return site.gives_bits(0),
        (Some(1.0), _) if site.op == Op::VectorTimesScalar && site.allows(IDENTITY) => {
            let copies = smallvec::SmallVec::<[Value; 4]>::from_elem(right, site.lanes(site.ty) as usize);
            return site.becomes(Op::CompositeConstruct, &copies);
        }
        _ => {}
    }
    if site.op == Op::VectorTimesScalar {
        return cancel_signs(site, left, right).or_else(|| reassociate::scaling(site));
    }
    match (site.splatted(left), site.splatted(right)) {
        (_, Some(scalar)) => site.becomes(Op::VectorTimesScalar, &[left, scalar]),
        (Some(scalar), _) => site.becomes(Op::VectorTimesScalar, &[right, scalar]),
        _ => cancel_signs(site, left, right).or_else(|| reassociate::product(site)),
    }
}

/// Negations in a product or quotient cancel, or move into a constant.
fn cancel_signs(site: &mut Site<'_, '_>, left: Value, right: Value) -> Outcome {
    let args = match (negated(site, left), negated(site, right)) {
        (Some(x), Some(y)) => [x, y],
        (Some(x), _) if site.is_constant(right) => [x, negative_of(site, right)?],
        (_, Some(y)) if site.is_constant(left) => [negative_of(site, left)?, y],
        _ => return None,
    };
    site.becomes(site.op, &args)
}

pub fn divide(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    match number(site, right) {
        Some(1.0) if site.allows(IDENTITY) => site.gives(left),
        Some(-1.0) if site.allows(IDENTITY) => site.becomes(Op::FNegate, &[left]),
        Some(divisor) if has_exact_reciprocal(divisor, site.precision()) && site.allows(IDENTITY) => {
            let reciprocal = site.constant(from_float(1.0 / divisor, site.width()));
            site.becomes(Op::FMul, &[left, reciprocal])
        }
        _ => cancel_signs(site, left, right).or_else(|| reassociate::product(site)),
    }
}

fn has_exact_reciprocal(value: f64, width: u32) -> bool {
    is_normal(value, width) && is_normal(1.0 / value, width) && is_power_of_two(value)
}

/// A dot product with zero, or with an axis.
pub fn dot(site: &mut Site<'_, '_>) -> Outcome {
    let [vector, right] = site.operands()?;
    let weights = Numbers::of(site.globals(), Some(right).filter(|right| right.is_global())?)?;
    let mut terms = weights.floats().zip(0..).filter(|&(weight, _)| weight != 0.0);
    match (terms.next(), terms.next()) {
        _ if !site.allows(FINITE_ANY_ZERO) => None,
        (None, _) => site.gives_bits(0),
        (Some((1.0, lane)), None) => site.becomes_with(Op::CompositeExtract, &[vector], &[lane]),
        _ => None,
    }
}

pub fn transpose(site: &mut Site<'_, '_>) -> Outcome {
    let [operand] = site.operands()?;
    let [matrix] = site.made_by(Op::Transpose, operand)?;
    site.gives(matrix)
}

/// Negating both sides of a comparison mirrors it.
pub fn compare(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    let Some(x) = negated(site, left) else { return super::arms::push_into(site) };
    let y = if site.is_constant(right) { negative_of(site, right) } else { negated(site, right) }?;
    site.becomes(super::canonical::mirror(site.op)?, &[x, y])
}
