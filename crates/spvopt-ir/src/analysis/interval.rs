//! The least and the greatest value that an integer can have, from a few instructions' worth of definitions.

use super::evolution::integer_width;
use crate::{Body, Query, Value, integer};
use spvopt_format::{Glsl, Op};

const MAX_DEPTH: u32 = 5;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub min: i128,
    pub max: i128,
}

impl Interval {
    pub fn point(value: i128) -> Self {
        Self { min: value, max: value }
    }

    /// Everything that a type holds.
    pub fn full(width: u32, is_signed: bool) -> Self {
        let min = if is_signed { -(1 << (width - 1)) } else { 0 };
        Self { min, max: min + (1 << width) - 1 }
    }

    pub fn of_bits(bits: u64, width: u32, is_signed: bool) -> Self {
        Self::point(if is_signed { integer::signed(bits, width).into() } else { bits.into() })
    }

    /// The interval of a scalar integer, read as signed or as unsigned.
    pub fn of(body: Body<'_>, value: Value, is_signed: bool) -> Option<Self> {
        Self::within(body, value, is_signed, MAX_DEPTH)
    }

    pub fn includes(self, other: Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    pub fn hull(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { min: self.min.saturating_add(other.min), max: self.max.saturating_add(other.max) }
    }

    pub fn times(self, factor: i128) -> Self {
        Self::point(self.min.saturating_mul(factor)).hull(Self::point(self.max.saturating_mul(factor)))
    }

    fn within(body: Body<'_>, value: Value, is_signed: bool, depth: u32) -> Option<Self> {
        let width = integer_width(body, value)?;
        if let Some(bits) = body.scalar(value) {
            return Some(Self::of_bits(bits, width, is_signed));
        }
        // An interval that fits the type is the same whichever way its operands were read.
        let full = Self::full(width, is_signed);
        let found = depth.checked_sub(1).and_then(|depth| Self::by_definition(body, value, is_signed, depth));
        Some(found.filter(|&found| full.includes(found)).unwrap_or(full))
    }

    fn by_definition(body: Body<'_>, value: Value, is_signed: bool, depth: u32) -> Option<Self> {
        let read = |operand, is_signed| Self::within(body, operand, is_signed, depth);
        let lesser = |a: Self, b: Self| Self { min: a.min.min(b.min), max: a.max.min(b.max) };
        let greater = |a: Self, b: Self| Self { min: a.min.max(b.min), max: a.max.max(b.max) };
        let from_zero = |max| Self { min: 0, max };
        if let Some((function, operands)) = body.glsl(value) {
            let read = |operand| read(operand, matches!(function, Glsl::SMin | Glsl::SMax | Glsl::SClamp));
            return match (function, operands) {
                (Glsl::UMin | Glsl::SMin, &[a, b]) => Some(lesser(read(a)?, read(b)?)),
                (Glsl::UMax | Glsl::SMax, &[a, b]) => Some(greater(read(a)?, read(b)?)),
                (Glsl::UClamp | Glsl::SClamp, &[x, low, high]) => {
                    Some(lesser(greater(read(x)?, read(low)?), read(high)?))
                }
                _ => None,
            };
        }
        let (inst, width) = (body.inst(value), integer_width(body, value)?);
        let same = |operand| read(operand, is_signed);
        let positive = |operand| Some(integer::signed(body.scalar(operand)?, width).into()).filter(|&n: &i128| n > 0);
        Some(match (inst.op(), inst.args()) {
            (Op::Phi | Op::CopyObject | Op::Bitcast, &[source]) => same(source)?,
            (Op::Select, &[_, a, b]) | (Op::Phi, &[a, b]) => same(a)?.hull(same(b)?),
            (Op::UConvert, &[source]) => read(source, false)?,
            (Op::SConvert, &[source]) => read(source, true)?,
            (Op::IAdd, &[left, right]) => same(left)?.plus(same(right)?),
            (Op::ISub, &[left, right]) => same(left)?.plus(same(right)?.times(-1)),
            (Op::IMul, &[left, right]) => same(left)?.times(positive(right)?),
            (Op::BitwiseAnd, &[left, right]) => from_zero(read(left, false)?.max.min(read(right, false)?.max)),
            (Op::UMod | Op::SMod, &[_, divisor]) => from_zero(positive(divisor)? - 1),
            (Op::SRem, &[_, divisor]) => Self { min: 1 - positive(divisor)?, max: positive(divisor)? - 1 },
            (Op::UDiv, &[dividend, divisor]) => from_zero(read(dividend, false)?.max / positive(divisor)?),
            (Op::ShiftRightLogical, &[base, shift]) => {
                from_zero(read(base, false)?.max >> body.scalar(shift).filter(|&shift| shift < width.into())?)
            }
            (Op::BitFieldUExtract, &[_, _, count]) => {
                from_zero((1 << body.scalar(count).filter(|&count| count <= width.into())?) - 1)
            }
            _ => return None,
        })
    }
}
