//! Masks, shifts and bit fields.

use super::integer::{factor_of, merge_constants, with_constant};
use super::logic::absorb;
use super::site::{Outcome, Site};
use spvopt_format::{Capability, Op};
use spvopt_ir::integer::truncate;
use spvopt_ir::{Marks, Query, Value};

/// Vulkan has the instructions for bit fields only at this width, and kernels lack them.
const FIELD_WIDTH: u64 = 32;

pub fn not(site: &mut Site<'_, '_>) -> Outcome {
    let [operand] = site.operands()?;
    let [x] = site.made_by(Op::Not, operand)?;
    site.gives(x)
}

pub fn and(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    let Some(mask) = site.bits(right) else {
        return absorb(site, Op::BitwiseOr, Op::Not, 0).or_else(|| merge_constants(site, left, right));
    };
    match site.known(left)?.ones {
        ones if ones & mask == 0 => return site.gives_bits(0),
        ones if ones & !mask == 0 => return site.gives(left),
        _ => {}
    }
    merge_constants(site, left, right).or_else(|| {
        let x = without_unseen_operand(site, left, mask)?;
        site.becomes(Op::BitwiseAnd, &[x, right])
    })
}

/// One operand of `value`, if the other cannot change its bits in `mask`.
fn without_unseen_operand(site: &Site<'_, '_>, value: Value, mask: u64) -> Option<Value> {
    let (op, [a, b]) = site.parts(value)?;
    // Carries only go up.
    let seen = match op {
        Op::BitwiseOr | Op::BitwiseXor => mask,
        Op::IAdd | Op::ISub => u64::MAX.checked_shr(mask.leading_zeros())?,
        _ => return None,
    };
    let is_unseen = |operand| site.known(operand).is_some_and(|known| known.ones & seen == 0);
    if is_unseen(b) { Some(a) } else { (op != Op::ISub && is_unseen(a)).then_some(b) }
}

pub fn or(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    match site.bits(right) {
        Some(0) => site.gives(left),
        Some(set) => match site.known(left)? {
            known if known.ones & !set == 0 => site.gives_bits(set),
            known if set & !known.set == 0 => site.gives(left),
            _ => merge_constants(site, left, right),
        },
        None => absorb(site, Op::BitwiseAnd, Op::Not, u64::MAX).or_else(|| join_masks(site, left, right)),
    }
}

/// `x & a | x & b` is `x & (a | b)`.
fn join_masks(site: &mut Site<'_, '_>, left: Value, right: Value) -> Outcome {
    let ([x, a], [y, b]) = (site.made_by(Op::BitwiseAnd, left)?, site.made_by(Op::BitwiseAnd, right)?);
    let mask = site.bits(a)? | site.bits(b)?;
    (x == y).then(|| with_constant(site, Op::BitwiseAnd, x, mask))?
}

pub fn xor(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    match (site.bits(right), site.made_by(Op::BitwiseXor, left), site.made_by(Op::BitwiseXor, right)) {
        _ if left == right => site.gives_bits(0),
        (Some(0), ..) => site.gives(left),
        (Some(mask), ..) if mask == truncate(u64::MAX, site.width()) => site.becomes(Op::Not, &[left]),
        (_, Some([x, y] | [y, x]), _) if y == right => site.gives(x),
        (_, _, Some([x, y] | [y, x])) if y == left => site.gives(x),
        _ => merge_constants(site, left, right),
    }
}

pub fn shift(site: &mut Site<'_, '_>) -> Outcome {
    let ([x, right], width) = (site.operands()?, u64::from(site.width()));
    if site.bits(x) == Some(0) {
        return site.gives_bits(0);
    }
    let amount = site.bits(right).filter(|&amount| amount < width)?;
    if amount == 0 {
        return site.gives(x);
    }
    let (known, all) = (site.known(x)?, truncate(u64::MAX, site.width()));
    let surviving = if site.op == Op::ShiftLeftLogical { all >> amount } else { all >> amount << amount };
    if known.ones & surviving == 0 {
        return site.gives_bits(0);
    }
    if site.op == Op::ShiftRightArithmetic && known.is_non_negative() {
        return site.becomes(Op::ShiftRightLogical, &[x, right]);
    }
    let (op, [y, first]) = site.parts(x)?;
    let precision = u64::from(site.precision());
    match (op, site.bits(first), site.op) {
        (Op::BitwiseAnd, Some(mask), _) if surviving & !mask == 0 => site.becomes(site.op, &[y, right]),
        (Op::ShiftRightArithmetic, Some(first), Op::ShiftRightArithmetic) if first < width && precision == width => {
            shift_by(site, y, (first + amount).min(width - 1))
        }
        (_, Some(first), _) if op == site.op && first.saturating_add(amount) < precision => {
            shift_by(site, y, first + amount)
        }
        (Op::IMul, Some(factor), Op::ShiftLeftLogical) => with_constant(site, Op::IMul, y, factor << amount),
        (Op::ShiftRightLogical | Op::ShiftRightArithmetic, Some(first), Op::ShiftLeftLogical) if first == amount => {
            with_constant(site, Op::BitwiseAnd, y, all << amount)
        }
        (Op::IMul | Op::ShiftLeftLogical, _, Op::ShiftRightLogical) => unscale(site, x, amount),
        (Op::BitwiseOr | Op::BitwiseXor | Op::IAdd, ..) => {
            let (a, b) = (site.known(y)?.ones, site.known(first)?.ones);
            let carries = op == Op::IAdd && a & b != 0 && site.op != Op::ShiftLeftLogical;
            let kept = if b & surviving == 0 { Some(y) } else { (a & surviving == 0).then_some(first) };
            site.becomes(site.op, &[kept.filter(|_| !carries)?, right])
        }
        _ => None,
    }
}

/// The instruction shifts another value, by another amount.
#[track_caller]
fn shift_by(site: &mut Site<'_, '_>, base: Value, amount: u64) -> Outcome {
    let [_, old] = site.operands()?;
    let amount = site.constant_like(old, amount)?;
    site.becomes(site.op, &[base, amount])
}

/// A right shift of a multiple of its power of two.
fn unscale(site: &mut Site<'_, '_>, scaled: Value, amount: u64) -> Outcome {
    let ((x, factor), all) = (factor_of(site, scaled)?, truncate(u64::MAX, site.width()));
    if factor == 1 << amount {
        return with_constant(site, Op::BitwiseAnd, x, all >> amount);
    }
    let is_exact = u64::from(factor.trailing_zeros()) >= amount && site.known(x)?.max <= all.checked_div(factor)?;
    is_exact.then(|| with_constant(site, Op::IMul, x, factor >> amount))?
}

pub fn field(site: &mut Site<'_, '_>) -> Outcome {
    let (&[base, ref inserted @ .., offset, count], width) = (site.inst(site.value).args(), site.width()) else {
        return None;
    };
    match (inserted.first().copied(), site.bits(offset), site.bits(count)?) {
        (Some(_), _, 0) => site.gives(base),
        (None, _, 0) => site.gives_bits(0),
        (inserted, Some(0), count) if count == width.into() => site.gives(inserted.unwrap_or(base)),
        _ => None,
    }
}

/// A shift and a mask that together take one field of a word.
pub fn extract_field(site: &mut Site<'_, '_>) -> Outcome {
    let [left, right] = site.operands()?;
    let (outer, (op, [x, inner])) = (site.bits(right)?, site.parts(left)?);
    let (offset, mask) = match (site.op, op) {
        (Op::BitwiseAnd, Op::ShiftRightLogical | Op::ShiftRightArithmetic) => (site.bits(inner)?, outer),
        (Op::ShiftRightLogical, Op::BitwiseAnd) if outer < FIELD_WIDTH => (outer, site.bits(inner)? >> outer),
        _ => return None,
    };
    let count = mask.count_ones();
    let is_available = u64::from(site.width()) == FIELD_WIDTH && site.globals().has_capability(Capability::Shader);
    let is_field = count == mask.trailing_ones() && offset.saturating_add(count.into()) <= FIELD_WIDTH;
    if !is_available || !is_field || site.type_of(x) != Some(site.ty) || site.marks.contains(Marks::RELAXED_PRECISION) {
        return None;
    }
    let [offset, count] = [offset as u32, count].map(|number| site.editor.globals.u32_constant(number));
    site.becomes(Op::BitFieldUExtract, &[x, offset, count])
}
