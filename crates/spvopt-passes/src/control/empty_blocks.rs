//! Branching past blocks that hold nothing.
//!
//! ```text
//! if (c) { a; } else { }    →    if (c) { a; }
//! if (c) { break; }         →    a conditional branch to the merge block, with no selection
//! ```

use spvopt_format::{Op, SelectionControl};
use spvopt_ir::{Block, Body, Editor};

pub fn bypass_empty_blocks(editor: &mut Editor<'_>) {
    editor.tidy();
    let branches: Vec<Block> =
        editor.blocks().filter(|&block| editor.terminator(block).op() == Op::BranchConditional).collect();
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
            && editor.successors(block).iter().any(|&target| {
                target != header.merge && is_exit_of_outer_construct(editor.body(), target, constructs.around(block))
            })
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

/// Where a block leads, if it only passes control on from its one predecessor.
fn skipped_to(body: Body<'_>, block: Block) -> Option<Block> {
    let is_plain = body.predecessors(block).len() == 1 && !body.is_declared(block) && body.header(block).is_none();
    (is_plain && body.terminator(block).op() == Op::Branch && body.is_empty_block(block))
        .then(|| body.successors(block)[0])
}

/// Whether a branch to `target` is a `break` or a `continue`.
fn is_exit_of_outer_construct(body: Body<'_>, target: Block, nesting: spvopt_ir::analysis::Nesting) -> bool {
    let owner = body.merge_of(target).or(body.continue_of(target));
    owner.is_some() && (owner == nesting.loop_header || owner == nesting.breakable)
}
