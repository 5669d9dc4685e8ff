//! Choosing the loops to unroll, and the order to do it in.

use super::layout::SinglePass;
use super::payoff::Payoffs;
use super::survey::Survey;
use super::{Budget, layout, partial, shape};
use crate::Options;
use crate::refusal::{Planned, Refusal, or_explain, require};
use rustc_hash::FxHashSet;
use spvopt_format::LoopControl;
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

    /// How many copies of the loop it is charged for.
    fn copies(self) -> u64 {
        let (Self::Full(TripCount { stays: count, .. }) | Self::Partial(count, _)) = self;
        count
    }

    fn announce(self, body: Body<'_>, of_loop: &Loop) {
        body.remark(Subject::Loop(of_loop.header), UNROLLED, || match self {
            Self::Full(trips) => {
                format!("in full, into {} iterations", trips.stays + u64::from(trips.test == of_loop.latch))
            }
            Self::Partial(factor, _) => format!("by a factor of {factor}"),
        });
    }
}

/// A prepared, closed loop, as it is before any is unrolled.
struct Chosen {
    of_loop: Loop,
    plan: Plan,
    /// For a loop around others, which each level of a nest would otherwise walk again.
    single_pass: Option<SinglePass>,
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
        let chosen = self.choose(editor);
        let mut function_size = if chosen.is_empty() { 0 } else { editor.body().size() };
        let (mut has_unrolled, first_copy, mut last_waiting) = (false, editor.block_count(), None);
        // The loops that have stayed, with their sizes. They can show that one around them is too large to walk.
        let mut staying: Vec<(Block, usize)> = Vec::new();
        for Chosen { of_loop, plan, single_pass } in chosen.into_iter().rev() {
            if last_waiting.is_some_and(|inner| of_loop.contains(inner)) {
                continue;
            }
            if let Some(single_pass) = single_pass {
                plan.announce(editor.body(), &of_loop);
                single_pass.lay_out(editor, &of_loop, &mut self.copies);
                has_unrolled = true;
                continue;
            }
            let (body, header) = (editor.body(), of_loop.header);
            let inner = std::iter::from_fn(|| staying.pop_if(|&mut (inner, _)| of_loop.contains(inner)));
            let mut size = inner.map(|(_, size)| size).sum::<usize>().max(1);
            let planned = require(plan.copies() <= self.budget.copies_of(size).into(), self.budget.refusal());
            let planned = planned.and_then(|()| {
                // Its inner loops may have been unrolled since.
                let is_outdated = of_loop.has_inner_loop() || has_unrolled && !body.is_structured();
                let of_loop = if is_outdated { Loop::walk(&body, header) } else { Some(of_loop) };
                let (of_loop, survey) = (of_loop.ok_or(Refusal::IRREGULAR_LOOP)?, Survey::new(body));
                size = survey.size(&of_loop);
                self.plan_again(&survey, &of_loop, size, plan).map(|plan| (of_loop, plan))
            });
            let Some((of_loop, plan)) = or_explain(planned, body, Subject::Loop(header), UNROLLED) else {
                staying.push((header, size));
                continue;
            };
            if self.is_worth_a_round(plan.copies(), size, function_size)
                && of_loop.blocks().iter().any(|block| block.index() >= first_copy)
            {
                last_waiting = Some(header);
                continue;
            }
            plan.announce(body, &of_loop);
            self.budget.spend(plan.copies(), size);
            function_size += plan.copies() as usize * size;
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

    /// Prepares and closes the loops that have a plan, and returns them, outer ones first.
    fn choose(&self, editor: &mut Editor<'_>) -> Vec<Chosen> {
        let (nest, start, mut repair) = (LoopNest::new(editor), editor.revision(), shape::Repair::default());
        let mut planned = self.plan_all(editor.body(), &nest);
        planned.reverse();
        let body_starts: Vec<Option<(Block, Block)>> = (planned.iter())
            .map(|(of_loop, plan)| match plan.trips() {
                Some(trips) => Some((trips.test, trips.stay)),
                None => of_loop.only_exit(editor.body()).map(|test| (test.block, test.stay)),
            })
            .collect();
        let mut prepared = Vec::new();
        for ((of_loop, plan), body_start) in planned.into_iter().zip(body_starts) {
            match shape::prepare(editor, &of_loop, body_start, &nest, &mut repair) {
                true => prepared.push((of_loop, plan)),
                false => shape::UNPREPARED.explain(editor.body(), Subject::Loop(of_loop.header), UNROLLED),
            }
        }
        repair.finish(editor);
        if editor.revision() != start {
            prepared.retain_mut(|(of_loop, _)| Loop::found(editor, of_loop.header).map(|new| *of_loop = new).is_some());
        }
        if prepared.is_empty() {
            return Vec::new();
        }

        let is_closed = editor.close_loops(&prepared.iter().map(|(of_loop, _)| of_loop).collect::<Vec<_>>());
        let (body, survey) = (editor.body(), Survey::new(editor.body()));
        let finish = |((of_loop, plan), is_closed): ((Loop, Plan), bool)| {
            or_explain(require(is_closed, shape::UNCLOSED), body, Subject::Loop(of_loop.header), UNROLLED)?;
            let again = (plan.copies() <= 1 && of_loop.has_inner_loop())
                .then(|| self.plan_again(&survey, &of_loop, survey.size(&of_loop), plan));
            let single_pass = match again {
                Some(Ok(Plan::Full(trips))) => SinglePass::of(body, &of_loop, trips),
                _ => None,
            };
            Some(Chosen { of_loop, plan, single_pass })
        };
        prepared.into_iter().zip(is_closed).filter_map(finish).collect()
    }

    /// The loops that have a plan, inner ones first.
    fn plan_all(&self, body: Body<'_>, nest: &LoopNest) -> Vec<(Loop, Plan)> {
        let (survey, mut payoffs) = (Survey::new(body), Payoffs::new(body, nest));
        let (mut plans, mut around_staying) = (Vec::new(), FxHashSet::default());
        for &header in nest.headers().iter().rev() {
            let keeps_a_loop = around_staying.contains(&header);
            let planned = self.examine(&survey, nest, header, &mut payoffs).and_then(|(of_loop, plan)| {
                self.check_payoff(&survey, &of_loop, plan, keeps_a_loop, &mut payoffs).map(|()| (of_loop, plan))
            });
            let planned = or_explain(planned, body, Subject::Loop(header), UNROLLED);
            let is_going = matches!(planned, Some((_, Plan::Full(_))));
            if is_going {
                payoffs.note_going(header);
            }
            if keeps_a_loop || !is_going {
                around_staying.extend(nest.parent(header));
            }
            plans.extend(planned);
        }
        plans
    }

    /// The pipelines obey a hint outright where a plain count becomes straight code, or nothing is copied. Other copies
    /// keep loops or jumps of their own, or are the steps of a reduction, and must earn their size. The hint stays for
    /// the driver.
    fn check_payoff(
        &self,
        survey: &Survey<'_>,
        of_loop: &Loop,
        plan: Plan,
        keeps_a_loop: bool,
        payoffs: &mut Payoffs<'_>,
    ) -> Planned<()> {
        let (Unrolling::HintedOrNoLarger, Plan::Full(trips)) = (self.which, plan) else { return Ok(()) };
        let body = survey.body;
        let has_continues =
            of_loop.continue_target != of_loop.header && body.predecessors(of_loop.continue_target).len() > 1;
        if !keeps_a_loop && !has_continues && of_loop.closed_trip_count(body).is_some()
            || SinglePass::of(body, of_loop, trips).is_some() && of_loop.has_inner_loop()
        {
            return Ok(());
        }
        let payoff = payoffs.of(of_loop, trips);
        if payoff.has_gain() {
            return Ok(());
        }
        let (size, unrolled) = (survey.size(of_loop), payoff.unrolled_size());
        require(unrolled <= size + NEGLIGIBLE_GROWTH, Refusal::Unprofitable { from: size, to: unrolled })
    }

    /// Whether a loop whose inner loops have just been unrolled should wait until they are simplified. Most of their
    /// code folds away, and another round on the whole function may cost less than copying that.
    fn is_worth_a_round(&self, count: u64, size: usize, function_size: usize) -> bool {
        self.which == Unrolling::HintedOrNoLarger
            && count >= MIN_TRIPS_TO_WAIT
            && 2 * (count as usize - 1) * size > function_size
    }

    fn examine(
        &self,
        survey: &Survey<'_>,
        nest: &LoopNest,
        header: Block,
        payoffs: &mut Payoffs<'_>,
    ) -> Planned<(Loop, Plan)> {
        let body = survey.body;
        let control = body.header(header).map_or(LoopControl::None, Header::loop_control);
        require(!control.contains(LoopControl::DontUnroll), "it is marked DontUnroll")?;
        if self.which != Unrolling::NoLarger && control.intersects(LoopControl::Unroll | LoopControl::PartialCount) {
            let of_loop = nest.at(&body, header).ok_or(Refusal::IRREGULAR_LOOP)?;
            return self.plan(survey, &of_loop, survey.size(&of_loop), None).map(|plan| (of_loop, plan));
        }
        require(matches!(self.which, Unrolling::HintedOrNoLarger | Unrolling::NoLarger), "it is not marked Unroll")?;
        require(
            !nest.has_inner_loop(header),
            "it has loops of its own, and only an innermost loop is unrolled to save space",
        )?;
        require(LoopControl::Unroll.contains(control), "it has a loop control that its copies could not keep")?;
        // Every exact count begins with a counter that starts as a constant.
        let has_counter = body.phis(header).any(|phi| phi.args().iter().any(|&input| body.scalar(input).is_some()));
        require(has_counter, Refusal::UnknownCount(header))?;
        let of_loop = nest.at(&body, header).ok_or(Refusal::IRREGULAR_LOOP)?;
        let size = survey.size(&of_loop);
        let (affordable, most) = (self.budget.copies_of(size), UNHINTED_TRIPS.most as u32);
        let trips = of_loop.trip_count(body, affordable.min(most)).map_err(|why| match why {
            Uncounted::Unknown => Refusal::UnknownCount(header),
            Uncounted::PastLimit if affordable < most => self.budget.refusal(),
            Uncounted::PastLimit => {
                Refusal::Capped(UNHINTED_TRIPS, (self.which != Unrolling::NoLarger).then_some("mark it Unroll"))
            }
        })?;
        let unrolled = payoffs.of(&of_loop, trips).unrolled_size();
        require(unrolled <= size, Refusal::Larger { from: size, to: unrolled })?;
        Ok((of_loop, Plan::Full(trips)))
    }

    /// The plan for a loop that has been edited since it had another.
    fn plan_again(&self, survey: &Survey<'_>, of_loop: &Loop, size: usize, earlier: Plan) -> Planned<Plan> {
        let counted = earlier.trips().filter(|&trips| layout::is_tested_on_top(survey.body, of_loop, trips));
        self.plan(survey, of_loop, size, counted)
    }

    /// How to unroll a loop within the limits. It may have been `counted` already.
    fn plan(&self, survey: &Survey<'_>, of_loop: &Loop, size: usize, counted: Option<TripCount>) -> Planned<Plan> {
        let (body, affordable) = (survey.body, self.budget.copies_of(size));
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
            self.check_exits(survey, of_loop, size, trips)?;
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
    fn check_exits(&self, survey: &Survey<'_>, of_loop: &Loop, size: usize, trips: TripCount) -> Planned<()> {
        let is_short = trips.stays <= UNCERTAIN_TRIPS.most as u64;
        // A maximum beyond that is only the range of the counter's type.
        if self.which == Unrolling::Hinted && trips.stays <= MAX_COUNTED_TRIPS.into() {
            return require(trips.is_exact || is_short, UNCERTAIN_TRIPS);
        }
        require(trips.is_exact || trips.stays == 0, Refusal::UnknownCount(of_loop.header))?;
        let is_left_to_driver = self.which == Unrolling::HintedOrNoLarger
            && !is_short
            && trips.stays.saturating_mul(size as u64) > SIZE_WITH_EXITS.most as u64
            && (survey.body.predecessors(of_loop.merge).len() > 1 || survey.may_end_function(of_loop));
        require(!is_left_to_driver, Refusal::Capped(SIZE_WITH_EXITS, Some("--loop-unroll would unroll it")))
    }
}
