//! Integer arithmetic. It wraps, so it is a ring, and operands may have either signedness.

use super::site::{Outcome, Site};
use spvopt_format::Op;
use spvopt_ir::integer::{signed, truncate};
use spvopt_ir::{Query, Value};

/// `(x op c1) op c2` is `x op (c1 op c2)`, for an associative operation.
pub fn merge_constants(site: &mut Site<'_, '_>, left: Value, right: Value) -> Outcome {
    let [x, first] = site.made_by(site.op, left).filter(|_| right.is_global())?;
    let both = site.compute(site.op, site.ty, &[first, right])?;
    site.becomes(site.op, &[x, both])
}

/// A value as `x + offset`, where it is a sum with or a difference from a constant.
pub fn offset_of(site: &Site<'_, '_>, value: Value) -> Option<(Value, u64)> {
    match site.parts(value)? {
        (Op::IAdd, [x, constant]) => Some((x, site.bits(constant)?)),
        (Op::ISub, [x, constant]) => Some((x, site.bits(constant)?.wrapping_neg())),
        _ => None,
    }
}

/// A value as `x * factor`, where it is a product with or a shift by a constant.
pub fn factor_of(site: &Site<'_, '_>, value: Value) -> Option<(Value, u64)> {
    match site.parts(value)? {
        (Op::IMul, [x, constant]) => Some((x, site.bits(constant)?)),
        (Op::ShiftLeftLogical, [x, amount]) => {
            Some((x, 1 << site.bits(amount).filter(|&by| by < site.width().into())?))
        }
        _ => None,
    }
}

/// The `x` of `-x`, in either spelling.
pub fn negated(site: &Site<'_, '_>, value: Value) -> Option<Value> {
    let subtrahend = || site.made_by(Op::ISub, value).filter(|&[zero, _]| site.bits(zero) == Some(0)).map(|[_, x]| x);
    site.made_by(Op::SNegate, value).map(|[x]| x).or_else(subtrahend)
}

/// The result is `-x`, or `0 - x` where translators take no negation.
#[track_caller]
fn negation(site: &mut Site<'_, '_>, x: Value) -> Outcome {
    if let Some(folded) = site.becomes(Op::SNegate, &[x]) {
        return Some(folded);
    }
    let zero = site.constant(0);
    site.becomes(Op::ISub, &[zero, x])
}

/// The result is `x op constant`.
#[track_caller]
pub fn with_constant(site: &mut Site<'_, '_>, op: Op, x: Value, bits: u64) -> Outcome {
    let constant = site.constant(bits);
    site.becomes(op, &[x, constant])
}

/// The result is `x + offset`, spelled with the smaller constant.
#[track_caller]
fn with_offset(site: &mut Site<'_, '_>, x: Value, offset: u64) -> Outcome {
    match signed(offset, site.width()) {
        ..0 => with_constant(site, Op::ISub, x, offset.wrapping_neg()),
        _ => with_constant(site, Op::IAdd, x, offset),
    }
}

/// Sums and differences with a constant on the right.
fn add_constant(site: &mut Site<'_, '_>, left: Value, offset: u64) -> Outcome {
    if offset == 0 {
        return site.gives(left);
    }
    if let Some((x, first)) = offset_of(site, left) {
        return with_offset(site, x, first.wrapping_add(offset));
    }
    let (minuend, x) = match site.op(left) {
        Op::SNegate => (0, site.made_by::<1>(Op::SNegate, left)?[0]),
        _ => site.made_by(Op::ISub, left).and_then(|[constant, x]| Some((site.bits(constant)?, x)))?,
    };
    let minuend = site.constant(minuend.wrapping_add(offset));
    site.becomes(Op::ISub, &[minuend, x])
}

/// `x * a ± x * b` is `x * (a ± b)`.
fn collect_factors(site: &mut Site<'_, '_>, left: Value, right: Value, combine: fn(u64, u64) -> u64) -> Outcome {
    let term = |value| factor_of(site, value).unwrap_or((value, 1));
    let ((x, a), (y, b)) = (term(left), term(right));
    (x == y && left != right).then(|| with_constant(site, Op::IMul, x, combine(a, b)))?
}

pub fn add(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    if let Some(offset) = site.bits(right) {
        return add_constant(site, left, offset);
    }
    for (a, b) in [(left, right), (right, left)] {
        if let Some(x) = negated(site, a) {
            return site.becomes(Op::ISub, &[b, x]);
        }
        if let Some([x, _]) = site.made_by(Op::ISub, a).filter(|&[_, y]| y == b) {
            return site.gives(x);
        }
        if let Some(x) = dividend_of(site, a, b) {
            return site.gives(x);
        }
    }
    merge_constants(site, left, right).or_else(|| collect_factors(site, left, right, u64::wrapping_add))
}

/// The `x` and `d` of `x / d * d`, for a constant power of two or an unsigned division.
fn rounded_down(site: &Site<'_, '_>, value: Value) -> Option<(Value, Value)> {
    let [a, b] = site.made_by(Op::IMul, value)?;
    [(a, b), (b, a)].into_iter().find_map(|(quotient, factor)| {
        let [x, divisor] = site.made_by(Op::UDiv, quotient)?;
        super::canonical::is_same(site, divisor, factor).then_some((x, divisor))
    })
}

/// The `x` of `x / d * d + x % d`.
fn dividend_of(site: &Site<'_, '_>, multiple: Value, remainder: Value) -> Option<Value> {
    match site.parts(remainder)? {
        (Op::UMod, [x, divisor]) => (rounded_down(site, multiple)? == (x, divisor)).then_some(x),
        (Op::BitwiseAnd, [x, mask]) => {
            let ([y, other], all) = (site.made_by(Op::BitwiseAnd, multiple)?, truncate(u64::MAX, site.width()));
            (x == y && site.bits(mask)? ^ site.bits(other)? == all).then_some(x)
        }
        _ => None,
    }
}

pub fn subtract(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    if let Some(offset) = site.bits(right) {
        return add_constant(site, left, offset.wrapping_neg());
    }
    let split = |value| offset_of(site, value).unwrap_or((value, 0));
    let ((x, first), (y, second)) = (split(left), split(right));
    if x == y {
        return site.gives_bits(first.wrapping_sub(second));
    }
    match site.bits(left) {
        Some(0) => return site.becomes(Op::SNegate, &[right]).or_else(|| negate_operand(site, right)),
        Some(minuend) if y != right => {
            let minuend = site.constant(minuend.wrapping_sub(second));
            return site.becomes(Op::ISub, &[minuend, y]);
        }
        _ => {}
    }
    if let Some(y) = negated(site, right) {
        return site.becomes(Op::IAdd, &[left, y]);
    }
    match (site.parts(left), site.parts(right)) {
        (Some((Op::IAdd, [a, b])), _) if b == right => site.gives(a),
        (Some((Op::IAdd, [a, b])), _) if a == right => site.gives(b),
        (Some((Op::ISub, [a, b])), _) if a == right => negation(site, b),
        (_, Some((Op::ISub, [a, b]))) if a == left => site.gives(b),
        (_, Some((Op::IAdd, [a, b]))) if a == left => negation(site, b),
        (_, Some((Op::IAdd, [a, b]))) if b == left => negation(site, a),
        (Some((Op::IAdd, [a, b] | [b, a])), Some((Op::IAdd, [c, d] | [d, c]))) if a == c => {
            site.becomes(Op::ISub, &[b, d])
        }
        (_, Some((Op::BitwiseAnd, [a, mask]))) if a == left => {
            with_constant(site, Op::BitwiseAnd, a, !site.bits(mask)?)
        }
        _ => match rounded_down(site, right) {
            Some((x, divisor)) if x == left && site.type_of(x) == Some(site.ty) => {
                site.becomes(Op::UMod, &[x, divisor])
            }
            _ => collect_factors(site, left, right, u64::wrapping_sub),
        },
    }
}

pub fn negate(site: &mut Site<'_, '_>) -> Outcome {
    let [operand] = site.operands()?;
    negate_operand(site, operand)
}

fn negate_operand(site: &mut Site<'_, '_>, operand: Value) -> Outcome {
    if let Some(x) = negated(site, operand) {
        return site.gives(x);
    }
    if let Some([a, b]) = site.made_by(Op::ISub, operand) {
        return site.becomes(Op::ISub, &[b, a]);
    }
    let (x, factor) = factor_of(site, operand)?;
    with_constant(site, Op::IMul, x, factor.wrapping_neg())
}

pub fn multiply(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    let Some(factor) = site.bits(right) else {
        return match (negated(site, left), negated(site, right)) {
            (Some(x), Some(y)) => site.becomes(Op::IMul, &[x, y]),
            _ => merge_constants(site, left, right),
        };
    };
    match signed(factor, site.width()) {
        0 => return site.gives_bits(0),
        1 => return site.gives(left),
        -1 => return negation(site, left),
        _ => {}
    }
    if let Some(x) = negated(site, left) {
        return with_constant(site, Op::IMul, x, factor.wrapping_neg());
    }
    if let Some((x, first)) = factor_of(site, left) {
        return with_constant(site, Op::IMul, x, first.wrapping_mul(factor));
    }
    let [x, amount] = site.made_by(Op::ShiftRightLogical, left)?;
    let restores = factor.is_power_of_two() && site.bits(amount)? == factor.ilog2().into();
    restores.then(|| with_constant(site, Op::BitwiseAnd, x, factor.wrapping_neg()))?
}

/// Divisions and remainders by a constant other than zero.
pub fn divide(site: &mut Site<'_, '_>) -> Outcome {
    let ([x, right], width) = (site.operands()?, site.width());
    let divisor = site.bits(right).filter(|&divisor| divisor != 0)?;
    let is_quotient = matches!(site.op, Op::UDiv | Op::SDiv);
    let is_signed = !matches!(site.op, Op::UDiv | Op::UMod);
    match signed(divisor, width) {
        1 if is_quotient => return site.gives(x),
        -1 if site.op == Op::SDiv => return negation(site, x),
        1 => return site.gives_bits(0),
        ..=-1 if is_signed => return None,
        _ => {}
    }
    let known = site.known_here(x)?;
    if is_signed && !known.is_non_negative() {
        // A floored remainder takes the divisor's sign.
        let is_mask = site.op == Op::SMod && divisor.is_power_of_two();
        return is_mask.then(|| with_constant(site, Op::BitwiseAnd, x, divisor - 1))?;
    }
    if known.max < divisor {
        return if is_quotient { site.gives_bits(0) } else { site.gives(x) };
    }
    if divisor.is_power_of_two() {
        return match is_quotient {
            true => with_constant(site, Op::ShiftRightLogical, x, divisor.ilog2().into()),
            false => with_constant(site, Op::BitwiseAnd, x, divisor - 1),
        };
    }
    let (op, [y, first]) = site.parts(x)?;
    let (first, all) = (site.bits(first).filter(|&first| first != 0)?, truncate(u64::MAX, width));
    let is_exact_multiple = || first % divisor == 0 && site.known(y).is_some_and(|known| known.max <= all / first);
    match (op, site.op) {
        (Op::UDiv, Op::UDiv) if divisor <= truncate(all, site.precision()) / first => {
            with_constant(site, Op::UDiv, y, first * divisor)
        }
        (Op::UMod, Op::UMod) if first % divisor == 0 => site.becomes(Op::UMod, &[y, right]),
        (Op::IMul, Op::UDiv) if is_exact_multiple() => with_constant(site, Op::IMul, y, first / divisor),
        (Op::IMul, Op::UMod) if is_exact_multiple() => site.gives_bits(0),
        _ => None,
    }
}
