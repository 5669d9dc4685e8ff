//! Joining a block with its only successor, when that has no other predecessor.
//!
//! ```text
//! a;  goto next;  next: b;    →    a;  b;
//! ```

use spvopt_format::Op;
use spvopt_ir::analysis::{Move, may_move};
use spvopt_ir::{Block, Body, Editor};

pub fn merge_blocks(editor: &mut Editor<'_>) {
    editor.tidy();
    if editor.is_straight() {
        return;
    }
    // Each chain is joined from its head, so every instruction moves once.
    let body = editor.body();
    let follows = |block| matches!(*body.predecessors(block), [pred] if only_follower(body, pred) == Some(block));
    let heads: Vec<Block> =
        body.blocks().filter(|&block| only_follower(body, block).is_some() && !follows(block)).collect();
    // What depends on the nesting waits, since that is much quicker to find once the chains are gone.
    let mut waiting = Vec::new();
    for mut block in heads {
        while let Some(next) = only_follower(editor.body(), block) {
            let wait = || {
                waiting.push(block);
                None
            };
            if can_absorb(editor.body(), block, next, wait) {
                editor.absorb_successor(block);
            } else {
                block = next;
            }
        }
    }
    let constructs = (!waiting.is_empty()).then(|| editor.constructs().clone());
    for block in waiting {
        let innermost = || constructs.as_ref()?.around(block).header;
        while only_follower(editor.body(), block).is_some_and(|next| can_absorb(editor.body(), block, next, innermost))
        {
            editor.absorb_successor(block);
        }
    }
}

/// Joins a block with those that follow it, short of `end` and of any part in a construct. This needs no analysis.
pub fn merge_chain(editor: &mut Editor<'_>, block: Block, end: Block) {
    while editor.header(block).is_none()
        && only_follower(editor.body(), block).is_some_and(|next| next != end && !editor.is_declared(next))
    {
        editor.absorb_successor(block);
    }
}

/// The block that this one always goes to, if no other does.
#[inline]
fn only_follower(body: Body<'_>, block: Block) -> Option<Block> {
    let &[next] = body.successors(block) else { return None };
    (next != block && body.predecessors(next).len() == 1 && body.terminator(block).op() == Op::Branch).then_some(next)
}

/// `innermost` finds the header of the construct around the block, which is seldom needed.
fn can_absorb(body: Body<'_>, block: Block, next: Block, innermost: impl FnOnce() -> Option<Block>) -> bool {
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
    let allows = |how| {
        let mut code = body.insts(block).filter(|inst| inst.op() != Op::Branch);
        code.all(|inst| may_move(body, inst.value(), how).is_ok())
    };
    if body.merge_of(next).is_some() {
        return allows(if body.is_loop_header(owner) { Move::LEAVE_LOOP } else { Move::JOIN });
    }
    // Every lane that reaches the end of the loop's body goes on to the continue target, and no other does.
    allows(Move::JOIN) || allows(Move::CONTINUE) && innermost() == Some(owner)
}
