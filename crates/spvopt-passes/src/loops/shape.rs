//! Reshaping a loop so that its iterations can be laid end to end.
//!
//! Once a loop is gone, `continue` has nothing to go to. So a body that continues from nested code gets a wrapper, and
//! each `continue` becomes a `break` from that.

use crate::refusal::Refusal;
use spvopt_format::Op;
use spvopt_ir::analysis::{Constructs, Loop, LoopNest};
use spvopt_ir::edit::Exit;
use spvopt_ir::{Block, Editor, MAX_NESTING};

/// Why a loop that has a plan may yet stay: it cannot be [prepared](prepare), or [closed](close).
pub const UNPREPARED: Refusal = Refusal::Because("its exits cannot be restructured within the rules");
pub const UNCLOSED: Refusal = Refusal::Because("a value that is used after it cannot pass through a phi");

/// The repair of SSA that a `continue` from inside a switch calls for. Where no value can stand in its way, it is
/// done once for all the loops of a round.
#[derive(Default)]
pub struct Repair {
    is_always_possible: Option<bool>,
    is_due: bool,
}

impl Repair {
    pub fn finish(self, editor: &mut Editor<'_>) {
        if self.is_due {
            let is_repaired = editor.repair_ssa();
            assert!(is_repaired, "every value could pass a phi or be recomputed");
        }
    }

    /// Makes an edit that lets control pass around definitions, unless those could not be repaired.
    fn after(&mut self, editor: &mut Editor<'_>, edit: impl FnOnce(&mut Editor<'_>)) -> bool {
        if *self.is_always_possible.get_or_insert_with(|| editor.can_always_repair()) {
            edit(editor);
            self.is_due = true;
            return true;
        }
        editor.attempt(|editor| {
            edit(editor);
            editor.repair_ssa()
        })
    }
}

/// Prepares a loop: its merge block is its own, its continue target is reached only from the end of its body, and its
/// header's branch needs no declaration. `body_start` is an edge that every iteration takes before any `continue`.
///
/// Returns whether it could. The loop and its nest may be from before other loops were prepared.
pub fn prepare(
    editor: &mut Editor<'_>,
    of_loop: &Loop,
    body_start: Option<(Block, Block)>,
    nest: &LoopNest,
    repair: &mut Repair,
) -> bool {
    let Loop { header, merge, continue_target, .. } = *of_loop;
    if !editor.is_structured() {
        return !editor.is_loop_header(merge) && editor.predecessors(merge).iter().all(|&pred| of_loop.contains(pred));
    }
    if editor.is_loop_header(merge) {
        editor.interpose_merge(header);
    }

    // A wrapper and a selection may be added here, and a wrapper for each loop around this one.
    let constructs = nest.constructs();
    let is_too_deep = || nest.deepest(header) + 2 + constructs.around(header).depth > MAX_NESTING;
    let falls_into_continue = match *editor.predecessors(continue_target) {
        _ if continue_target == header => true,
        [only] => {
            let ends_body = editor
                .successors(only)
                .iter()
                .all(|&next| next == continue_target || editor.merge_of(next) == Some(header));
            ends_body
                && (only == header || editor.header(only).is_none() && constructs.around(only).header == Some(header))
        }
        _ => false,
    };
    if !falls_into_continue {
        let leaves_switch = editor
            .predecessors(continue_target)
            .iter()
            .any(|&pred| constructs.inside(editor, pred).breakable.is_some_and(|inner| inner != header));
        let wrap = |editor: &mut Editor<'_>| wrap_body(editor, of_loop, body_start, constructs);
        if is_too_deep() {
            return false;
        }
        if leaves_switch {
            return repair.after(editor, wrap);
        }
        wrap(editor);
        return true;
    }
    if editor.successors(header).len() > 1
        && editor.successors(header).iter().all(|&next| editor.merge_of(next) != Some(header))
    {
        if is_too_deep() {
            return false;
        }
        editor.split_block(editor.terminator(header).value());
    }
    true
}

/// Puts prepared loops that share no block in closed SSA form. Returns each, if it could be closed.
pub fn close(editor: &mut Editor<'_>, headers: &[Block]) -> Vec<Option<Loop>> {
    let mut loops: Vec<Option<Loop>> = headers.iter().map(|&header| Loop::walk(editor, header)).collect();
    let found: Vec<&Loop> = loops.iter().flatten().collect();
    let is_closed = if found.is_empty() { Vec::new() } else { editor.close_loops(&found) };
    for (of_loop, is_closed) in loops.iter_mut().filter(|of_loop| of_loop.is_some()).zip(is_closed) {
        of_loop.take_if(|_| !is_closed);
    }
    loops
}

fn wrap_body(editor: &mut Editor<'_>, of_loop: &Loop, body_start: Option<(Block, Block)>, constructs: &Constructs) {
    let Loop { header, continue_target, .. } = *of_loop;
    let continues = editor.predecessors(continue_target).to_vec();
    let end = editor.split_predecessors(continue_target, &continues);

    // A `continue` inside a switch must first break from that.
    let phis = editor.phi_values(end);
    let mut exits = Vec::new();
    for from in continues {
        if constructs.inside(editor, from).breakable.is_none_or(|inner| inner == header) {
            continue;
        }
        let values = phis.iter().filter_map(|&phi| editor.body().phi_input(phi, from)).collect();
        let block = if editor.terminator(from).op() == Op::Branch { from } else { editor.split_edge(from, end) };
        if let (None, &[if_true, if_false]) = (editor.header(from), editor.successors(from)) {
            // The branch no longer leaves anything itself, so it needs a declaration.
            let onward = editor.split_edge(from, if if_true == block { if_false } else { if_true });
            editor.declare_selection(from, onward);
        }
        editor.make_unreachable(block);
        exits.push(Exit { block, nesting: constructs.inside(editor, from), values });
    }
    if !exits.is_empty() {
        editor.route_exits(exits, end, &phis, Some(header), constructs);
    }

    let is_top_level = |&(from, _): &(Block, Block)| {
        from == header
            || editor.header(from).is_none()
                && constructs.around(from).header == Some(header)
                && !constructs.around(from).in_continue
    };
    let (from, first) =
        match body_start.filter(is_top_level).filter(|&(_, first)| editor.predecessors(first).len() == 1) {
            Some(edge) => edge,
            None => (header, editor.split_block(editor.terminator(header).value())),
        };
    let wrapper = editor.split_edge(from, first);
    editor.open_wrapper(wrapper, first, end);
}
