//! A cheap guess at whether [constant propagation](super::propagate) can find what a sweep cannot. A wrong answer
//! costs time or an optimization, and nothing else.

use smallvec::SmallVec;
use spvopt_format::{Class, Op};
use spvopt_ir::{Body, Form, Inst, Query, Value, ValueMap};

/// How many instructions are looked through for each loop-carried value, and for each condition. The guess must cost
/// far less than the propagation that it saves.
const MAX_LOOKED_THROUGH: usize = 16;

/// Whether some loop carries a value that starts as a constant and may keep it: nothing else reaches it, or else it
/// decides a branch, which may be all that lets anything else do so.
pub fn may_gain_from_optimism(body: Body<'_>) -> bool {
    let passes_on = |inst: Inst<'_>| matches!(inst.op(), Op::Phi | Op::Select | Op::LogicalAnd | Op::LogicalOr);
    let headers = body.blocks().filter(|&block| body.is_loop_header(block) || !body.is_structured());
    let mut is_carried = ValueMap::default();
    let mut has_carried = false;
    for phi in headers.flat_map(|block| body.function.phis(block)) {
        let Some(&start) = phi.args().iter().find(|&&input| body.scalar(input).is_some()) else { continue };
        if !phi.args().iter().any(|&input| passes_on(body.inst(input))) {
            continue;
        }
        let is_other = |value| value != start && !body.is_undef(value) && !passes_on(body.inst(value));
        if !depends_on(body, phi.value(), passes_on, is_other) {
            return true;
        }
        let is_kept = |value| value == start || value == phi.value();
        if phi.args().iter().any(|&input| input != start && depends_on(body, input, passes_on, is_kept)) {
            (is_carried[phi.value()], has_carried) = (true, true);
        }
    }
    let is_decided_by_carried = |block| {
        let is_test = |inst: Inst<'_>| {
            let compares_with_constant = || inst.args().iter().any(|&operand| body.is_constant(operand));
            passes_on(inst)
                || inst.op() == Op::LogicalNot
                || inst.op().class() == Class::RelationalAndLogical && compares_with_constant()
        };
        let branch = body.terminator(block);
        body.successors(block).len() > 1
            && branch.args().iter().any(|&operand| depends_on(body, operand, is_test, |value| is_carried[value]))
    };
    has_carried && body.blocks().any(is_decided_by_carried)
}

/// Whether a value, or an operand of the nearest instructions that it `looks_through`, `is_sought`.
fn depends_on(
    body: Body<'_>,
    value: Value,
    looks_through: impl Fn(Inst<'_>) -> bool,
    is_sought: impl Fn(Value) -> bool,
) -> bool {
    let (mut seen, mut next) = (SmallVec::<[Value; 2 * MAX_LOOKED_THROUGH]>::from_slice(&[value]), 0);
    while let Some(&value) = seen.get(next).filter(|_| next < MAX_LOOKED_THROUGH) {
        if is_sought(value) {
            return true;
        }
        let operands = match body.form(value) {
            _ if !looks_through(body.inst(value)) => &[][..],
            Form::Select { if_true, if_false, .. } => &[if_true, if_false],
            _ => body.inst(value).args(),
        };
        for &operand in operands.iter().take(MAX_LOOKED_THROUGH) {
            if !seen.contains(&operand) {
                seen.push(operand);
            }
        }
        next += 1;
    }
    false
}
