//! Joining a block with its only successor, when that has no other predecessor.
//!
//! ```text
//! a;  goto next;  next: b;    →    a;  b;
//! ```

use spvopt_format::Op;
use spvopt_ir::analysis::{Effects, Nesting, effects};
use spvopt_ir::{Block, Body, Editor};

pub fn merge_blocks(editor: &mut Editor<'_>) {
    editor.tidy();
    if editor.is_straight() {
        return;
    }
    let (order, constructs) = (editor.order().clone(), editor.constructs().clone());
    // Each chain is joined from its head, so every instruction moves once.
    for &block in order.blocks() {
        while !editor.is_removed_block(block) && can_absorb_successor(editor.body(), block, constructs.around(block)) {
            editor.absorb_successor(block);
        }
    }
}

fn can_absorb_successor(body: Body<'_>, block: Block, nesting: Nesting) -> bool {
    let &[next] = body.successors(block) else { return false };
    if next == block || body.predecessors(next).len() != 1 || body.terminator(block).op() != Op::Branch {
        return false;
    }
    if let Some(header) = body.header(block) {
        // One block has room for one declaration, and a loop's needs a branch after it.
        let can_end_header =
            body.header(next).is_none() && matches!(body.terminator(next).op(), Op::Branch | Op::BranchConditional);
        let is_whole_continue = header.continue_target == Some(next) && body.successors(next).contains(&block);
        return can_end_header
            && body.merge_of(next).is_none()
            && (body.continue_of(next).is_none() || is_whole_continue && body.continue_of(block).is_none());
    }
    let Some(owner) = body.merge_of(next).or(body.continue_of(next)) else { return true };

    // The block is about to become a merge block or a continue target.
    let is_case = body.predecessors(block).iter().any(|&pred| body.terminator(pred).op() == Op::Switch);
    if body.is_declared(block) || is_case || block == body.entry() {
        return false;
    }
    let is_last_of_body = body.continue_of(next).is_some() && nesting.header == Some(owner);
    // Invocations meet again there, so its code would run with more of them. A callee might end the invocation.
    let forbidden = if is_last_of_body {
        Effects::CLOBBERS
    } else {
        Effects::CONVERGENT | Effects::OBSERVABLE | Effects::SYNCHRONIZES
    };
    body.insts(block).all(|inst| inst.op() == Op::Branch || !effects(&body, inst.value()).intersects(forbidden))
}
