//! Choosing the loops to unroll, and the order to do it in.

use super::{Budget, layout, partial, shape};
use crate::Options;
use rustc_hash::FxHashSet;
use spvopt_format::{LoopControl, Op};
use spvopt_ir::analysis::{Effects, Loop, LoopNest, TripCount, effects};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Body, Editor, Query, Subject, Value};

const UNROLLED: &str = "unrolled";
/// The most iterations of a loop without a hint that are worth sizing up.
const MAX_UNHINTED_TRIPS: u32 = 16;
/// The most iterations of a loop whose count is only a maximum. Each copy keeps its test.
const MAX_UNCERTAIN_TRIPS: u32 = 32;
/// The most instructions that the pipelines unroll a longer loop to if it may leave early, as if its count were a maximum.
const MAX_SIZE_WITH_EXITS: u64 = 4096;
/// The fewest copies of unrolled inner loops for which those are simplified first.
const MIN_TRIPS_TO_WAIT: u64 = 4;
/// How long the tests of a loop are run to find its residue.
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
        for ((of_loop, counted), _) in chosen.into_iter().zip(counts).zip(is_closed).rev().filter(|entry| entry.1) {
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
            let Some(plan) = self
                .plan(body, &of_loop, size, counted)
                .or_else(|| body.refuse(subject, UNROLLED, || self.obstacle(body, of_loop.header)))
            else {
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
        for &header in nest.headers() {
            let Some((of_loop, plan)) = self.examine(editor.body(), header, nest.has_inner_loop(header)) else {
                editor.body().refuse::<()>(Subject::Loop(header), UNROLLED, || self.obstacle(editor.body(), header));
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
                // This stands unless something later is said.
                editor.body().refuse::<()>(Subject::Loop(header), UNROLLED, || {
                    "a value that is used after it cannot pass through a phi".into()
                });
            } else {
                editor.body().refuse::<()>(Subject::Loop(header), UNROLLED, || {
                    "its exits cannot be restructured within the rules".into()
                });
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

    /// Whether a loop whose inner loops have just been unrolled should wait until they are simplified. Most of their
    /// code folds away, and another round on the whole function may cost less than copying that.
    fn is_worth_a_round(&self, count: u64, size: usize, function_size: usize) -> bool {
        self.which == Unrolling::HintedOrNoLarger
            && count >= MIN_TRIPS_TO_WAIT
            && 2 * (count as usize - 1) * size > function_size
    }

    fn examine(&self, body: Body<'_>, header: Block, is_outer: bool) -> Option<(Loop, Plan)> {
        let control = body.header(header)?.loop_control();
        let is_hinted =
            self.which != Unrolling::NoLarger && control.intersects(LoopControl::Unroll | LoopControl::PartialCount);
        let may_shrink = matches!(self.which, Unrolling::HintedOrNoLarger | Unrolling::NoLarger)
            && !is_outer
            && LoopControl::Unroll.contains(control);
        // Every exact count begins with a counter that starts as a constant.
        let has_counter = body.phis(header).any(|phi| phi.args().iter().any(|&input| body.scalar(input).is_some()));
        if control.contains(LoopControl::DontUnroll) || !(is_hinted || may_shrink && has_counter) {
            return None;
        }
        let of_loop = Loop::at(&body, header)?;
        let size = of_loop.size(body);
        if is_hinted {
            return self.plan(body, &of_loop, size, None).map(|plan| (of_loop, plan));
        }
        let affordable = self.budget.copies_of(size);
        let trips = of_loop.trip_count(body, affordable.min(MAX_UNHINTED_TRIPS))?;
        (unrolled_size(body, &of_loop, trips) <= size).then_some((of_loop, Plan::Full(trips)))
    }

    /// Why a loop has no plan.
    fn obstacle(&self, body: Body<'_>, header: Block) -> String {
        let control = body.header(header).map_or(LoopControl::None, spvopt_ir::Header::loop_control);
        let is_hinted = control.intersects(LoopControl::Unroll | LoopControl::PartialCount);
        let Some(of_loop) = Loop::at(&body, header) else { return "it has several entries or back edges".into() };
        let trips = of_loop.trip_count(body, MAX_COUNTED_TRIPS).or_else(|| of_loop.closed_trip_count(body));
        match (self.which, trips) {
            _ if control.contains(LoopControl::DontUnroll) => "it is marked DontUnroll".into(),
            (Unrolling::Hinted | Unrolling::HintedBy(_), _) if !is_hinted => "it is not marked Unroll".into(),
            (Unrolling::HintedBy(1), _) => "the factor is 1".into(),
            (Unrolling::HintedBy(_), _) => "its copies would pass --unroll-limit".into(),
            (_, None | Some(TripCount { is_exact: false, .. })) => super::reasons::unknown_count(body, &of_loop),
            (Unrolling::NoLarger, _) => "that would make the code larger".into(),
            _ if !is_hinted => "it is not marked Unroll, and that would make the code larger".into(),
            (_, Some(trips)) if self.leaves_to_driver(body, &of_loop, trips) => {
                format!("each of its {} iterations may leave it; --loop-unroll would unroll it", trips.stays)
            }
            (_, Some(trips)) => {
                format!("{} iterations of {} instructions would pass --unroll-limit", trips.stays, of_loop.size(body))
            }
        }
    }

    /// How to unroll a loop within the limits. It may have been `counted` already.
    fn plan(&self, body: Body<'_>, of_loop: &Loop, size: usize, counted: Option<TripCount>) -> Option<Plan> {
        let affordable = self.budget.copies_of(size);
        let requested = if let Unrolling::HintedBy(factor) = self.which { Some(factor) } else { None };
        let factor = partial::hinted_factor(&body, body.header(of_loop.header)?).or(requested);
        if factor.is_some_and(|factor| factor < 2) {
            return None;
        }
        let most_run = if factor.is_some() { MAX_COUNTED_TRIPS } else { affordable };
        let trips = counted.or_else(|| of_loop.trip_count(body, most_run)).or_else(|| of_loop.closed_trip_count(body));
        // With every test kept, the code grows and little folds, so the pipelines leave such loops to the driver.
        let most_uncertain = if self.which == Unrolling::Hinted { MAX_UNCERTAIN_TRIPS } else { 0 };
        let most = |trips: &TripCount| factor.unwrap_or(if trips.is_exact { u32::MAX } else { most_uncertain });
        if let Some(trips) = trips.filter(|trips| trips.stays <= most(trips).min(affordable).into())
            && (factor.is_some() || !self.leaves_to_driver(body, of_loop, trips))
        {
            return Some(Plan::Full(trips));
        }
        let repeats = !body.predecessors(of_loop.continue_target).is_empty();
        let factor = factor.filter(|&factor| factor <= affordable && repeats && body.is_structured())?;
        Some(Plan::Partial(factor.into(), trips.filter(|trips| trips.is_exact)))
    }

    /// Whether a pipeline keeps a hinted loop of many iterations, each of which would keep a way out.
    fn leaves_to_driver(&self, body: Body<'_>, of_loop: &Loop, trips: TripCount) -> bool {
        let ends_function =
            |&block: &Block| body.successors(block).is_empty() && body.terminator(block).op() != Op::Unreachable;
        self.which == Unrolling::HintedOrNoLarger
            && trips.stays > MAX_UNCERTAIN_TRIPS.into()
            && trips.stays.saturating_mul(of_loop.size(body) as u64) > MAX_SIZE_WITH_EXITS
            && (body.predecessors(of_loop.merge).len() > 1 || of_loop.blocks.iter().any(ends_function))
    }
}

/// An estimate of the code that a loop unrolls to, once what depends only on its counters has folded.
fn unrolled_size(body: Body<'_>, of_loop: &Loop, trips: TripCount) -> usize {
    let mut constants: FxHashSet<Value> = FxHashSet::default();
    let is_counter = |phi: Value| {
        let is_step = |update: Value| body.inst(update).args().iter().all(|&arg| arg == phi || body.is_constant(arg));
        of_loop.initial_value(body, phi).is_some_and(|start| body.is_constant(start))
            && body.phi_input(phi, of_loop.latch).is_some_and(is_step)
    };
    constants.extend(body.phis(of_loop.header).map(|phi| phi.value()).filter(|&phi| is_counter(phi)));

    let (mut total, mut runs) = (0, trips.stays as usize + 1);
    for &block in &of_loop.blocks {
        let mut size = if block != of_loop.header && body.header(block).is_some() {
            2 * body.successors(block).len() + 3
        } else {
            0
        };
        for inst in body.insts(block).filter(|inst| !(inst.op() == Op::Phi && block == of_loop.header)) {
            let effects = effects(&body, inst.value());
            let is_known = |&arg: &Value| body.is_constant(arg) || constants.contains(&arg);
            if effects.is_pure() && inst.op() != Op::Phi && inst.args().iter().all(is_known) {
                constants.insert(inst.value());
            } else if effects != Effects::DEBUG && !inst.op().is_terminator() {
                size += 1;
            } else if block != trips.test && inst.op() == Op::BranchConditional {
                size += 2;
            }
        }
        total += size * runs;
        if block == trips.test {
            runs -= 1;
        }
    }
    total
}
