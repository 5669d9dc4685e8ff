//! Finding the branches of a loop that go their usual way in all but a run of iterations.

use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Class, Op};
use spvopt_ir::analysis::{Comparison, Interval, Loop, Relation, TripCount};
use spvopt_ir::integer::truncate;
use spvopt_ir::{Block, Body, Cap, Form, Query, Value};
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

/// For each loop, the selections whose conditions are computed from its phis, in order.
pub struct CountedSelections(FxHashMap<Block, Vec<(Block, Value)>>);

impl CountedSelections {
    pub fn among(body: Body<'_>, blocks: &[Block]) -> Self {
        let mut all = FxHashMap::<Block, Vec<(Block, Value)>>::default();
        for &block in blocks.iter().filter(|&&block| body.header(block).is_some_and(|header| !header.is_loop())) {
            let Form::BranchConditional { condition } = body.terminator(block).form() else { continue };
            for header in loops_behind(body, condition) {
                all.entry(header).or_default().push((block, condition));
            }
        }
        Self(all)
    }

    fn of(&self, of_loop: &Loop) -> impl Iterator<Item = (Block, Value)> {
        self.0.get(&of_loop.header).into_iter().flatten().copied().filter(|&(block, _)| of_loop.contains(block))
    }
}

/// The headers whose phis a condition is computed from by arithmetic.
fn loops_behind(body: Body<'_>, condition: Value) -> Vec<Block> {
    let (mut headers, mut sources, mut next) = (Vec::new(), vec![body.resolve(condition)], 0);
    // Each side of a comparison is followed that far.
    while let Some(inst) = sources.get(next).filter(|_| next < 2 * Cap::EXPRESSION.most).map(|&it| body.inst(it)) {
        next += 1;
        match (inst.op(), inst.block(), inst.args()) {
            (Op::Phi, Some(home), _) if body.is_loop_header(home) => {
                headers.extend(Some(home).filter(|home| !headers.contains(home)));
            }
            (Op::Phi | Op::CopyObject | Op::Bitcast, _, &[source]) => sources.push(body.resolve(source)),
            (op, _, args) if matches!(op.class(), Class::Arithmetic | Class::Bit | Class::RelationalAndLogical) => {
                for arg in args.iter().map(|&arg| body.resolve(arg)).filter(|arg| arg.is_local()) {
                    sources.extend(Some(arg).filter(|arg| !sources.contains(arg)));
                }
            }
            _ => {}
        }
    }
    headers
}

impl Switchover {
    /// The selections of a loop that has at most `trips` iterations. One that changes its way once is listed for
    /// the iterations before that, and for those after.
    pub fn all(body: Body<'_>, of_loop: &Loop, selections: &CountedSelections, trips: Option<TripCount>) -> Vec<Self> {
        let tests: FxHashSet<Block> = of_loop.exit_tests(body).iter().map(|test| test.block).collect();
        let mut found = Vec::new();
        let exit = of_loop.only_exit(body).and_then(|test| test.comparison(body, of_loop));
        for (block, condition) in selections.of(of_loop).filter(|(block, _)| !tests.contains(block)) {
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
