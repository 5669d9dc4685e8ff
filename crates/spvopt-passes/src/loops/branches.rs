//! Finding the branches that can be decided before a loop.
//!
//! A branch that can be decided before a loop can be decided before those inside it too. So each is filed under the
//! outermost such loop, and is on offer from when that loop is asked about.

use super::invariance::{EntryTest, Invariance};
use super::survey::{Certainty, Survey};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_ir::analysis::{Loop, LoopNest, Move, is_uniform, may_move};
use spvopt_ir::{Block, Body, Query, Value};
use std::collections::BTreeSet;

/// Which of a loop's branches are wanted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lanes {
    MayPart,
    /// The condition is the same for all invocations.
    StayTogether,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    lanes: Lanes,
    ways: usize,
    position: usize,
}

pub struct InvariantBranches<'a> {
    body: Body<'a>,
    invariance: &'a Invariance<'a>,
    entry_tests: FxHashMap<Block, (EntryTest, Certainty)>,
    filed: FxHashMap<Block, Vec<Offer>>,
    open: BTreeSet<Offer>,
}

impl<'a> InvariantBranches<'a> {
    /// Branches with more than `most_ways` count as having that many.
    pub fn new(survey: &Survey<'a>, nest: &LoopNest, invariance: &'a Invariance<'a>, most_ways: usize) -> Self {
        let body = survey.body;
        let entry_test = |&header| Some((header, invariance.entry_test(survey, invariance.of_loop(header)?)?));
        let entry_tests = nest.headers().iter().filter_map(entry_test).collect();
        let is_tied =
            |header: &Block| invariance.of_loop(*header).is_some_and(|it| survey.against_parting_lanes(it).is_some());
        let tied: FxHashSet<Block> = nest.headers().iter().copied().filter(is_tied).collect();
        let mut all = Self { body, invariance, entry_tests, filed: FxHashMap::default(), open: BTreeSet::new() };
        for (position, block, _) in nest.looped_blocks() {
            let Some(condition) = open_condition(body, block) else { continue };
            let is_invariant = |header| invariance.is_invariant(condition, header);
            let Some(outermost) = nest.outermost_where(block, |header| {
                is_invariant(header) && (all.is_safe(block, header) || all.guard(block, header).is_some())
            }) else {
                continue;
            };
            let together = (tied.contains(&outermost) && is_uniform(body, condition))
                .then(|| nest.outermost_where(block, |header| is_invariant(header) && all.is_safe(block, header)));
            let ways = ways(body, block).min(most_ways);
            for (lanes, header) in [(Lanes::MayPart, Some(outermost)), (Lanes::StayTogether, together.flatten())] {
                header.inspect(|&header| all.filed.entry(header).or_default().push(Offer { lanes, ways, position }));
            }
        }
        all
    }

    /// Must be called for a loop, and for those around it, before it is asked about.
    pub fn enter(&mut self, header: Block) {
        self.open.extend(self.filed.remove(&header).unwrap_or_default());
    }

    /// The first of a loop's branches that has one of these numbers of ways, and that number.
    pub fn first(&self, of_loop: &Loop, lanes: Lanes, ways: impl Iterator<Item = usize>) -> Option<(Block, usize)> {
        let span = of_loop.span();
        let first_with = |ways| {
            let at = |position| Offer { lanes, ways, position };
            self.open.range(at(span.start)..at(span.end)).next()
        };
        let first = ways.filter_map(first_with).min_by_key(|offer| offer.position)?;
        Some((of_loop.sequence()[first.position], first.ways))
    }

    /// Whether a branch may be decided before a loop as it stands. It may never be reached, and its condition be poison.
    pub fn is_safe(&self, branch: Block, header: Block) -> bool {
        let terminator = self.body.terminator(branch);
        self.invariance.is_certain(terminator.value(), header)
            || terminator.args().iter().all(|&condition| may_move(self.body, condition, Move::BRANCH_ON).is_ok())
    }

    /// A loop's entry test, if that alone can keep the first iteration from reaching a branch.
    pub fn guard(&self, branch: Block, header: Block) -> Option<EntryTest> {
        let ((test, past_test), of_loop) = (self.entry_tests.get(&header)?, self.invariance.of_loop(header)?);
        self.invariance.is_certain_given(self.body.terminator(branch).value(), of_loop, past_test).then_some(*test)
    }
}

/// The condition of a block that chooses among ways forward.
fn open_condition(body: Body<'_>, block: Block) -> Option<Value> {
    let (&[condition], targets) = (body.terminator(block).args(), body.successors(block)) else { return None };
    let is_choice = targets.windows(2).any(|pair| pair[0] != pair[1])
        && targets.iter().all(|&target| body.order().is_forward(block, target));
    (is_choice && !body.is_constant(condition)).then_some(condition)
}

/// How many different targets a block has.
fn ways(body: Body<'_>, branch: Block) -> usize {
    body.successors(branch).iter().collect::<FxHashSet<_>>().len()
}
