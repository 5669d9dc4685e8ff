//! Loop-invariant code motion. Inner loops go first, so a value rises through every loop that it does not depend on.
//!
//! ```text
//! loop { x = a * b;  use(x); }    →    x = a * b;  loop { use(x); }
//! ```
//!
//! What is undefined or costly out of turn, such as a division or a load from a buffer, moves only if entering the
//! loop is certain to run it. That is not asked of the outer loops of a very [tall](LEVELS) nest, which only what is safe
//! anywhere leaves.

use super::LEVELS;
use super::invariance::Invariance;
use rustc_hash::FxHashSet;
use spvopt_ir::analysis::{GlobalMemory, Loop, LoopNest, Memory, Move, may_move};
use spvopt_ir::{Block, BlockMap, Body, Editor, Query, Subject, Value};

pub fn hoist_invariants(editor: &mut Editor<'_>, globals: &GlobalMemory) {
    let nest = LoopNest::new(editor);
    if nest.headers().is_empty() {
        return;
    }
    let memory = Memory::new(editor.body(), globals);
    let is_tall = |&header: &Block| nest.height(header) > LEVELS.most;
    for &header in nest.headers().iter().rev().filter(|header| !is_tall(header)) {
        let Some(of_loop) = Loop::at(editor, header) else { continue };
        let invariants = invariants(editor.body(), &of_loop, &memory);
        if !invariants.is_empty() && of_loop.entries(editor).next().is_some() {
            hoist(editor, header, of_loop.latch, &invariants);
        } else {
            editor.body().refuse(Subject::Loop(header), "lightened", || {
                "nothing in it is both invariant and safe to run early".into()
            });
        }
    }
    if nest.headers().iter().any(is_tall) {
        let nest = LoopNest::new(editor);
        let leaving = safe_invariants(editor.body(), &nest);
        for &header in nest.headers().iter().filter(|&&header| !leaving[header].is_empty()) {
            let latch = editor.predecessors(header).iter().copied().find(|&pred| nest.contains(header, pred));
            latch.into_iter().for_each(|latch| hoist(editor, header, latch, &leaving[header]));
        }
    }
}

fn hoist(editor: &mut Editor<'_>, header: Block, latch: Block, invariants: &[Value]) {
    editor
        .body()
        .remark(Subject::Loop(header), "lightened", || format!("{} instructions moved before it", invariants.len()));
    let preheader = editor.ensure_preheader_of(header, latch);
    invariants.iter().for_each(|&value| editor.move_to_end(value, preheader));
}

/// For each loop, what is safe to run anywhere and can go just before it and no further, each after its operands.
fn safe_invariants(body: Body<'_>, nest: &LoopNest) -> BlockMap<Vec<Value>> {
    let (mut leaving, mut around) = (body.block_map(Vec::new()), Vec::<Block>::new());
    // The innermost loop that each value will be in.
    let mut homes = body.value_map(None);
    for &block in body.order().blocks() {
        while around.pop_if(|&mut header| !nest.contains(header, block)).is_some() {}
        around.extend(body.is_loop_header(block).then_some(block));
        for inst in body.insts(block) {
            let loops_around = |home: Block| around.partition_point(|&header| nest.contains(header, home));
            let needed =
                inst.args().iter().filter_map(|&arg| homes[body.resolve(arg)]).map(loops_around).max().unwrap_or(0);
            let left = around.get(needed).filter(|_| may_move(body, inst.value(), Move::SPECULATE).is_ok());
            left.into_iter().for_each(|&header| leaving[header].push(inst.value()));
            homes[inst.value()] = left.map_or(around.last().copied(), |&header| nest.parent(header));
        }
    }
    leaving
}

/// What can be hoisted, each after its operands.
fn invariants(body: Body<'_>, of_loop: &Loop, memory: &Memory<'_>) -> Vec<Value> {
    let invariance = Invariance::new(body, of_loop, memory);
    let (mut found, mut is_found) = (Vec::new(), FxHashSet::default());
    for inst in of_loop.blocks.iter().flat_map(|&block| body.insts(block)) {
        let is_available = |&arg: &Value| !of_loop.defines(&body, arg) || is_found.contains(&body.resolve(arg));
        if inst.args().iter().all(is_available) && invariance.can_hoist(inst.value()) {
            is_found.insert(inst.value());
            found.push(inst.value());
        }
    }
    found
}
