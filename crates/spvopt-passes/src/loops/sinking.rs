//! Moving instructions down to the blocks that use them, so that other paths skip them.
//!
//! ```text
//! x = load(u);  if (c) use(x);    →    if (c) { x = load(u); use(x); }
//! ```
//!
//! Nothing moves into or out of a loop. Blocks and instructions are visited backward, so operands follow their users.

use spvopt_format::Op;
use spvopt_ir::analysis::{Dominators, Lists, LoopNest, Move, may_move};
use spvopt_ir::{Block, Body, Cap, ChainKind, Editor, Form, Query, Value};

/// Each instruction climbs the dominator tree afresh, and a long function makes that as deep as it is long.
const CLIMB: Cap = Cap::new(256, "blocks between an instruction and its uses");

pub fn sink_code(editor: &mut Editor<'_>) {
    if editor.is_straight() {
        return;
    }
    let (dominators, nest) = (editor.dominators().clone(), LoopNest::new(editor));
    let uses = operands_by_value(editor.body());
    let mut starts = editor.block_map(None);
    for &home in dominators.preorder().iter().rev() {
        let mut next = editor.previous(editor.terminator(home).value());
        while let Some(value) = next {
            next = editor.previous(value);
            if editor.inst(value).is_removed() || may_move(editor.body(), value, Move::SINK).is_err() {
                continue;
            }
            let Some(target) = destination(editor.body(), value, uses.get(value.index()), &dominators, &nest) else {
                continue;
            };
            let start = starts[target].filter(|&start| editor.inst(start).block() == Some(target));
            editor.move_before(value, start.unwrap_or_else(|| editor.first_after_phis(target)));
            starts[target] = Some(value);
            for &(user, _) in uses.get(value.index()) {
                let is_left_behind =
                    editor.inst(user).block().is_some_and(|block| !dominators.dominates(target, block));
                if is_left_behind && editor.is_debug_info(user) {
                    editor.remove(user);
                }
            }
        }
    }
}

/// Each value's users, with its place among their operands: a phi may have too many to search for each.
fn operands_by_value(body: Body<'_>) -> Lists<(Value, u32)> {
    let mut pairs = Vec::with_capacity(2 * body.inst_count());
    for user in body.all_insts() {
        let operands = user.args().iter().zip(0..).filter(|(arg, _)| arg.is_local());
        pairs.extend(operands.map(|(arg, place)| (arg.index() as u32, (user.value(), place))));
    }
    Lists::group(body.value_count(), &pairs)
}

/// The lowest block that dominates every use and runs no more often than the instruction's own, if that is another.
fn destination(
    body: Body<'_>,
    value: Value,
    uses: &[(Value, u32)],
    dominators: &Dominators,
    nest: &LoopNest,
) -> Option<Block> {
    let (home, mut target) = (body.inst(value).block()?, None);
    let climb = |from| {
        let blocks = std::iter::successors(Some(from), |&block| dominators.parent(block));
        blocks.zip(1..).map_while(|(block, count)| CLIMB.admits(count, &body).then_some(block))
    };
    for &(user, place) in uses.iter().filter(|&&(user, _)| !body.is_debug_info(user)) {
        let user = body.inst(user);
        // A derivative may read the value in a neighbour that does not take the branch.
        let Some(block) = user.block() else { continue };
        let block = Some(block).filter(|_| may_move(body, user.value(), Move::DIVERGE).is_ok())?;
        let site = if user.op() == Op::Phi { body.predecessors(block)[place as usize] } else { block };
        target = Some(climb(target.unwrap_or(site)).find(|&above| dominators.dominates(above, site))?);
    }

    let mut path = climb(target?).take_while(|&block| block != home);
    if !body.is_structured() {
        // Without declared loops, only blocks with one way in are known to run no more often.
        return path.last().filter(|&block| body.predecessors(block) == [home]);
    }
    let depth = |block| nest.constructs().around(block).depth;
    // A load is also worth delaying where nothing skips it: its address is constant, or shorter-lived than its result.
    let is_access = matches!(body.form(value), Form::Load { .. } | Form::Chain { kind: ChainKind::Plain, .. });
    path.find(|&block| nest.innermost(block) == nest.innermost(home))
        .filter(|&block| is_access || depth(block) > depth(home) + u32::from(body.is_loop_header(home)))
}
