//! Floating-point arithmetic. Rules take no notice of which NaN an operation gives.

use super::Licence;
use super::evaluate::{Numbers, Operation, evaluate, from_float, is_denormal, to_float};
use super::site::{Outcome, Site};
use spvopt_format::Op;
use spvopt_ir::{Query, Value};

/// Dropping an operation also drops its flushing of a denormal operand.
const IDENTITY: Licence = Licence::EXACT;
const ANY_ZERO: Licence = IDENTITY.union(Licence::NO_SIGNED_ZERO);
pub const FINITE_ANY_ZERO: Licence = ANY_ZERO.union(Licence::FINITE);
const REAL: Licence = IDENTITY.union(Licence::FAST);

/// The value of a constant float, or of each component of a vector of equal constants.
#[inline]
pub fn number(site: &Site<'_, '_>, value: Value) -> Option<f64> {
    let bits = site.bits(value)?;
    Some(to_float(bits, site.shape_of(value)?.width))
}

/// Whether a constant is neither zero, denormal, infinite nor a NaN in any component.
fn is_ordinary(site: &Site<'_, '_>, value: Value) -> bool {
    let numbers = (value.is_global() && site.is_constant(value)).then(|| Numbers::of(site.globals(), value)).flatten();
    numbers.is_some_and(|all| all.floats().all(|x| x.is_normal() && !is_denormal(x, all.shape.width)))
}

/// Computes `a op b` on ordinary constants, if the result is ordinary too. So adding and removing one constant stays,
/// which is how programs round.
fn merge(site: &mut Site<'_, '_>, op: Op, a: Value, b: Value) -> Option<Value> {
    if !is_ordinary(site, a) || !is_ordinary(site, b) {
        return None;
    }
    // A rounded sum could swallow the small constant that keeps `(1 - x) + 1e-9` from zero.
    let licence = if matches!(op, Op::FAdd | Op::FSub) { Licence::DENORMALS } else { Licence::EXACT };
    let operation = Operation { op, ty: site.type_of(b)?, args: &[a, b], literals: &[] };
    let both = evaluate(site.editor.globals, operation, licence)?;
    is_ordinary(site, both).then_some(both)
}

#[inline]
fn negated(site: &Site<'_, '_>, value: Value) -> Option<Value> {
    site.made_by(Op::FNegate, value).map(|[x]| x).filter(|_| site.allows(IDENTITY))
}

fn negative_of(site: &mut Site<'_, '_>, constant: Value) -> Option<Value> {
    site.compute(Op::FNegate, site.type_of(constant)?, &[constant])
}

/// The definition of an operand, if both it and the instruction may be treated as real arithmetic.
fn real_parts(site: &Site<'_, '_>, operand: Value) -> Option<(Op, [Value; 2])> {
    site.parts(operand).filter(|_| site.allows(REAL) && site.allows_at(operand, REAL))
}

pub fn negate(site: &mut Site<'_, '_>) -> Outcome {
    let [operand] = site.operands()?;
    if let Some(x) = negated(site, operand) {
        return site.gives(x);
    }
    let (op, [a, b]) = site.parts(operand)?;
    // The merged instruction takes this one's decorations.
    if site.marks(operand) != site.marks || !site.allows(IDENTITY) || !site.allows_at(operand, site.licence()) {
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
        _ => merge_constants(site, Op::FAdd, Op::FSub),
    }
}

/// Merges the constants of two additive, or two multiplicative, operations. `direct` is the commutative one of the
/// family, and `inverse` undoes it.
fn merge_constants(site: &mut Site<'_, '_>, direct: Op, inverse: Op) -> Outcome {
    let [left, right] = site.operands()?;
    let is_inverse = site.op == inverse;
    // Each operand is a value and whether it is inverted.
    let (inner, outer) = match (left.is_global(), right.is_global()) {
        (false, true) => ((left, false), (right, is_inverse)),
        (true, false) => ((right, is_inverse), (left, false)),
        _ => return None,
    };
    let (op, [a, b]) = real_parts(site, inner.0).filter(|&(op, _)| op == direct || op == inverse)?;
    let (a, b) = ((a, inner.1), (b, inner.1 != (op == inverse)));
    let (x, first) = if site.is_constant(b.0) { (a, b) } else { (b, a) };
    let (constant, is_inverted) = match (first.1, outer.1) {
        (false, true) => (merge(site, inverse, first.0, outer.0)?, false),
        (true, false) => (merge(site, inverse, outer.0, first.0)?, false),
        (both, _) => (merge(site, direct, first.0, outer.0)?, both),
    };
    match (x.1, is_inverted) {
        (false, false) => site.becomes(direct, &[x.0, constant]),
        (false, true) => site.becomes(inverse, &[x.0, constant]),
        (true, false) => site.becomes(inverse, &[constant, x.0]),
        (true, true) => None,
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
        return cancel_signs(site, left, right).or_else(|| {
            let (Op::VectorTimesScalar, [x, first]) = real_parts(site, left).filter(|_| right.is_global())? else {
                return None;
            };
            let both = merge(site, Op::FMul, first, right)?;
            site.becomes(site.op, &[x, both])
        });
    }
    match (site.splatted(left), site.splatted(right)) {
        (_, Some(scalar)) => site.becomes(Op::VectorTimesScalar, &[left, scalar]),
        (Some(scalar), _) => site.becomes(Op::VectorTimesScalar, &[right, scalar]),
        _ => cancel_signs(site, left, right).or_else(|| merge_constants(site, Op::FMul, Op::FDiv)),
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
        Some(divisor) if has_exact_reciprocal(divisor, site.width()) && site.allows(IDENTITY) => {
            let reciprocal = site.constant(from_float(1.0 / divisor, site.width()));
            site.becomes(Op::FMul, &[left, reciprocal])
        }
        _ => cancel_signs(site, left, right).or_else(|| merge_constants(site, Op::FMul, Op::FDiv)),
    }
}

fn has_exact_reciprocal(value: f64, width: u32) -> bool {
    let is_normal = |value: f64| value.is_normal() && !is_denormal(value, width);
    is_normal(value) && is_normal(1.0 / value) && libm::frexp(value).0.abs() == 0.5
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
    let Some(x) = negated(site, left) else { return super::select::push_into_arms(site) };
    let y = if site.is_constant(right) { negative_of(site, right) } else { negated(site, right) }?;
    site.becomes(super::canonical::mirror(site.op)?, &[x, y])
}
