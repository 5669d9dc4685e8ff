//! Arithmetic on intervals of whole numbers.

use crate::integer;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub min: i128,
    pub max: i128,
}

impl Interval {
    #[inline]
    pub fn point(value: i128) -> Self {
        Self { min: value, max: value }
    }

    /// Everything that a type holds.
    #[inline]
    pub fn full(width: u32, is_signed: bool) -> Self {
        let min = if is_signed { -(1 << (width - 1)) } else { 0 };
        Self { min, max: min + (1 << width) - 1 }
    }

    #[inline]
    pub fn of_bits(bits: u64, width: u32, is_signed: bool) -> Self {
        Self::point(if is_signed { integer::signed(bits, width).into() } else { bits.into() })
    }

    #[inline]
    pub fn includes(self, other: Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.min <= other.max && other.min <= self.max
    }

    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        Self { min: self.min.saturating_add(other.min), max: self.max.saturating_add(other.max) }
    }

    #[inline]
    pub fn times(self, factor: i128) -> Self {
        Self::point(self.min.saturating_mul(factor)).hull(Self::point(self.max.saturating_mul(factor)))
    }
}
