//! What is known about an integer: single bits, and the least and greatest value under each reading.

use crate::analysis::{Interval, Relation};
use crate::integer::{signed, truncate};

/// Facts about every component of an integer that is not poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    pub width: u32,
    /// The bits that may be set.
    pub ones: u64,
    /// The bits that are always set.
    pub set: u64,
    /// The bounds when it is read as unsigned.
    pub min: u64,
    pub max: u64,
    /// The bounds when it is read as signed.
    pub signed_min: i64,
    pub signed_max: i64,
}

/// All the bits up to the highest one that is set.
#[inline]
fn smear(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

impl Known {
    #[inline]
    pub(super) fn anything(width: u32) -> Self {
        let all = truncate(u64::MAX, width);
        let signed_max = (all >> 1) as i64;
        Self { width, ones: all, set: 0, min: 0, max: all, signed_min: !signed_max, signed_max }
    }

    #[inline]
    pub fn exactly(bits: u64, width: u32) -> Self {
        let (bits, number) = (truncate(bits, width), signed(bits, width));
        Self { width, ones: bits, set: bits, min: bits, max: bits, signed_min: number, signed_max: number }
    }

    /// What is left of a result in `exact` when it wraps to a width.
    #[inline]
    pub(super) fn wrapping(exact: Interval, width: u32) -> Self {
        let mut known = Self::anything(width);
        if exact.max.abs_diff(exact.min) <= known.max.into() {
            let (first, last) = (truncate(exact.min as u64, width), truncate(exact.max as u64, width));
            if first <= last {
                (known.min, known.max) = (first, last);
            }
            if signed(first, width) <= signed(last, width) {
                (known.signed_min, known.signed_max) = (signed(first, width), signed(last, width));
            }
        }
        known
    }

    #[inline]
    pub fn interval(self, is_signed: bool) -> Interval {
        match is_signed {
            true => Interval { min: self.signed_min.into(), max: self.signed_max.into() },
            false => Interval { min: self.min.into(), max: self.max.into() },
        }
    }

    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.signed_min >= 0
    }

    /// The one value that it can have.
    #[inline]
    pub fn constant(self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    /// The ways that it may stand to another integer.
    pub fn relation_to(self, other: Self, is_signed: bool) -> Relation {
        let (a, b) = (self.interval(is_signed), other.interval(is_signed));
        let overlaps = |is_signed| self.interval(is_signed).overlaps(other.interval(is_signed));
        let bits_agree = self.set & !other.ones == 0 && other.set & !self.ones == 0;
        let mut relation = Relation::empty();
        relation.set(Relation::LESS, a.min < b.max);
        relation.set(Relation::EQUAL, bits_agree && overlaps(false) && overlaps(true));
        relation.set(Relation::GREATER, a.max > b.min);
        relation
    }

    /// What is known once it stands in a relation to a bound.
    pub(super) fn assuming(self, relation: Relation, bound: Self, is_signed: bool) -> Self {
        let (mut own, other) = (self.interval(is_signed), bound.interval(is_signed));
        let gap = i128::from(!relation.contains(Relation::EQUAL));
        match relation {
            Relation::EQUAL => return self.and_also(bound),
            Relation::UNEQUAL if other.min == other.max => {
                own.min += i128::from(own.min == other.min);
                own.max -= i128::from(own.max == other.max);
            }
            Relation::UNEQUAL => {}
            _ if relation.contains(Relation::LESS) => own.max = own.max.min(other.max - gap),
            _ => own.min = own.min.max(other.min + gap),
        }
        self.and_also(Self::wrapping(own, self.width))
    }

    /// Keeps only the bits that agree with these masks.
    #[inline]
    pub(super) fn with_bits(self, ones: u64, set: u64) -> Self {
        Self { ones: self.ones & ones, set: self.set | truncate(set, self.width), ..self }
    }

    /// Two sets of facts about one value.
    #[inline]
    pub(super) fn and_also(self, other: Self) -> Self {
        Self {
            min: self.min.max(other.min),
            max: self.max.min(other.max),
            signed_min: self.signed_min.max(other.signed_min),
            signed_max: self.signed_max.min(other.signed_max),
            ..self.with_bits(other.ones, other.set)
        }
    }

    /// What holds for a value that is one of two.
    #[inline]
    pub(super) fn or_else(self, other: Self) -> Self {
        Self {
            width: self.width,
            ones: self.ones | other.ones,
            set: self.set & other.set,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            signed_min: self.signed_min.min(other.signed_min),
            signed_max: self.signed_max.max(other.signed_max),
        }
    }

    /// Lets the bits and the two readings sharpen one another. Facts that contradict one another are about code that
    /// never runs, and are dropped so that no caller meets an empty range.
    #[inline]
    pub(super) fn sharpened(mut self) -> Self {
        let width = self.width;
        (self.min, self.max) = (self.min.max(self.set), self.max.min(self.ones));
        if (self.signed_min < 0) == (self.signed_max < 0) {
            self.min = self.min.max(truncate(self.signed_min as u64, width));
            self.max = self.max.min(truncate(self.signed_max as u64, width));
        }
        let (first, last) = (signed(self.min, width), signed(self.max, width));
        if first <= last {
            (self.signed_min, self.signed_max) = (self.signed_min.max(first), self.signed_max.min(last));
        }
        let varying = smear(self.min ^ self.max);
        self = self.with_bits(self.max | varying, self.min & !varying);
        let is_possible = self.min <= self.max && self.signed_min <= self.signed_max && self.set & !self.ones == 0;
        if is_possible { self } else { Self::anything(width) }
    }
}
