//! Loop-invariant code motion. A value rises through every loop that it does not depend on.
//!
//! ```text
//! loop { x = a * b;  use(x); }    →    x = a * b;  loop { use(x); }
//! ```
//!
//! What is undefined or costly out of turn, such as a division or a load from a buffer, moves only if entering the
//! loop is certain to run it.

use super::for_each_nest;
use super::invariance::Invariance;
use super::survey::Survey;
use rustc_hash::FxHashMap;
use spvopt_ir::analysis::{GlobalMemory, LoopNest, Memory};
use spvopt_ir::{Block, Body, Editor, Subject, Value};

const LIGHTENED: &str = "lightened";

pub fn hoist_invariants(editor: &mut Editor<'_>, globals: &GlobalMemory) {
    let mut memory = None;
    for_each_nest(editor, |editor, nest| {
        let memory = memory.get_or_insert_with(|| Memory::new(editor.body(), globals));
        for Hoist { header, latch, invariants } in plan(editor.body(), nest, memory) {
            let preheader = editor.ensure_preheader_of(header, latch);
            invariants.into_iter().for_each(|value| editor.move_to_end(value, preheader));
        }
    });
}

/// What goes just before a loop and no further, each after its operands.
struct Hoist {
    header: Block,
    latch: Block,
    invariants: Vec<Value>,
}

fn plan(body: Body<'_>, nest: &LoopNest, memory: &Memory<'_>) -> Vec<Hoist> {
    let invariance = Invariance::new(&Survey::new(body), nest, memory);
    let (mut stopping, mut leaving) = (FxHashMap::<Block, Vec<Value>>::default(), FxHashMap::<Block, usize>::default());
    for (_, block, innermost) in nest.looped_blocks() {
        for value in body.insts(block).map(|inst| inst.value()) {
            let Some(outermost) = invariance.outermost_left(value) else { continue };
            stopping.entry(outermost).or_default().push(value);
            *leaving.entry(innermost).or_default() += 1;
        }
    }

    let mut hoists = Vec::new();
    for &header in nest.headers().iter().rev() {
        let (invariants, subject) = (stopping.remove(&header).unwrap_or_default(), Subject::Loop(header));
        let count = leaving.get(&header).copied().unwrap_or(0);
        match count {
            0 => body.refuse(subject, LIGHTENED, || "nothing in it is both invariant and safe to run early".into()),
            _ => body.remark(subject, LIGHTENED, || format!("{count} instructions moved before it")),
        }
        if let Some(parent) = nest.parent(header) {
            *leaving.entry(parent).or_default() += count - invariants.len();
        }
        if let Some(of_loop) = invariance.of_loop(header).filter(|_| !invariants.is_empty()) {
            hoists.push(Hoist { header, latch: of_loop.latch, invariants });
        }
    }
    hoists
}
