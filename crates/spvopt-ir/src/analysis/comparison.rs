//! Comparisons of a loop's counter with a bound, and how long they hold, in closed form.

use super::{Affine, Evolution, Interval, Known, Loop, Relation};
use crate::integer::truncate;
use crate::{Body, Cap, Query, Value};
use spvopt_format::Op;

/// `counter RELATION bound`, where the counter moves by a constant in each iteration.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub counter: Value,
    pub bound: Value,
    pub relation: Relation,
    pub is_signed: bool,
    /// The counter's value in the first iteration, and its step, which is not zero.
    pub start: Affine,
    pub step: i64,
    /// The bound's value, if it is the same in every iteration.
    pub limit: Option<Affine>,
}

impl Comparison {
    /// The comparison that holds when a condition has the value `outcome`.
    pub fn of(body: Body<'_>, of_loop: &Loop, condition: Value, mut outcome: bool) -> Option<Self> {
        let mut inst = body.inst(condition);
        for _ in 0..Cap::EXPRESSION.most {
            let (Op::LogicalNot | Op::CopyObject | Op::Phi, &[operand]) = (inst.op(), inst.args()) else { break };
            outcome ^= inst.op() == Op::LogicalNot;
            inst = body.inst(operand);
        }
        let (relation, is_signed) = Relation::tested_by(inst.op())?;
        let relation = if outcome { relation } else { !relation };
        let &[left, right] = inst.args() else { return None };
        [(left, right, relation), (right, left, relation.mirrored())].into_iter().find_map(
            |(counter, bound, relation)| {
                let evolution = Evolution::of(body, of_loop, counter).filter(Evolution::is_affine)?;
                let step = evolution.step.as_signed().filter(|&step| step != 0)?;
                let limit = Evolution::of(body, of_loop, bound)?.invariant().cloned();
                let (counter, bound) = (body.resolve(counter), body.resolve(bound));
                Some(Self { counter, bound, relation, is_signed, start: evolution.start, step, limit })
            },
        )
    }

    pub fn opcode(&self) -> Op {
        self.relation.opcode(self.is_signed).expect("the relation came from an opcode")
    }

    /// The relation that it would be if the counter went up.
    pub fn ascending(&self) -> Relation {
        if self.step > 0 { self.relation } else { self.relation.mirrored() }
    }

    /// The iteration in which the counter meets the bound, if it gets there before it has gone all the way round.
    pub fn meeting(&self) -> Option<u64> {
        let gap = self.limit.clone()?.minus(&self.start).as_constant()?;
        let gap = truncate(if self.step > 0 { gap } else { gap.wrapping_neg() }, self.start.width);
        gap.is_multiple_of(self.step.unsigned_abs()).then_some(gap / self.step.unsigned_abs())
    }

    /// The values that the counter may start with.
    pub fn starts(&self, body: Body<'_>) -> Interval {
        let (width, is_signed) = (self.start.width, self.is_signed);
        let full = Interval::full(width, is_signed);
        let sum = self.start.terms.iter().try_fold(
            Interval::of_bits(self.start.constant, width, is_signed || !self.start.terms.is_empty()),
            |sum, &(symbol, factor)| {
                let factor = Interval::of_bits(factor, width, true).min;
                Some(sum.plus(Known::of(body, symbol)?.interval(is_signed).times(factor)))
            },
        );
        sum.filter(|&sum| full.includes(sum)).unwrap_or(full)
    }

    /// The most iterations for which it holds before it first fails, and whether that number is exact.
    pub fn duration(&self, body: Body<'_>) -> Option<(u64, bool)> {
        let relation = self.ascending();
        let met = self.meeting().filter(|_| !relation.contains(Relation::EQUAL));
        let met = met.map(|iterations| (iterations, relation == Relation::UNEQUAL));
        met.into_iter().chain(self.duration_by_intervals(body)).min_by_key(|&(count, is_exact)| (count, !is_exact))
    }

    fn duration_by_intervals(&self, body: Body<'_>) -> Option<(u64, bool)> {
        // Negating everything makes a counter that goes down one that goes up.
        let (sign, step) = (i128::from(self.step.signum()), i128::from(self.step.unsigned_abs()));
        let (starts, bounds) =
            (self.starts(body).times(sign), Known::of(body, self.bound)?.interval(self.is_signed).times(sign));
        let relation = self.ascending();
        let must_meet = relation == Relation::UNEQUAL && step == 1 && self.limit.is_some() && starts.max <= bounds.min;
        if relation.contains(Relation::GREATER) && !must_meet || !relation.contains(Relation::LESS) {
            return None;
        }
        let end = bounds.max + i128::from(relation.contains(Relation::EQUAL));
        let count = ((end - starts.min).max(0) + step - 1) / step;
        let furthest = if starts.min == starts.max { starts.min + count * step } else { end - 1 + step };
        let wraps = furthest > Interval::full(self.start.width, self.is_signed).times(sign).max;
        let is_exact = count == 0 || starts.min == starts.max && bounds.min == bounds.max;
        Some((count.try_into().ok().filter(|_| !wraps)?, is_exact))
    }
}
