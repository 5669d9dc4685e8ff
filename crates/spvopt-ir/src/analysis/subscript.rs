//! Dependence tests: in which iterations can two indices be equal?
//!
//! The ZIV, SIV and GCD tests and Banerjee's bounds (Allen and Kennedy, "Optimizing Compilers for Modern
//! Architectures", chapter 3) are here one test. For each direction it finds the interval and the divisor of the
//! difference between the indices' moving parts, and asks whether that can make up the difference between their
//! fixed parts, modulo the width.

use super::{Affine, Interval, Relation};
use crate::integer::signed;

/// The most times round that an index is followed.
const MAX_WRAPS: i128 = 4;

/// An index that is `offset + k * stride + s` in iteration `k`, for some `s` in `spread`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subscript {
    pub offset: Affine,
    pub stride: i64,
    pub spread: Interval,
    /// Every `s` is a multiple of this.
    pub grain: u128,
}

/// The iterations in which two accesses may touch the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependence {
    /// How the first access's iteration may stand to the second's. Empty if they are independent.
    pub directions: Relation,
    /// The second's iteration less the first's, if it is always the same.
    pub distance: Option<i128>,
}

impl Subscript {
    /// What it adds to its symbols in iterations 0 to `last`, unless that wraps around. This decides most pairs.
    fn extent(&self, last: u64) -> Option<Interval> {
        let (width, travel) = (self.offset.width, i128::from(self.stride) * i128::from(last));
        let start = Interval::of_bits(self.offset.constant, width, true);
        let extent = start.plus(Interval { min: travel.min(0), max: travel.max(0) }).plus(self.spread);
        Interval::full(width, true).includes(extent).then_some(extent)
    }
}

impl Dependence {
    pub const NONE: Self = Self { directions: Relation::empty(), distance: None };
    pub const ANY: Self = Self { directions: Relation::all(), distance: None };

    pub fn exists(self) -> bool {
        !self.directions.is_empty()
    }

    /// What is left when the indices of another dimension must be equal too.
    pub fn and(self, other: Self) -> Self {
        let directions = self.directions & other.directions;
        match (self.distance, other.distance) {
            _ if directions.is_empty() => Self::NONE,
            (Some(first), Some(second)) if first != second => Self::NONE,
            (first, second) => Self { directions, distance: first.or(second) },
        }
    }

    /// Compares two indices whose iterations run from 0 to `last`.
    pub fn between(first: &Subscript, second: &Subscript, last: u64) -> Self {
        let width = first.offset.width;
        if second.offset.width != width {
            return Self::ANY;
        }
        if first.offset.terms == second.offset.terms
            && let (Some(own), Some(other)) = (first.extent(last), second.extent(last))
        {
            if !own.overlaps(other) {
                return Self::NONE;
            }
            if own.min == own.max && own == other && last > 0 {
                return Self::ANY;
            }
        }
        let gap = second.offset.clone().minus(&first.offset);
        let (a, b, last) = (i128::from(first.stride), i128::from(second.stride), i128::from(last));
        let (spread, grain) = (first.spread.plus(second.spread.times(-1)), gcd(first.grain, second.grain));
        let apart = gcd(a.unsigned_abs(), b.unsigned_abs());
        // Each direction's pairs of iterations form a triangle or a line, with the extremes at its corners.
        let shapes = [
            (Relation::LESS, [(0, 1), (0, last), (last - 1, last)], apart),
            (Relation::EQUAL, [(0, 0), (0, 0), (last, last)], (a - b).unsigned_abs()),
            (Relation::GREATER, [(1, 0), (last, 0), (last, last - 1)], apart),
        ];

        let (mut directions, mut distances) = (Relation::empty(), None);
        for (direction, corners, divisor) in shapes.into_iter().filter(|shape| last > 0 || shape.0 == Relation::EQUAL) {
            let moved = corners.map(|(i, j)| Interval::point(a.saturating_mul(i).saturating_sub(b.saturating_mul(j))));
            let reach = moved.into_iter().fold(moved[0], Interval::hull).plus(spread);
            let Some(solutions) = solve(&gap, reach, gcd(divisor, grain)) else { continue };
            directions |= direction;
            distances = Some(distances.map_or(solutions, |others| solutions.hull(others)));
        }
        let is_strong = a == b && a != 0 && spread == Interval::point(0) && gap.terms.is_empty();
        let distance = distances.filter(|all| is_strong && all.min == all.max).map(|only| -only.min / a);
        Self { directions, distance }
    }
}

/// An interval around the multiples of `divisor` in `reach` that can equal `gap` modulo its width, if there may be any.
fn solve(gap: &Affine, reach: Interval, divisor: u128) -> Option<Interval> {
    // A divisor's powers of two survive wrapping around, whatever the symbols are.
    let alignment = gap.terms.iter().map(|term| term.1.trailing_zeros()).fold(divisor.trailing_zeros(), u32::min);
    if gap.constant != 0 && gap.constant.trailing_zeros() < alignment {
        return None;
    }
    let (modulus, target) = (1i128 << gap.width, i128::from(signed(gap.constant, gap.width)));
    if !gap.terms.is_empty() || !(Interval { min: -MAX_WRAPS * modulus, max: MAX_WRAPS * modulus }).includes(reach) {
        return Some(reach);
    }
    (-MAX_WRAPS..=MAX_WRAPS)
        .map(|wraps| Interval::point(target + wraps * modulus))
        .filter(|&candidate| reach.includes(candidate) && candidate.min.unsigned_abs().is_multiple_of(divisor))
        .reduce(Interval::hull)
}

pub(super) fn gcd(mut a: u128, mut b: u128) -> u128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Value;

    fn index(stride: i64, offset: i64) -> Subscript {
        Subscript { offset: Affine::of_constant(offset as u64, 32), stride, spread: Interval::point(0), grain: 0 }
    }

    fn plus_symbol(mut subscript: Subscript, number: usize, factor: u64) -> Subscript {
        subscript.offset.terms.push((Value::local(number), factor));
        subscript
    }

    fn at(directions: Relation, distance: i128) -> Dependence {
        Dependence { directions, distance: Some(distance) }
    }

    #[test]
    fn fixed_indices_meet_always_or_never() {
        assert_eq!(Dependence::between(&index(0, 3), &index(0, 3), 9), Dependence::ANY);
        assert_eq!(Dependence::between(&index(0, 3), &index(0, 4), 9), Dependence::NONE);
    }

    #[test]
    fn equal_strides_give_a_distance() {
        assert_eq!(Dependence::between(&index(1, 0), &index(1, 0), 9), at(Relation::EQUAL, 0));
        assert_eq!(Dependence::between(&index(2, 0), &index(2, -4), 9), at(Relation::LESS, 2));
        assert_eq!(Dependence::between(&index(-1, 9), &index(-1, 8), 9), at(Relation::GREATER, -1));
        assert_eq!(Dependence::between(&index(1, 0), &index(1, 10), 9), Dependence::NONE);
    }

    #[test]
    fn a_fixed_index_meets_the_first_iteration() {
        assert_eq!(Dependence::between(&index(1, 0), &index(0, 0), 9).directions, Relation::LESS | Relation::EQUAL);
    }

    #[test]
    fn a_common_divisor_separates() {
        assert_eq!(Dependence::between(&index(6, 0), &index(9, 1), 99), Dependence::NONE);
        assert_eq!(Dependence::between(&index(2, 0), &index(4, 1), u64::MAX), Dependence::NONE);
    }

    #[test]
    fn an_odd_divisor_does_not_survive_wrapping() {
        assert!(Dependence::between(&index(3, 0), &index(3, 1), u32::MAX.into()).exists());
        assert_eq!(Dependence::between(&index(1 << 30, 0), &index(1 << 30, 0), 4), Dependence::ANY);
    }

    #[test]
    fn symbols_cancel_or_leave_it_open() {
        let based = |stride, offset, symbol| plus_symbol(index(stride, offset), symbol, 2);
        assert_eq!(Dependence::between(&based(1, 0, 0), &based(1, -1, 0), 9), at(Relation::LESS, 1));
        assert_eq!(Dependence::between(&based(1, 0, 0), &based(1, 0, 1), 9), Dependence::ANY);
        assert_eq!(Dependence::between(&based(2, 0, 0), &based(2, 1, 1), 9), Dependence::NONE);
    }

    #[test]
    fn rows_are_apart_while_the_inner_counter_stays_in_them() {
        let row = |max| Subscript { spread: Interval { min: 0, max }, grain: 1, ..index(4, 0) };
        assert_eq!(Dependence::between(&row(3), &row(3), 9).directions, Relation::EQUAL);
        assert_eq!(Dependence::between(&row(4), &row(4), 9), Dependence::ANY);
    }

    #[test]
    fn dimensions_must_agree() {
        assert_eq!(at(Relation::LESS, 1).and(at(Relation::LESS, 2)), Dependence::NONE);
        assert_eq!(at(Relation::LESS, 1).and(at(Relation::EQUAL, 0)), Dependence::NONE);
        assert_eq!(Dependence::ANY.and(at(Relation::LESS, 1)), at(Relation::LESS, 1));
    }

    #[test]
    fn no_meeting_is_missed_at_four_bits() {
        let narrow = |stride, offset| Subscript { offset: Affine::of_constant(offset, 4), ..index(stride, 0) };
        for (a, b) in (-8..8).flat_map(|a| (-8..8).map(move |b| (a, b))) {
            for (gap, last) in (0..16).flat_map(|gap| [0, 1, 3, 6, 17].map(|last| (gap, last))) {
                let found = Dependence::between(&narrow(a, 0), &narrow(b, gap as u64), last as u64);
                let pairs = (0..=last).flat_map(|i| (0..=last).map(move |j| (i, j)));
                for (i, j) in pairs.filter(|(i, j)| (a * i - b * j - gap) % 16 == 0) {
                    assert!(found.directions.contains(Relation::of(i.cmp(&j))), "{a} * {i} = {b} * {j} + {gap}");
                    assert!(found.distance.is_none_or(|distance| distance == (j - i).into()));
                }
            }
        }
    }
}
