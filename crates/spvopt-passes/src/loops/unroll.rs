//! Full unrolling.
//!
//! Whole iterations are copied, the exit test included, and each copy's test is then decided. The loop's own blocks
//! serve as the last copy, in which the test leaves; so whatever that failing test does still happens.
//!
//! ```text
//! loop { a; if (!test) break; b; }    →    a; b;  a; b;  a;
//! ```
//!
//! If the loop has other exits, the copies stand in a loop that never repeats, for those to break from.

use super::shape;
use crate::Options;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spvopt_format::{LoopControl, Op};
use spvopt_ir::analysis::{Effects, Loop, TripCount, effects};
use spvopt_ir::edit::Copies;
use spvopt_ir::{Block, Body, Editor, Function, Header, Query, Value};

/// The most iterations of a loop without a hint that are worth sizing up.
const MAX_UNHINTED_TRIPS: u32 = 16;
/// All the loops of a function together may grow to twice the limit for one, and this many times its size.
const GROWTH_FACTOR: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unrolling {
    Hinted,
    /// Also the innermost loops without a hint that unroll to no more code.
    HintedOrNoLarger,
    /// Only those, whatever their hints ask for.
    NoLarger,
}

/// Unrolls the loops of one function, within one budget.
pub struct Unroller {
    which: Unrolling,
    limit: usize,
    budget: usize,
    copies: Copies,
}

impl Unroller {
    pub fn new(function: &Function, options: &Options, which: Unrolling) -> Self {
        let budget = options.unroll_limit.saturating_mul(2).saturating_add(GROWTH_FACTOR * function.value_count());
        Self { which, limit: options.unroll_limit, budget, copies: Copies::default() }
    }

    /// Unrolls the loops whose trip counts are known now, inner ones first. Returns whether there were any.
    pub fn unroll(&mut self, editor: &mut Editor<'_>) -> bool {
        editor.tidy();
        if !editor.blocks().any(|block| editor.is_loop_header(block)) {
            return false;
        }
        let (order, constructs) = (editor.order().clone(), editor.constructs().clone());
        let mut is_outer = editor.block_map(false);
        let headers: Vec<Block> =
            order.blocks().iter().copied().filter(|&block| editor.is_loop_header(block)).collect();
        headers
            .iter()
            .filter_map(|&header| constructs.around(header).loop_header)
            .for_each(|outer| is_outer[outer] = true);

        let mut chosen = Vec::new();
        for header in headers {
            let Some((of_loop, trips)) = self.examine(editor.body(), header, is_outer[header]) else { continue };
            if shape::prepare(editor, &of_loop, Some((trips.test, trips.stay)), &constructs) {
                chosen.push(header);
            }
        }
        let loops: Vec<Loop> = chosen.iter().filter_map(|&header| Loop::at(editor, header)).collect();
        if loops.is_empty() {
            return false;
        }
        let is_closed = editor.close_loops(&loops);

        let mut has_unrolled = false;
        for (of_loop, _) in loops.into_iter().zip(is_closed).rev().filter(|entry| entry.1) {
            // Its inner loops may have been unrolled since.
            let of_loop = if has_unrolled && is_outer[of_loop.header] || !editor.is_structured() {
                Loop::at(editor, of_loop.header)
            } else {
                Some(of_loop)
            };
            let Some((of_loop, (trips, growth))) =
                of_loop.and_then(|found| self.afford(editor.body(), &found, u32::MAX).map(|plan| (found, plan)))
            else {
                continue;
            };
            self.budget -= growth;
            self.lay_out(editor, &of_loop, trips);
            has_unrolled = true;
        }
        editor.tidy();
        has_unrolled
    }

    fn examine(&self, body: Body<'_>, header: Block, is_outer: bool) -> Option<(Loop, TripCount)> {
        let control = body.header(header)?.loop_control();
        let is_hinted = self.which != Unrolling::NoLarger
            && control.contains(LoopControl::Unroll)
            && !control.contains(LoopControl::PartialCount);
        let may_shrink = self.which != Unrolling::Hinted && !is_outer && LoopControl::Unroll.contains(control);
        // Every trip count begins with a counter that starts as a constant.
        let has_counter = body.phis(header).any(|phi| phi.args().iter().any(|&input| body.scalar(input).is_some()));
        if control.contains(LoopControl::DontUnroll) || !(is_hinted || may_shrink && has_counter) {
            return None;
        }
        let of_loop = Loop::at(&body, header)?;
        let (trips, _) = self.afford(body, &of_loop, if is_hinted { u32::MAX } else { MAX_UNHINTED_TRIPS })?;
        (is_hinted || unrolled_size(body, &of_loop, trips) <= of_loop.size(body)).then_some((of_loop, trips))
    }

    /// The trip count and the instructions that unrolling adds, if both are within the limits.
    fn afford(&self, body: Body<'_>, of_loop: &Loop, most_trips: u32) -> Option<(TripCount, usize)> {
        let size = of_loop.size(body);
        let affordable = (self.limit.min(self.budget) / size).try_into().unwrap_or(u32::MAX);
        let trips = of_loop.trip_count(body, most_trips.min(affordable))?;
        Some((trips, size * trips.stays as usize))
    }

    fn lay_out(&mut self, editor: &mut Editor<'_>, of_loop: &Loop, trips: TripCount) {
        let Loop { header, merge, latch, .. } = *of_loop;
        let has_one_exit =
            editor.predecessors(merge) == [trips.test] && (trips.test == header || editor.header(trips.test).is_none());
        let mut previous = editor.ensure_preheader(of_loop);
        editor.set_header(header, None);
        if !has_one_exit && editor.is_structured() {
            previous = editor.split_edge(previous, header);
            let never = editor.add_block();
            editor.jump(never, previous);
            editor.set_header(previous, Some(Header::of_loop(merge, never, LoopControl::None)));
        }

        let phis = editor.phi_values(header);
        let inputs_from =
            |editor: &Editor<'_>, from| phis.iter().filter_map(|&phi| editor.body().phi_input(phi, from)).collect();
        let (mut values, updates): (SmallVec<[Value; 8]>, SmallVec<[Value; 8]>) =
            (inputs_from(editor, previous), inputs_from(editor, latch));
        for _ in 0..trips.stays {
            let copies = &mut self.copies;
            copies.clear();
            phis.iter().zip(&values).for_each(|(&phi, &value)| copies.map(phi, value));
            editor.clone_blocks(None, &of_loop.blocks, copies);
            editor.redirect_edge(previous, header, copies.block(header));
            editor.jump(copies.block(trips.test), copies.block(trips.stay));
            previous = copies.block(latch);
            editor.redirect_edge(previous, copies.block(header), header);
            values = updates.iter().map(|&update| copies.value(update)).collect();
        }
        phis.iter().zip(values).for_each(|(&phi, value)| editor.set_phi_input(phi, previous, value));
        editor.jump(trips.test, trips.leave);
        if trips.test != latch {
            editor.set_terminator(latch, Op::Unreachable, &[], &[], &[]);
        }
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
            if Effects::GUARDED.contains(effects) && inst.op() != Op::Phi && inst.args().iter().all(is_known) {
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
