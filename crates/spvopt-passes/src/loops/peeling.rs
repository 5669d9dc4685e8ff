//! Peeling the first or the last iterations off a loop, where a branch then always goes one way in the rest.
//!
//! ```text
//! for (i = 0; i < n; i++) { if (i == 0) a; b; }    →    if (0 < n) { a; b;  for (i = 1; i < n; i++) b; }
//! for (i = 0; i < 9; i++) { a; if (i == 8) b; }    →    for (i = 0; i != 8; i++) a;  a; b;
//! ```

use super::lookahead::{Lookahead, run_ahead};
use super::phases::{CountedSelections, Phase, Switchover};
use super::survey::Survey;
use super::{Budget, ROUNDS, layout, shape};
use crate::Options;
use crate::refusal::{Planned, Refusal, or_explain, require};
use spvopt_format::LoopControl;
use spvopt_ir::analysis::{Loop, LoopNest, TripCount};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Cap, Editor, Header, MAX_NESTING, Subject};

const PEELED: &str = "peeled";

/// The iterations to peel, and the branches that this decides.
struct Plan {
    end: End,
    count: u64,
    branches: Vec<Switchover>,
}

#[derive(Clone, Copy)]
enum End {
    Front,
    /// Of a loop with this exact count.
    Back(TripCount),
    /// Of a loop whose count is fixed when it starts.
    BackAtRunTime,
}

pub fn peel_loops(editor: &mut Editor<'_>, options: &Options) {
    if !editor.is_structured() {
        return;
    }
    let (mut budget, mut copies) = (Budget::new(editor, options), Copies::default());
    // What each loop of the input may still grow by.
    let mut allowance = editor.block_map(0);
    editor.blocks().for_each(|block| allowance[block] = options.peeling_threshold);
    let mut round = 0;
    while ROUNDS.allows_round(&mut round, editor) {
        let nest = LoopNest::new(editor);
        let body = editor.body();
        let (survey, selections) = (Survey::new(body), CountedSelections::among(body, nest.sequence()));
        let chosen = nest.plan_disjoint(|header| {
            let planned = nest.at(&body, header).ok_or(Refusal::IRREGULAR_LOOP).and_then(|of_loop| {
                require(nest.deepest(header) + 2 < MAX_NESTING, Refusal::TOO_DEEP)?;
                let size = survey.size(&of_loop);
                let (affordable, allowed) = (u64::from(budget.copies_of(size)), (allowance[header] / size) as u64);
                let threshold = Cap::new(allowance[header], "more instructions in this loop's peeled iterations");
                let past_most = match affordable < allowed {
                    true => budget.refusal(),
                    false => Refusal::Capped(threshold, Some("see --loop-peeling-threshold")),
                };
                Plan::new(&survey, &of_loop, &selections, affordable.min(allowed), past_most)
                    .map(|plan| (of_loop, size, plan))
            });
            let (of_loop, size, Plan { end, count, .. }) = or_explain(planned, body, Subject::Loop(header), PEELED)?;
            budget.spend(count, size);
            // Once its back is peeled, a loop's own blocks run only the last iterations.
            allowance[header] = if matches!(end, End::Front) { allowance[header] - count as usize * size } else { 0 };
            Some((of_loop, count))
        });
        budget.book(editor);
        let mut repair = shape::Repair::default();
        let prepare = |(of_loop, count): (Loop, u64)| {
            let body_start = of_loop.only_exit(editor.body()).map(|test| (test.block, test.stay));
            let is_prepared = shape::prepare(editor, &of_loop, body_start, &nest, &mut repair);
            or_explain(require(is_prepared, shape::UNPREPARED), editor.body(), Subject::Loop(of_loop.header), PEELED)?;
            Some((of_loop.header, count))
        };
        let (headers, counts): (Vec<Block>, Vec<u64>) = chosen.into_iter().filter_map(prepare).unzip();
        repair.finish(editor);
        if headers.is_empty() {
            return;
        }
        for ((of_loop, header), count) in shape::close(editor, &headers).into_iter().zip(headers).zip(counts) {
            let (body, subject) = (editor.body(), Subject::Loop(header));
            let planned = of_loop.ok_or(shape::UNCLOSED).and_then(|of_loop| {
                let selections = CountedSelections::among(body, of_loop.blocks());
                Plan::new(&Survey::new(body), &of_loop, &selections, count, shape::UNPREPARED)
                    .map(|plan| (of_loop, plan))
            });
            let Some((of_loop, plan)) = or_explain(planned, body, subject, PEELED) else { continue };
            let end = if matches!(plan.end, End::Front) { "first" } else { "last" };
            body.remark(subject, PEELED, || format!("its {end} {} iterations", plan.count));
            plan.apply(editor, &of_loop, &mut copies);
        }
        editor.dissolve_wrappers_adding_no_switch();
    }
}

impl Plan {
    /// A plan that peels at most `most` iterations.
    fn new(
        survey: &Survey<'_>,
        of_loop: &Loop,
        selections: &CountedSelections,
        most: u64,
        past_most: Refusal,
    ) -> Planned<Self> {
        let body = survey.body;
        let control = body.header(of_loop.header).map_or(LoopControl::None, Header::loop_control);
        let is_plain = (LoopControl::Unroll | LoopControl::DontUnroll).contains(control);
        require(is_plain, "it has a loop control that would no longer be true")?;
        require(!body.predecessors(of_loop.continue_target).is_empty(), "it never repeats")?;
        let trips = of_loop.closed_trip_count(body);
        let found = Switchover::all(body, of_loop, selections, trips);
        let mut refusal = Refusal::Because("no branch is decided by its first or last iterations");
        let mut at = |end: End, needs: &dyn Fn(&Phase) -> Option<u64>| {
            if found.iter().any(|branch| needs(&branch.phase).is_some_and(|count| count > most)) {
                refusal = past_most;
            }
            let is_affordable = |branch: &&Switchover| needs(&branch.phase).is_some_and(|count| count <= most);
            let branches: Vec<Switchover> = found.iter().filter(is_affordable).cloned().collect();
            Some(Self { end, count: branches.iter().filter_map(|branch| needs(&branch.phase)).max()?, branches })
        };

        let front = at(End::Front, &|phase| match phase {
            Phase::During(iterations) => {
                Some(iterations.end).filter(|&end| trips.is_none_or(|trips| end < trips.stays))
            }
            Phase::Last(_) => None,
        });
        let ahead = if found.is_empty() { None } else { Lookahead::new(survey, of_loop) };
        let only_test = ahead.as_ref().filter(|it| it.comparison.start.terms.is_empty()).map(|it| it.test.block);
        let back = trips.filter(|trips| trips.is_exact && Some(trips.test) == only_test).and_then(|trips| {
            at(End::Back(trips), &|phase| match phase {
                Phase::During(iterations) => {
                    Some(trips.stays.checked_sub(iterations.start)? + 1).filter(|_| iterations.start > 0)
                }
                Phase::Last(_) => None,
            })
        });
        let at_run_time = at(End::BackAtRunTime, &|phase| match *phase {
            Phase::Last(count) => ahead.as_ref()?.staying(count + 1).map(|_| count),
            Phase::During(_) => None,
        });
        [front, back.or(at_run_time)].into_iter().flatten().min_by_key(|plan| plan.count).ok_or(refusal)
    }

    fn apply(&self, editor: &mut Editor<'_>, of_loop: &Loop, copies: &mut Copies) {
        let control = editor.header(of_loop.header).map_or(LoopControl::None, Header::loop_control);
        let lookahead =
            |editor: &Editor<'_>, times| Lookahead::new(&Survey::new(editor.body()), of_loop)?.staying(times);
        match self.end {
            End::Front => self.peel_front(editor, of_loop, copies),
            End::Back(trips) => {
                let (stays, first) = (self.count - 1, trips.stays - (self.count - 1));
                let Some(ahead) = lookahead(editor, 1) else { return };
                let guard = |editor: &mut Editor<'_>, block| ahead.emit_before(editor, block, first);
                run_ahead(editor, of_loop, 1, control, copies, guard, |editor, copies| {
                    editor.jump(copies.block(trips.test), copies.block(trips.stay));
                    self.decide(editor, None, copies);
                });
                layout::lay_out(editor, of_loop, TripCount { stays, ..trips }, copies, |editor, number, copies| {
                    self.decide(editor, Some(first + number), copies);
                });
                copies.clear();
                self.decide(editor, Some(trips.stays), copies);
            }
            End::BackAtRunTime => {
                let Some(ahead) = lookahead(editor, self.count + 1) else { return };
                let guard = |editor: &mut Editor<'_>, block| ahead.emit(editor, block);
                run_ahead(editor, of_loop, 1, control, copies, guard, |editor, copies| {
                    editor.jump(copies.block(ahead.test.block), copies.block(ahead.test.stay));
                    self.decide(editor, None, copies);
                });
            }
        }
    }

    fn peel_front(&self, editor: &mut Editor<'_>, of_loop: &Loop, copies: &mut Copies) {
        let Loop { header, merge, .. } = *of_loop;
        let trips = of_loop.closed_trip_count(editor.body()).filter(|trips| trips.is_exact);
        let exits = editor.predecessors(merge).to_vec();
        let preheader = editor.ensure_preheader(of_loop);
        let entry = editor.split_edge(preheader, header);
        let last = editor.copy_iterations(of_loop, entry, self.count, copies, |editor, number, copies| {
            trips.inspect(|trips| editor.jump(copies.block(trips.test), copies.block(trips.stay)));
            self.decide(editor, Some(number), copies);
        });
        editor.split_edge(last, header);
        // The copies break to the old merge block, and the loop gets a new one.
        editor.split_merge(header, &exits);
        editor.add_breakable(preheader, entry, merge);
        copies.clear();
        self.decide(editor, None, copies);
    }

    /// Decides the branches in the copy of one peeled iteration, or else in the loop that remains.
    fn decide(&self, editor: &mut Editor<'_>, iteration: Option<u64>, copies: &Copies) {
        for branch in &self.branches {
            let block = copies.block(branch.block);
            editor.jump(block, editor.body().target_for(block, branch.outcome(iteration).into()));
        }
    }
}
