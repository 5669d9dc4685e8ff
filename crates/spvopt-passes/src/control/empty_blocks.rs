//! Branching past blocks that hold nothing.
//!
//! ```text
//! if (c) { a; } else { }    →    if (c) { a; }
//! if (c) { break; }         →    a conditional branch to the merge block, with no selection
//! case 1: break;            →    the merge block is the case's target
//! ```
//!
//! The last also saves registers. Mesa makes a chain of `if`s of a switch, and does not see that one of them must run.
//! So in a loop each phi after a switch holds a register all the way round, unless it gets a value ahead of the cases.

use rustc_hash::FxHashSet;
use spvopt_format::{Op, SelectionControl};
use spvopt_ir::{Block, Body, Editor};

pub fn bypass_empty_blocks(editor: &mut Editor<'_>) {
    editor.tidy();
    let ending_with = |editor: &Editor<'_>, op| -> Vec<Block> {
        editor.blocks().filter(|&block| editor.terminator(block).op() == op).collect()
    };
    for head in ending_with(editor, Op::Switch) {
        bypass_empty_cases(editor, head);
    }
    editor.tidy();
    let branches = ending_with(editor, Op::BranchConditional);
    if branches.is_empty() {
        return;
    }
    let constructs = editor.constructs().clone();
    for block in branches {
        for side in 0..2 {
            let (arm, other) = (editor.successors(block)[side], editor.successors(block)[1 - side]);
            let Some(target) = skipped_to(editor.body(), arm).filter(|&target| target != other) else { continue };
            let is_exit = editor.is_declared(target) && !editor.is_loop_header(target);
            if is_exit || !editor.is_structured() {
                editor.bypass(block, arm);
            }
        }
        if let Some(header) = editor
            .header(block)
            .filter(|header| !header.is_loop() && header.selection_control() == SelectionControl::None)
            && editor.is_structured()
            && editor
                .successors(block)
                .iter()
                .any(|&target| target != header.merge && constructs.around(block).is_left_by(editor, target))
            && let &[last] = editor.predecessors(header.merge)
            && (last == block
                || editor.successors(last).len() == 1
                    && constructs.around(last).header == Some(block)
                    && editor.header(last).is_none())
        {
            editor.set_header(block, None);
        }
    }
    editor.tidy();
}

/// A switch has one edge to its merge block, so the cases that share it must give its phis the same values.
fn bypass_empty_cases(editor: &mut Editor<'_>, head: Block) {
    let Some(merge) = editor.header(head).map(|header| header.merge) else { return };
    if editor.is_wrapper(head) || editor.is_loop_header(merge) {
        return;
    }
    let is_empty = |body: Body<'_>, case| skipped_to(body, case) == Some(merge) && body.predecessors(case) == [head];
    if !editor.successors(head).contains(&merge) {
        // The default comes first.
        let Some(&case) = editor.successors(head).iter().find(|&&case| is_empty(editor.body(), case)) else { return };
        editor.bypass(head, case);
    }
    // naga writes wrong SPIR-V for a switch in which a case has several values and a later one falls through.
    if editor.successors(head).iter().any(|&case| case != merge && editor.predecessors(case) != [head]) {
        return;
    }
    let (body, inputs) = (editor.body(), editor.phi_inputs(merge, head));
    let is_alike = |edge: usize| body.phis(merge).map(|phi| phi.args()[edge]).eq(inputs.iter().copied());
    let edges = body.predecessors(merge).iter().copied().enumerate();
    let alike: FxHashSet<Block> =
        edges.filter(|&(edge, case)| is_empty(body, case) && is_alike(edge)).map(|(_, case)| case).collect();
    if !alike.is_empty() {
        let targets: Vec<Block> =
            body.successors(head).iter().map(|case| if alike.contains(case) { merge } else { *case }).collect();
        let (args, literals) = (body.terminator(head).args().to_vec(), body.terminator(head).literals().to_vec());
        editor.set_terminator(head, Op::Switch, &args, &literals, &targets);
    }
}

/// Where a block leads, if it only passes control on from its one predecessor.
fn skipped_to(body: Body<'_>, block: Block) -> Option<Block> {
    let is_plain = body.predecessors(block).len() == 1 && !body.is_declared(block) && body.header(block).is_none();
    (is_plain && body.terminator(block).op() == Op::Branch && body.is_empty_block(block))
        .then(|| body.successors(block)[0])
}
