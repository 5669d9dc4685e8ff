//! Finding the branches of a loop that go their usual way in all but a run of iterations.

use rustc_hash::FxHashSet;
use spvopt_format::Op;
use spvopt_ir::analysis::{Comparison, Interval, Loop, Relation, TripCount};
use spvopt_ir::integer::truncate;
use spvopt_ir::{Block, Body, Form, Query, Value};
use std::ops::Range;

/// The iterations in which a branch may go the other way.
#[derive(Clone, Debug)]
pub enum Phase {
    /// In these it does.
    During(Range<u64>),
    /// This many before the one in which the loop's test leaves, and that one.
    Last(u64),
}

#[derive(Clone, Debug)]
pub struct Switchover {
    pub block: Block,
    pub phase: Phase,
    usually: bool,
}

impl Switchover {
    /// The selections of a loop that has at most `trips` iterations. One that changes its way once is listed for
    /// the iterations before that, and for those after.
    pub fn all(body: Body<'_>, of_loop: &Loop, trips: Option<TripCount>) -> Vec<Self> {
        let tests: FxHashSet<Block> = of_loop.exit_tests(body).iter().map(|test| test.block).collect();
        let mut found = Vec::new();
        let exit = of_loop.only_exit(body).and_then(|test| test.comparison(body, of_loop));
        for &block in &of_loop.blocks {
            let Form::BranchConditional { condition } = body.terminator(block).form() else {
                continue;
            };
            if body.header(block).is_none_or(|header| header.is_loop()) || tests.contains(&block) {
                continue;
            }
            let mut add = |phase, usually| found.push(Self { block, phase, usually });
            if let Some(usually) = after_first_iteration(body, of_loop, condition) {
                add(Phase::During(0..1), usually);
            }
            let Some(comparison) = Comparison::of(body, of_loop, condition, true) else { continue };
            if let Some(trips) = trips {
                numbered_phases(body, &comparison, trips.stays, &mut add);
            }
            if let Some(count) = exit.as_ref().and_then(|exit| distance_from_end(&comparison, exit)) {
                add(Phase::Last(count), comparison.ascending().contains(Relation::LESS));
            }
        }
        found
    }

    /// Its condition in one iteration, or else in those outside its phase.
    pub fn outcome(&self, iteration: Option<u64>) -> bool {
        match (&self.phase, iteration) {
            (Phase::During(iterations), Some(iteration)) if iterations.contains(&iteration) => !self.usually,
            _ => self.usually,
        }
    }
}

/// The later value of a flag that is different only in the first iteration.
fn after_first_iteration(body: Body<'_>, of_loop: &Loop, flag: Value) -> Option<bool> {
    (body.op(flag) == Op::Phi && body.inst(flag).block() == Some(of_loop.header)).then_some(())?;
    let (first, later) = (of_loop.initial_value(body, flag)?, body.phi_input(flag, of_loop.latch)?);
    (body.scalar(first)? != body.scalar(later)?).then(|| body.scalar(later) == Some(1))
}

/// The phases of a comparison in iterations 0 to `last`, each with the outcome outside it.
fn numbered_phases(
    body: Body<'_>,
    comparison: &Comparison,
    last: u64,
    add: &mut impl FnMut(Phase, bool),
) -> Option<()> {
    let (width, relation) = (comparison.start.width, comparison.ascending());
    let travel =
        last.checked_mul(comparison.step.unsigned_abs()).filter(|&travel| truncate(travel, width) == travel)?;
    if !relation.is_ordering() {
        // The counter does not come round again, so it meets the bound at most once.
        let meeting = comparison.meeting().filter(|&meeting| meeting <= last)?;
        add(Phase::During(meeting..meeting.checked_add(1)?), relation == Relation::UNEQUAL);
        return Some(());
    }
    let end = comparison.starts(body).plus(Interval::point(i128::from(travel) * i128::from(comparison.step.signum())));
    Interval::full(width, comparison.is_signed).includes(end).then_some(())?;
    let at_first = relation.contains(Relation::LESS);
    let early = Comparison {
        relation: if at_first { comparison.relation } else { !comparison.relation },
        ..comparison.clone()
    };
    let (change, _) = early.duration(body).filter(|&(change, is_exact)| is_exact && (1..=last).contains(&change))?;
    add(Phase::During(0..change), !at_first);
    add(Phase::During(change..u64::MAX), at_first);
    Some(())
}

/// How many steps short of the loop's end a comparison's bound is, if it looks at the counter that the exit test does.
fn distance_from_end(comparison: &Comparison, exit: &Comparison) -> Option<u64> {
    let is_alike = (&comparison.start, comparison.step) == (&exit.start, exit.step)
        && (!comparison.relation.is_ordering()
            || exit.relation.is_ordering() && comparison.is_signed == exit.is_signed);
    (is_alike && exit.step.unsigned_abs() == 1).then_some(())?;
    let short = exit.limit.clone()?.minus(comparison.limit.as_ref()?).as_signed()?.checked_mul(exit.step)?;
    // With an inclusive test, the end is one further on.
    let count = u32::try_from(short).ok()?.checked_add(exit.relation.contains(Relation::EQUAL).into())?;
    (count > 0).then_some(count.into())
}
