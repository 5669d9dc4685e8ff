//! What is known about an operation's result, from what is known about its operands.
//!
//! An operation that may be undefined, such as a shift that may be too long, tells nothing. Devices give it some value,
//! and programs clamp that.

use super::known::Known;
use crate::analysis::Interval;
use crate::integer::{signed, truncate};
use spvopt_format::{Glsl, Op};

/// An operation whose result has `width` bits. `operand` is asked only about those that matter.
#[inline]
pub fn core(op: Op, width: u32, operand: impl Fn(usize) -> Option<Known>) -> Option<Known> {
    let anything = Known::anything(width);
    let between = |min: u64, max: u64| Known { min, max, ..anything };
    let same_width = |index| operand(index).filter(|known: &Known| known.width == width);
    let both = || Some((same_width(0)?, same_width(1)?));
    // Where one operand that may be anything makes the result so, the other is not worth asking about.
    let telling = |index| same_width(index).filter(|known| *known != anything);
    let both_telling = || Some((telling(0)?, telling(1)?));
    Some(match op {
        Op::CopyObject | Op::Bitcast => same_width(0)?,
        Op::Select => telling(1)?.or_else(same_width(2)?),
        Op::UConvert | Op::SConvert => resize(operand(0)?, width, op == Op::SConvert),
        Op::Not => complement(same_width(0)?),
        Op::SNegate => sum(Known::exactly(1, width), complement(same_width(0)?), 0),
        Op::IAdd => both_telling().map(|(a, b)| sum(a, b, 0))?,
        Op::ISub => both_telling().map(|(a, b)| sum(a, complement(b), 1))?,
        Op::IMul => both().map(|(a, b)| product(a, b))?,
        Op::BitwiseAnd => {
            both().map(|(a, b)| between(0, a.max.min(b.max)).with_bits(a.ones & b.ones, a.set & b.set))?
        }
        Op::BitwiseOr => {
            both().map(|(a, b)| between(a.min.max(b.min), anything.max).with_bits(a.ones | b.ones, a.set | b.set))?
        }
        Op::BitwiseXor => both_telling().map(|(a, b)| {
            anything.with_bits((a.ones | b.ones) & !(a.set & b.set), a.set & !b.ones | b.set & !a.ones)
        })?,
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            let amount = operand(1).filter(|amount| amount.max < width.into())?;
            shift(op, same_width(0)?, amount)
        }
        Op::UDiv | Op::UMod => match (same_width(1).filter(|divisor| divisor.min > 0)?, same_width(0)?) {
            (divisor, a) if op == Op::UDiv => between(a.min / divisor.max, a.max / divisor.min),
            (divisor, a) => between(0, a.max.min(divisor.max - 1)),
        },
        Op::SDiv | Op::SRem | Op::SMod => {
            let divisor = same_width(1).filter(|divisor| divisor.signed_min > 0)?;
            Known::wrapping(signed_division(op, same_width(0)?.interval(true), divisor.interval(true)), width)
        }
        Op::BitFieldUExtract | Op::BitFieldSExtract => {
            let (offset, count) = (operand(1)?.max, operand(2)?.max);
            (count > 0 && offset.saturating_add(count) <= width.into()).then_some(())?;
            Known::wrapping(Interval::full(count as u32, op == Op::BitFieldSExtract), width)
        }
        Op::BitCount => between(0, operand(0)?.ones.count_ones().into()),
        _ => return None,
    })
}

/// A function of GLSL.std.450.
pub fn glsl(function: Glsl, width: u32, operand: impl Fn(usize) -> Option<Known>) -> Option<Known> {
    let operand = |index| operand(index).filter(|known: &Known| known.width == width);
    let is_signed = matches!(function, Glsl::SMin | Glsl::SMax | Glsl::SClamp);
    let extreme = |a: Known, b: Known, pick: fn(i128, i128) -> i128| {
        let (first, second) = (a.interval(is_signed), b.interval(is_signed));
        let bounds = Interval { min: pick(first.min, second.min), max: pick(first.max, second.max) };
        a.or_else(b).and_also(Known::wrapping(bounds, width))
    };
    let between = |min, max| Known::wrapping(Interval { min, max }, width);
    Some(match function {
        Glsl::UMin | Glsl::SMin => extreme(operand(0)?, operand(1)?, i128::min),
        Glsl::UMax | Glsl::SMax => extreme(operand(0)?, operand(1)?, i128::max),
        Glsl::UClamp | Glsl::SClamp => match (operand(1)?, operand(2)?) {
            (low, high) if low.interval(is_signed).max <= high.interval(is_signed).min => {
                extreme(extreme(operand(0)?, low, i128::max), high, i128::min)
            }
            (low, high) => {
                let Interval { min, max } = low.interval(is_signed).hull(high.interval(is_signed));
                between(min, max)
            }
        },
        Glsl::SAbs => operand(0).map(|x| between(0, i128::from(x.signed_max).max(-i128::from(x.signed_min))))?,
        Glsl::SSign => between(-1, 1),
        Glsl::FindILsb | Glsl::FindSMsb | Glsl::FindUMsb => between(-1, i128::from(operand(0)?.width) - 1),
        _ => return None,
    })
}

fn resize(source: Known, width: u32, is_signed: bool) -> Known {
    let extend = |bits| if is_signed { signed(bits, source.width) as u64 } else { bits };
    Known::wrapping(source.interval(is_signed), width).with_bits(extend(source.ones), extend(source.set))
}

#[inline]
fn complement(a: Known) -> Known {
    let not = |bits: u64| truncate(!bits, a.width);
    Known {
        width: a.width,
        ones: not(a.set),
        set: not(a.ones),
        min: not(a.max),
        max: not(a.min),
        signed_min: !a.signed_max,
        signed_max: !a.signed_min,
    }
}

#[inline]
fn sum(a: Known, b: Known, carry: u64) -> Known {
    let bounds = |is_signed| {
        let (a, b, width) = (a.interval(is_signed), b.interval(is_signed), a.width);
        Known::wrapping(
            Interval { min: a.min + b.min + i128::from(carry), max: a.max + b.max + i128::from(carry) },
            width,
        )
    };
    // A carry is known where it is the same with all unknown bits clear as with all of them set.
    let [least, most] = [(a.set, b.set), (a.ones, b.ones)].map(|(a, b)| a.wrapping_add(b).wrapping_add(carry));
    let unknown = least ^ most | a.ones ^ a.set | b.ones ^ b.set;
    bounds(false).and_also(bounds(true)).with_bits(least | unknown, least & !unknown)
}

#[inline]
fn product(a: Known, b: Known) -> Known {
    let zeros = a.ones.trailing_zeros() + b.ones.trailing_zeros();
    let mut known = Known::anything(a.width).with_bits(u64::MAX.checked_shl(zeros).unwrap_or(0), 0);
    if let Some(max) = a.max.checked_mul(b.max).filter(|&max| max <= known.max) {
        (known.min, known.max) = (a.min * b.min, max);
    } else {
        let (a, b) = (a.interval(true), b.interval(true));
        known = known.and_also(Known::wrapping(a.times(b.min).hull(a.times(b.max)), known.width));
    }
    known
}

/// A shift by less than the width.
#[inline]
fn shift(op: Op, base: Known, amount: Known) -> Known {
    let width = base.width;
    if op == Op::ShiftLeftLogical {
        let factor = Known { min: 1 << amount.min, max: 1 << amount.max, ..Known::anything(width) };
        let known = product(base, factor.with_bits(u64::MAX << amount.min, 0).sharpened());
        return amount.constant().map_or(known, |by| known.with_bits(base.ones << by, base.set << by));
    }
    let is_signed = op == Op::ShiftRightArithmetic;
    let Interval { min, max } = base.interval(is_signed);
    let bounds =
        Interval { min: (min >> amount.min).min(min >> amount.max), max: (max >> amount.min).max(max >> amount.max) };
    let moved = |bits, by: u64| if is_signed { (signed(bits, width) >> by) as u64 } else { bits >> by };
    let known = Known::wrapping(bounds, width);
    amount.constant().map_or(known, |by| known.with_bits(moved(base.ones, by), moved(base.set, by)))
}

/// A quotient or remainder with a positive divisor.
fn signed_division(op: Op, a: Interval, divisor: Interval) -> Interval {
    let largest = divisor.max - 1;
    match op {
        Op::SDiv => Interval {
            min: (a.min / divisor.min).min(a.min / divisor.max),
            max: (a.max / divisor.min).max(a.max / divisor.max),
        },
        // Vulkan leaves this undefined, translators make it a `%` that truncates, and programs add the divisor back.
        Op::SMod if a.min < 0 => Interval { min: a.min.max(-largest), max: largest },
        _ => Interval { min: a.min.clamp(-largest, 0), max: a.max.clamp(0, largest) },
    }
}
