//! Showing that two loops run equally often, because their tests compute the same thing in every iteration.
//!
//! Two header phis are assumed to be equal while their starts and updates are compared, which proves it by induction.

use spvopt_format::Op;
use spvopt_ir::analysis::{ExitTest, Loop, Move, may_move};
use spvopt_ir::{Body, Cap, Query, Value};

/// If the tests always agree, the pairs of header phis that they depend on, which are then equal too.
pub fn twin_counters(body: Body<'_>, loops: [&Loop; 2], tests: [ExitTest; 2]) -> Option<Vec<(Value, Value)>> {
    let (mut seen, mut twins) = (Vec::new(), Vec::new());
    let mut pending = vec![(tests[0].condition, tests[1].condition)];
    while let Some((first, second)) = pending.pop() {
        let (first, second) = (body.inst(first), body.inst(second));
        let pair = (first.value(), second.value());
        let is_same_constant =
            first.ty() == second.ty() && body.scalar(pair.0).is_some_and(|bits| body.scalar(pair.1) == Some(bits));
        if pair.0 == pair.1 || is_same_constant || seen.contains(&pair) {
            continue;
        }
        seen.push(pair);
        let is_alike = (first.op(), first.ty(), first.literals()) == (second.op(), second.ty(), second.literals())
            && first.notes().decorations == second.notes().decorations;
        if !is_alike || !Cap::EXPRESSION.admits(seen.len(), &body) {
            return None;
        }
        if first.op() == Op::Phi && [first.block(), second.block()] == loops.map(|of_loop| Some(of_loop.header)) {
            pending.push((loops[0].initial_value(body, pair.0)?, loops[1].initial_value(body, pair.1)?));
            pending.push((body.phi_input(pair.0, loops[0].latch)?, body.phi_input(pair.1, loops[1].latch)?));
            twins.push(pair);
        } else if first.args().len() == second.args().len() && may_move(body, pair.0, Move::HOIST).is_ok() {
            pending.extend(first.args().iter().copied().zip(second.args().iter().copied()));
        } else {
            return None;
        }
    }
    (tests[0].stays_on == tests[1].stays_on).then_some(twins)
}
