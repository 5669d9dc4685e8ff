//! Choosing the loops to unroll, and the order to do it in.

use super::payoff::Payoff;
use super::{Budget, layout, partial, shape};
use crate::Options;
use crate::refusal::{Planned, Refusal, or_explain, require};
use rustc_hash::FxHashSet;
use spvopt_format::{LoopControl, Op};
use spvopt_ir::analysis::{Loop, LoopNest, TripCount, Uncounted};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Body, Cap, Editor, Header, Query, Subject};

const UNROLLED: &str = "unrolled";
/// Sizing a loop up takes running its tests, and a longer one shrinks only if nearly all of it folds away.
const UNHINTED_TRIPS: Cap = Cap::new(16, "iterations of a loop without a hint");
/// Each copy keeps its test, so the code grows and little folds.
const UNCERTAIN_TRIPS: Cap = Cap::new(32, "iterations of a loop whose count is only a maximum");
/// The same goes for a longer loop that may leave early, but one with a short body is still worth it.
const SIZE_WITH_EXITS: Cap = Cap::new(4096, "instructions in copies that each may leave the loop");
/// Each level walks all those inside it. A taller loop has its turn in a later round, if enough of them have gone.
const HINTED_LEVELS: Cap = Cap::new(32, "levels of loops inside a loop that is unrolled");
/// Growth of up to this many instructions is not worth going against a hint for.
const NEGLIGIBLE_GROWTH: usize = 128;
/// With fewer copies of a loop, simplifying its unrolled inner loops first saves less than a round costs.
const MIN_TRIPS_TO_WAIT: u64 = 4;
/// How long the tests of a loop are run to find its residue. A longer one is counted in closed form, or keeps its tests.
const MAX_COUNTED_TRIPS: u32 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    Hinted,
    /// Those of them whose count is exact, and the innermost loops without a hint that unroll to no more code.
    HintedOrNoLarger,
    /// Only the latter, whatever their hints ask for.
    NoLarger,
    /// The hinted loops, by this factor unless they name their own.
    HintedBy(u32),
}

#[derive(Clone, Copy, Debug)]
enum Plan {
    Full(TripCount),
    /// By a factor, with the exact count if there is one.
    Partial(u64, Option<TripCount>),
}

impl Plan {
    fn trips(self) -> Option<TripCount> {
        match self {
            Self::Full(trips) => Some(trips),
            Self::Partial(_, trips) => trips,
        }
    }
}

/// Unrolls the loops whose trip counts are known now, inner ones first. Returns whether there were any.
pub fn unroll_loops(editor: &mut Editor<'_>, options: &Options, which: Unrolling) -> bool {
    editor.tidy();
    editor.blocks().any(|block| editor.is_loop_header(block))
        && Unroller { which, budget: Budget::new(editor, options), copies: Copies::default() }.unroll(editor)
}

struct Unroller {
    which: Unrolling,
    budget: Budget,
    copies: Copies,
}

impl Unroller {
    fn unroll(&mut self, editor: &mut Editor<'_>) -> bool {
        let nest = LoopNest::new(editor);
        let (chosen, counts) = self.choose(editor, &nest);
        let is_closed = if chosen.is_empty() { Vec::new() } else { editor.close_loops(&chosen) };

        let mut function_size = if chosen.is_empty() { 0 } else { editor.body().size() };
        let (mut has_unrolled, first_copy, mut last_waiting) = (false, editor.block_count(), None);
        for ((of_loop, counted), is_closed) in chosen.into_iter().zip(counts).zip(is_closed).rev() {
            if !is_closed {
                shape::UNCLOSED.explain(editor.body(), Subject::Loop(of_loop.header), UNROLLED);
                continue;
            }
            if last_waiting.is_some_and(|inner| of_loop.contains(inner)) {
                continue;
            }
            // Its inner loops may have been unrolled since.
            let is_outdated = has_unrolled && (nest.has_inner_loop(of_loop.header) || !editor.is_structured());
            let Some(of_loop) = (if is_outdated { Loop::at(editor, of_loop.header) } else { Some(of_loop) }) else {
                continue;
            };
            let (body, subject, size) = (editor.body(), Subject::Loop(of_loop.header), of_loop.size(editor.body()));
            let counted = counted.filter(|&trips| layout::is_tested_on_top(body, &of_loop, trips));
            let Some(plan) = or_explain(self.plan(body, &of_loop, size, counted), body, subject, UNROLLED) else {
                continue;
            };
            let (Plan::Full(TripCount { stays: count, .. }) | Plan::Partial(count, _)) = plan;
            if self.is_worth_a_round(count, size, function_size)
                && of_loop.blocks.iter().any(|block| block.index() >= first_copy)
            {
                last_waiting = Some(of_loop.header);
                continue;
            }
            body.remark(subject, UNROLLED, || match plan {
                Plan::Full(trips) => {
                    format!("in full, into {} iterations", trips.stays + u64::from(trips.test == of_loop.latch))
                }
                Plan::Partial(factor, _) => format!("by a factor of {factor}"),
            });
            self.budget.spend(count, size);
            function_size += count as usize * size;
            match plan {
                Plan::Full(trips) => layout::unroll_fully(editor, &of_loop, trips, &mut self.copies),
                Plan::Partial(factor, trips) => partial::unroll_by(editor, &of_loop, factor, trips, &mut self.copies),
            }
            has_unrolled = true;
        }
        self.budget.book(editor);
        editor.tidy();
        has_unrolled
    }

    /// Prepares the loops that have a plan, and returns them, outer ones first, with their counts.
    fn choose(&self, editor: &mut Editor<'_>, nest: &LoopNest) -> (Vec<Loop>, Vec<Option<TripCount>>) {
        let (mut chosen, mut repair, start) = (Vec::new(), shape::Repair::default(), editor.revision());
        for (of_loop, plan) in self.plan_all(editor.body(), nest).into_iter().rev() {
            let (header, subject) = (of_loop.header, Subject::Loop(of_loop.header));
            // Preparing the loops around it may have added to it.
            let Some(of_loop) = (if editor.revision() == start { Some(of_loop) } else { Loop::at(editor, header) })
            else {
                continue;
            };
            let body_start = match plan.trips() {
                Some(trips) => Some((trips.test, trips.stay)),
                None => of_loop.only_exit(editor.body()).map(|test| (test.block, test.stay)),
            };
            let before = editor.revision();
            if shape::prepare(editor, &of_loop, body_start, nest.constructs(), &mut repair) {
                let is_intact = editor.revision() == before && !nest.has_inner_loop(header);
                chosen.push((of_loop, plan.trips(), is_intact));
            } else {
                shape::UNPREPARED.explain(editor.body(), subject, UNROLLED);
            }
        }
        repair.finish(editor);
        let refresh = |(of_loop, trips, is_intact): (Loop, _, bool)| {
            Some((
                if is_intact || editor.revision() == start { of_loop } else { Loop::at(editor, of_loop.header)? },
                trips,
            ))
        };
        chosen.into_iter().filter_map(refresh).unzip()
    }

    /// The loops that have a plan, inner ones first.
    fn plan_all(&self, body: Body<'_>, nest: &LoopNest) -> Vec<(Loop, Plan)> {
        let (mut plans, mut going, mut around_staying) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for &header in nest.headers().iter().rev() {
            let keeps_a_loop = around_staying.contains(&header);
            let planned = self.examine(body, header, nest.height(header)).and_then(|(of_loop, plan)| {
                self.check_payoff(body, &of_loop, plan, keeps_a_loop, &going).map(|()| (of_loop, plan))
            });
            let planned = or_explain(planned, body, Subject::Loop(header), UNROLLED);
            going.extend(matches!(planned, Some((_, Plan::Full(_)))).then_some(header));
            if keeps_a_loop || !going.contains(&header) {
                around_staying.extend(nest.constructs().around(header).loop_header);
            }
            plans.extend(planned);
        }
        plans
    }

    /// The pipelines obey a hint outright where a plain count becomes straight code. Other copies keep loops or jumps
    /// of their own, or are the steps of a reduction, and must earn their size. The hint stays for the driver.
    fn check_payoff(
        &self,
        body: Body<'_>,
        of_loop: &Loop,
        plan: Plan,
        keeps_a_loop: bool,
        going: &FxHashSet<Block>,
    ) -> Planned<()> {
        let (Unrolling::HintedOrNoLarger, Plan::Full(trips)) = (self.which, plan) else { return Ok(()) };
        let has_continues =
            of_loop.continue_target != of_loop.header && body.predecessors(of_loop.continue_target).len() > 1;
        if !keeps_a_loop && !has_continues && of_loop.closed_trip_count(body).is_some() {
            return Ok(());
        }
        let (size, Payoff { unrolled_size, has_gain }) = (of_loop.size(body), Payoff::of(body, of_loop, trips, going));
        require(
            has_gain || unrolled_size <= size + NEGLIGIBLE_GROWTH,
            Refusal::Unprofitable { from: size, to: unrolled_size },
        )
    }

    /// Whether a loop whose inner loops have just been unrolled should wait until they are simplified. Most of their
    /// code folds away, and another round on the whole function may cost less than copying that.
    fn is_worth_a_round(&self, count: u64, size: usize, function_size: usize) -> bool {
        self.which == Unrolling::HintedOrNoLarger
            && count >= MIN_TRIPS_TO_WAIT
            && 2 * (count as usize - 1) * size > function_size
    }

    fn examine(&self, body: Body<'_>, header: Block, height: usize) -> Planned<(Loop, Plan)> {
        let control = body.header(header).map_or(LoopControl::None, Header::loop_control);
        require(!control.contains(LoopControl::DontUnroll), "it is marked DontUnroll")?;
        if self.which != Unrolling::NoLarger && control.intersects(LoopControl::Unroll | LoopControl::PartialCount) {
            require(height <= HINTED_LEVELS.most, HINTED_LEVELS)?;
            let of_loop = Loop::at(&body, header).ok_or(Refusal::IRREGULAR_LOOP)?;
            return self.plan(body, &of_loop, of_loop.size(body), None).map(|plan| (of_loop, plan));
        }
        require(matches!(self.which, Unrolling::HintedOrNoLarger | Unrolling::NoLarger), "it is not marked Unroll")?;
        require(height == 0, "it has loops of its own, and only an innermost loop is unrolled to save space")?;
        require(LoopControl::Unroll.contains(control), "it has a loop control that its copies could not keep")?;
        // Every exact count begins with a counter that starts as a constant.
        let has_counter = body.phis(header).any(|phi| phi.args().iter().any(|&input| body.scalar(input).is_some()));
        require(has_counter, Refusal::UnknownCount(header))?;
        let of_loop = Loop::at(&body, header).ok_or(Refusal::IRREGULAR_LOOP)?;
        let size = of_loop.size(body);
        let (affordable, most) = (self.budget.copies_of(size), UNHINTED_TRIPS.most as u32);
        let trips = of_loop.trip_count(body, affordable.min(most)).map_err(|why| match why {
            Uncounted::Unknown => Refusal::UnknownCount(header),
            Uncounted::PastLimit if affordable < most => self.budget.refusal(),
            Uncounted::PastLimit => {
                Refusal::Capped(UNHINTED_TRIPS, (self.which != Unrolling::NoLarger).then_some("mark it Unroll"))
            }
        })?;
        let unrolled = Payoff::of(body, &of_loop, trips, &FxHashSet::default()).unrolled_size;
        require(unrolled <= size, Refusal::Larger { from: size, to: unrolled })?;
        Ok((of_loop, Plan::Full(trips)))
    }

    /// How to unroll a loop within the limits. It may have been `counted` already.
    fn plan(&self, body: Body<'_>, of_loop: &Loop, size: usize, counted: Option<TripCount>) -> Planned<Plan> {
        let affordable = self.budget.copies_of(size);
        let count = |most_run| {
            let run = counted.map_or_else(|| of_loop.trip_count(body, most_run), Ok);
            run.or_else(|why| of_loop.closed_trip_count(body).ok_or(why))
        };
        let requested = if let Unrolling::HintedBy(factor) = self.which { Some(factor) } else { None };
        let hinted = body.header(of_loop.header).and_then(|header| partial::hinted_factor(&body, header));
        let Some(factor) = hinted.or(requested) else {
            let trips = count(affordable).map_err(|why| match why {
                Uncounted::Unknown => Refusal::UnknownCount(of_loop.header),
                Uncounted::PastLimit => self.budget.refusal(),
            })?;
            self.check_exits(body, of_loop, size, trips)?;
            require(trips.stays <= affordable.into(), self.budget.refusal())?;
            return Ok(Plan::Full(trips));
        };
        require(factor > 1, "its factor is below 2")?;
        let trips = count(MAX_COUNTED_TRIPS).ok();
        if let Some(trips) = trips.filter(|trips| trips.stays <= factor.min(affordable).into()) {
            return Ok(Plan::Full(trips));
        }
        require(factor <= affordable, self.budget.refusal())?;
        require(!body.predecessors(of_loop.continue_target).is_empty(), "it never repeats")?;
        require(body.is_structured(), "a kernel's loops are unrolled only in full")?;
        Ok(Plan::Partial(factor.into(), trips.filter(|trips| trips.is_exact)))
    }

    /// Refuses a loop whose copies would each keep a way out. The pipelines leave more of those to the driver than
    /// `--loop-unroll` does.
    fn check_exits(&self, body: Body<'_>, of_loop: &Loop, size: usize, trips: TripCount) -> Planned<()> {
        let is_short = trips.stays <= UNCERTAIN_TRIPS.most as u64;
        // A maximum beyond that is only the range of the counter's type.
        if self.which == Unrolling::Hinted && trips.stays <= MAX_COUNTED_TRIPS.into() {
            return require(trips.is_exact || is_short, UNCERTAIN_TRIPS);
        }
        require(trips.is_exact || trips.stays == 0, Refusal::UnknownCount(of_loop.header))?;
        let ends_function =
            |&block: &Block| body.successors(block).is_empty() && body.terminator(block).op() != Op::Unreachable;
        let is_left_to_driver = self.which == Unrolling::HintedOrNoLarger
            && !is_short
            && trips.stays.saturating_mul(size as u64) > SIZE_WITH_EXITS.most as u64
            && (body.predecessors(of_loop.merge).len() > 1 || of_loop.blocks.iter().any(ends_function));
        require(!is_left_to_driver, Refusal::Capped(SIZE_WITH_EXITS, Some("--loop-unroll would unroll it")))
    }
}
