//! Core arithmetic, bit and relational instructions.

use super::emit::{addition, fused_multiply_add, subtraction};
use super::{Lowering, MALFORMED, Registers, Value};
use crate::program::{FloatFunction, FloatTest, IntegerFunction, Register, Strictness};
use crate::refusal::Result;
use crate::scalar::{integer_range, mask, signed};
use crate::{Format, Scalar};
use smallvec::smallvec;
use spvopt_format::{Decoration, Op};

/// The operands of a signed division, unless its quotient does not exist.
fn divisible(a: u64, b: u64, width: u32) -> Option<(i64, i64)> {
    let overflows = a == 1 << (width - 1) && b == mask(width);
    let (a, b) = (signed(a, width), signed(b, width));
    (b != 0 && !overflows).then_some((a, b))
}

fn shift_count(count: u64, width: u32) -> Option<u64> {
    (count < width.into()).then_some(count)
}

pub fn integer_operation(op: Op) -> Option<(IntegerFunction, Strictness)> {
    let function: IntegerFunction = match op {
        Op::IAdd => |a, b, _| Some(a.wrapping_add(b)),
        Op::ISub => |a, b, _| Some(a.wrapping_sub(b)),
        Op::IMul => |a, b, _| Some(a.wrapping_mul(b)),
        Op::SNegate => |a, _, _| Some(a.wrapping_neg()),
        Op::UDiv => |a, b, _| a.checked_div(b),
        Op::UMod => |a, b, _| a.checked_rem(b),
        Op::SDiv => |a, b, width| divisible(a, b, width).map(|(a, b)| a.wrapping_div(b) as u64),
        Op::SRem => |a, b, width| divisible(a, b, width).map(|(a, b)| a.wrapping_rem(b) as u64),
        Op::SMod => |a, b, width| {
            let (a, b) = divisible(a, b, width)?;
            let remainder = a.wrapping_rem(b);
            Some(if remainder != 0 && (remainder < 0) != (b < 0) { remainder + b } else { remainder } as u64)
        },
        Op::ShiftLeftLogical => |a, b, width| Some(a << shift_count(b, width)?),
        Op::ShiftRightLogical => |a, b, width| Some(a >> shift_count(b, width)?),
        Op::ShiftRightArithmetic => |a, b, width| Some((signed(a, width) >> shift_count(b, width)?) as u64),
        Op::BitwiseAnd | Op::LogicalAnd => |a, b, _| Some(a & b),
        Op::BitwiseOr | Op::LogicalOr => |a, b, _| Some(a | b),
        Op::BitwiseXor | Op::LogicalNotEqual => |a, b, _| Some(a ^ b),
        Op::Not | Op::LogicalNot => |a, _, _| Some(!a),
        Op::BitReverse => |a, _, width| Some(a.reverse_bits() >> (64 - width)),
        Op::BitCount => |a, _, _| Some(a.count_ones().into()),
        Op::IEqual | Op::LogicalEqual => |a, b, _| Some((a == b).into()),
        Op::INotEqual => |a, b, _| Some((a != b).into()),
        Op::ULessThan => |a, b, _| Some((a < b).into()),
        Op::ULessThanEqual => |a, b, _| Some((a <= b).into()),
        Op::UGreaterThan => |a, b, _| Some((a > b).into()),
        Op::UGreaterThanEqual => |a, b, _| Some((a >= b).into()),
        Op::SLessThan => |a, b, width| Some((signed(a, width) < signed(b, width)).into()),
        Op::SLessThanEqual => |a, b, width| Some((signed(a, width) <= signed(b, width)).into()),
        Op::SGreaterThan => |a, b, width| Some((signed(a, width) > signed(b, width)).into()),
        Op::SGreaterThanEqual => |a, b, width| Some((signed(a, width) >= signed(b, width)).into()),
        Op::SignBitSet => |a, _, width| Some(a >> (width - 1)),
        _ => return None,
    };
    let strictness = match op {
        Op::IMul | Op::BitwiseAnd | Op::LogicalAnd => Strictness::ZeroSettles,
        Op::BitwiseOr | Op::LogicalOr => Strictness::OnesSettle,
        Op::UDiv | Op::UMod | Op::SDiv | Op::SRem | Op::SMod => Strictness::Division,
        _ => Strictness::Plain,
    };
    Some((function, strictness))
}

fn fitting(value: i128, scalar: Scalar) -> Option<u64> {
    let (least, greatest) = integer_range(scalar);
    (least..=greatest).contains(&value).then_some(value as u64)
}

pub fn wide(bits: u64, width: u32) -> i128 {
    signed(bits, width).into()
}

/// An operation whose result is undefined if it wraps around in the way that `decoration` rules out.
fn without_wrap(op: Op, decoration: Decoration) -> Option<IntegerFunction> {
    Some(match (decoration == Decoration::NoSignedWrap, op) {
        (true, Op::IAdd) => |a, b, w| fitting(wide(a, w) + wide(b, w), Scalar::Signed(w as u8)),
        (true, Op::ISub) => |a, b, w| fitting(wide(a, w) - wide(b, w), Scalar::Signed(w as u8)),
        (true, Op::IMul) => |a, b, w| fitting(wide(a, w) * wide(b, w), Scalar::Signed(w as u8)),
        (true, Op::SNegate) => |a, _, w| fitting(-wide(a, w), Scalar::Signed(w as u8)),
        (true, Op::ShiftLeftLogical) => |a, b, w| fitting(wide(a, w) << shift_count(b, w)?, Scalar::Signed(w as u8)),
        (false, Op::IAdd) => |a, b, w| a.checked_add(b).filter(|&sum| sum <= mask(w)),
        (false, Op::ISub) => |a, b, _| a.checked_sub(b),
        (false, Op::IMul) => |a, b, w| a.checked_mul(b).filter(|&product| product <= mask(w)),
        (false, Op::ShiftLeftLogical) => {
            |a, b, w| fitting(i128::from(a) << shift_count(b, w)?, Scalar::Unsigned(w as u8))
        }
        _ => return None,
    })
}

pub const UNSIGNED_HIGH_PRODUCT: IntegerFunction =
    |a, b, width| Some(((u128::from(a) * u128::from(b)) >> width) as u64);
pub const SIGNED_HIGH_PRODUCT: IntegerFunction =
    |a, b, width| Some(((wide(a, width) * wide(b, width)) >> width) as u64);

pub fn float_operation(op: Op, format: Format) -> Option<FloatFunction> {
    Some(match op {
        Op::FAdd => addition(format),
        Op::FSub => subtraction(format),
        Op::FmaKHR => fused_multiply_add(format),
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => |a, b, _| Some(a * b),
        Op::FDiv => |a, b, _| Some(a / b),
        Op::FRem => |a, b, _| (b != 0.0).then(|| libm::fmod(a, b)),
        Op::FMod => |a, b, _| {
            let remainder = libm::fmod(a, b);
            let wraps = remainder != 0.0 && (remainder < 0.0) != (b < 0.0);
            (b != 0.0).then_some(if wraps { remainder + b } else { remainder.copysign(b) })
        },
        _ => return None,
    })
}

pub fn float_test(op: Op) -> Option<FloatTest> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    Some(match op {
        Op::FOrdEqual => |a, b| a == b,
        Op::FOrdNotEqual | Op::LessOrGreater => |a, b| matches!(a.partial_cmp(&b), Some(Less | Greater)),
        Op::FOrdLessThan => |a, b| a < b,
        Op::FOrdLessThanEqual => |a, b| a <= b,
        Op::FOrdGreaterThan => |a, b| a > b,
        Op::FOrdGreaterThanEqual => |a, b| a >= b,
        Op::FUnordEqual => |a, b| matches!(a.partial_cmp(&b), None | Some(Equal)),
        Op::FUnordNotEqual => |a, b| a != b,
        Op::FUnordLessThan => |a, b| matches!(a.partial_cmp(&b), None | Some(Less)),
        Op::FUnordLessThanEqual => |a, b| a.partial_cmp(&b) != Some(Greater),
        Op::FUnordGreaterThan => |a, b| matches!(a.partial_cmp(&b), None | Some(Greater)),
        Op::FUnordGreaterThanEqual => |a, b| a.partial_cmp(&b) != Some(Less),
        Op::Ordered => |a, b| a.partial_cmp(&b).is_some(),
        Op::Unordered => |a, b| a.partial_cmp(&b).is_none(),
        Op::IsNan => |a, _| a.is_nan(),
        Op::IsInf => |a, _| a.is_infinite(),
        Op::IsFinite => |a, _| a.is_finite(),
        _ => return None,
    })
}

/// The mask of a bit field, unless it sticks out of the integer.
fn field_mask(offset: u64, count: u64, width: u32) -> Option<u64> {
    (offset.checked_add(count)? <= width.into()).then(|| if count == 0 { 0 } else { mask(count as u32) << offset })
}

fn extract_field(base: u64, offset: u64, count: u64, width: u32) -> Option<u64> {
    Some((base & field_mask(offset, count, width)?).wrapping_shr(offset as u32))
}

impl Lowering<'_> {
    pub(super) fn arithmetic(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let [first] = self.values(operands)?;
        let width = first.scalar.width();
        if let (Ok([a, b]), Scalar::Bool) = (self.values(operands), self.result_scalar()?)
            && a.scalar != Scalar::Bool
        {
            a.registers().zip(b.registers()).for_each(|pair| self.note_comparison(a.scalar, pair.into()));
        }
        if let Some(mut operation) = integer_operation(op) {
            for promise in [Decoration::NoUnsignedWrap, Decoration::NoSignedWrap] {
                if let Some(function) = without_wrap(op, promise).filter(|_| self.decoration(promise).is_some()) {
                    operation.0 = function;
                }
            }
            return self.map_integers(operands, operation);
        }
        if let Scalar::Float(format) = first.scalar {
            if let Some(function) = float_operation(op, format) {
                return self.map_floats(operands, function);
            }
            if let Some(function) = float_test(op) {
                let last = self.value(operands[operands.len() - 1])?;
                return self.map([first, last], |this, pair| this.test(format, pair, function));
            }
        }
        match op {
            Op::FNegate => {
                let format = first.format()?;
                self.map([first], |this, [a]| this.negate(format, a))
            }
            Op::IsNormal => {
                let infinity = first.format()?.infinity();
                let is_normal = |a, infinity, _| Some((a & infinity != 0 && a & infinity != infinity).into());
                self.map([first], |this, [a]| this.integer_by(width, a, infinity, is_normal))
            }
            Op::Select => {
                let &[_, if_true, if_false] = operands else { return Err(MALFORMED) };
                let values = [first, self.passed_value(if_true)?, self.passed_value(if_false)?];
                self.map(values, |this, [condition, if_true, if_false]| this.select(condition, if_true, if_false))
            }
            Op::Any | Op::All => {
                let operation =
                    integer_operation(if op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd }).ok_or(MALFORMED)?;
                Ok(first.registers().reduce(|a, b| self.integer_with(operation, [1; 2], [a, b])).into_iter().collect())
            }
            Op::MatrixTimesScalar => self.arithmetic(Op::IMul, operands),
            Op::IAddCarry => self.pair(operands, Op::IAdd, |a, b, w| Some((a.wrapping_add(b) & mask(w) < a).into())),
            Op::ISubBorrow => self.pair(operands, Op::ISub, |a, b, _| Some((a < b).into())),
            Op::UMulExtended => self.pair(operands, Op::IMul, UNSIGNED_HIGH_PRODUCT),
            Op::SMulExtended => self.pair(operands, Op::IMul, SIGNED_HIGH_PRODUCT),
            Op::BitFieldInsert => self.map(self.values(operands)?, |this, registers| {
                this.field(width, registers, |[base, insert, offset, count], width| {
                    let field = field_mask(offset, count, width)?;
                    Some(base & !field | insert.wrapping_shl(offset as u32) & field)
                })
            }),
            Op::BitFieldUExtract => {
                self.map_triples(operands, |[base, offset, count, _], width| extract_field(base, offset, count, width))
            }
            Op::BitFieldSExtract => self.map_triples(operands, |[base, offset, count, _], width| {
                let field = extract_field(base, offset, count, width)?;
                Some(if count == 0 { 0 } else { signed(field, count as u32) as u64 })
            }),
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct => {
                self.product(op, self.values(operands)?)
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                self.integer_dot(op, operands)
            }
            _ => self.unmodelled(op, operands),
        }
    }

    /// A struct of an operation's result and of what did not fit in it.
    fn pair(&mut self, operands: &[u32], low: Op, high: IntegerFunction) -> Result<Registers> {
        let mut registers = self.map_integers(operands, integer_operation(low).ok_or(MALFORMED)?)?;
        registers.extend(self.map_integers(operands, (high, Strictness::Plain))?);
        Ok(registers)
    }

    fn integer_dot(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let [a, b] = self.values(operands)?;
        let width = self.result_scalar()?.width();
        let a = self.extended(a, !matches!(op, Op::UDot | Op::UDotAccSat));
        let b = self.extended(b, matches!(op, Op::SDot | Op::SDotAccSat));
        let mut sum = self.constant(0);
        for (a, b) in a.into_iter().zip(b) {
            sum = self.field(width, [a, b, sum, sum], |[a, b, sum, _], _| Some(a.wrapping_mul(b).wrapping_add(sum)));
        }
        if !matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            let [_, _, accumulator] = self.values(operands)?;
            let add = if op == Op::UDotAccSat { UNSIGNED_SATURATING_SUM } else { SIGNED_SATURATING_SUM };
            sum = self.integer(width, [sum, accumulator.single()?], add);
        }
        Ok(smallvec![sum])
    }

    /// The components of a vector, or the four bytes of a scalar, extended to 64 bits.
    fn extended(&mut self, value: Value, is_signed: bool) -> Vec<Register> {
        let (components, width) = match value.len {
            1 => (self.repack(&[value.first], 32, 8), 8),
            _ => (value.registers().collect(), value.scalar.width() as u8),
        };
        let source = if is_signed { Scalar::Signed(width) } else { Scalar::Unsigned(width) };
        components.into_iter().map(|component| self.convert(component, source, Scalar::Signed(64))).collect()
    }
}

pub fn saturated(value: i128, scalar: Scalar) -> Option<u64> {
    let (least, greatest) = integer_range(scalar);
    Some(value.clamp(least, greatest) as u64)
}

pub const UNSIGNED_SATURATING_SUM: IntegerFunction = |a, b, width| Some(a.saturating_add(b).min(mask(width)));
pub const SIGNED_SATURATING_SUM: IntegerFunction =
    |a, b, w| saturated(wide(a, w) + wide(b, w), Scalar::Signed(w as u8));
