//! Peeling the first or the last iterations off a loop, where a branch then always goes one way in the rest.
//!
//! ```text
//! for (i = 0; i < n; i++) { if (i == 0) a; b; }    →    if (0 < n) { a; b;  for (i = 1; i < n; i++) b; }
//! for (i = 0; i < 9; i++) { a; if (i == 8) b; }    →    for (i = 0; i != 8; i++) a;  a; b;
//! ```

use super::lookahead::{Lookahead, run_ahead};
use super::phases::{Phase, Switchover};
use super::{Budget, MAX_ROUNDS, layout, shape};
use crate::Options;
use spvopt_format::LoopControl;
use spvopt_ir::analysis::{Loop, LoopNest, TripCount};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Body, Editor, Header, MAX_NESTING, Subject};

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
    for _ in 0..MAX_ROUNDS {
        let nest = LoopNest::new(editor);
        let chosen = nest.plan_disjoint(|header| {
            let of_loop = Loop::at(editor, header).filter(|_| nest.deepest(header) + 2 < MAX_NESTING)?;
            let size = of_loop.size(editor.body());
            let most = u64::from(budget.copies_of(size)).min((allowance[header] / size) as u64);
            let Plan { end, count, .. } = Plan::new(editor.body(), &of_loop, most).or_else(|| {
                editor.body().refuse(Subject::Loop(header), "peeled", || {
                    format!(
                        "no branch is decided by peeling the {most} iterations that --loop-peeling-threshold allows"
                    )
                })
            })?;
            budget.spend(count, size);
            // Once its back is peeled, a loop's own blocks run only the last iterations.
            allowance[header] = if matches!(end, End::Front) { allowance[header] - count as usize * size } else { 0 };
            Some((of_loop, count))
        });
        budget.book(editor);
        let mut repair = shape::Repair::default();
        let prepare = |(of_loop, count): (Loop, u64)| {
            let body_start = of_loop.only_exit(editor.body()).map(|test| (test.block, test.stay));
            shape::prepare(editor, &of_loop, body_start, nest.constructs(), &mut repair)
                .then_some((of_loop.header, count))
        };
        let (headers, counts): (Vec<Block>, Vec<u64>) = chosen.into_iter().filter_map(prepare).unzip();
        repair.finish(editor);
        if headers.is_empty() {
            return;
        }
        for (of_loop, count) in shape::close(editor, &headers).into_iter().zip(counts) {
            let Some(of_loop) = of_loop else { continue };
            let Some(plan) = Plan::new(editor.body(), &of_loop, count) else { continue };
            let end = if matches!(plan.end, End::Front) { "first" } else { "last" };
            editor
                .body()
                .remark(Subject::Loop(of_loop.header), "peeled", || format!("its {end} {} iterations", plan.count));
            plan.apply(editor, &of_loop, &mut copies);
        }
        editor.dissolve_wrappers();
    }
}

impl Plan {
    /// A plan that peels at most `most` iterations.
    fn new(body: Body<'_>, of_loop: &Loop, most: u64) -> Option<Self> {
        // Any other control says something about the iterations that would no longer be true.
        let control = body.header(of_loop.header)?.loop_control();
        if most == 0
            || !(LoopControl::Unroll | LoopControl::DontUnroll).contains(control)
            || body.predecessors(of_loop.continue_target).is_empty()
        {
            return None;
        }
        let trips = of_loop.closed_trip_count(body);
        let found = Switchover::all(body, of_loop, trips);
        let at = |end: End, needs: &dyn Fn(&Phase) -> Option<u64>| {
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
        let ahead = Lookahead::new(body, of_loop, 1).filter(|ahead| ahead.comparison.start.terms.is_empty());
        let only_test = ahead.map(|ahead| ahead.test.block);
        let back = trips.filter(|trips| trips.is_exact && Some(trips.test) == only_test).and_then(|trips| {
            at(End::Back(trips), &|phase| match phase {
                Phase::During(iterations) => {
                    Some(trips.stays.checked_sub(iterations.start)? + 1).filter(|_| iterations.start > 0)
                }
                Phase::Last(_) => None,
            })
        });
        let at_run_time = at(End::BackAtRunTime, &|phase| match *phase {
            Phase::Last(count) => Lookahead::new(body, of_loop, count + 1).map(|_| count),
            Phase::During(_) => None,
        });
        [front, back.or(at_run_time)].into_iter().flatten().min_by_key(|plan| plan.count)
    }

    fn apply(&self, editor: &mut Editor<'_>, of_loop: &Loop, copies: &mut Copies) {
        let control = editor.header(of_loop.header).map_or(LoopControl::None, Header::loop_control);
        match self.end {
            End::Front => self.peel_front(editor, of_loop, copies),
            End::Back(trips) => {
                let (stays, first) = (self.count - 1, trips.stays - (self.count - 1));
                let Some(ahead) = Lookahead::new(editor.body(), of_loop, 1) else { return };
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
                let Some(ahead) = Lookahead::new(editor.body(), of_loop, self.count + 1) else { return };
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
