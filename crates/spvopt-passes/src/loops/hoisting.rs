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
use crate::values::Numbering;
use rustc_hash::FxHashMap;
use spvopt_ir::analysis::{GlobalMemory, LoopNest, Memory};
use spvopt_ir::{Block, Body, Editor, Query, Subject, Value};

const LIGHTENED: &str = "lightened";

pub fn hoist_invariants(editor: &mut Editor<'_>, globals: &GlobalMemory) {
    let mut memory = None;
    for_each_nest(editor, |editor, nest| {
        let memory = memory.get_or_insert_with(|| Memory::new(editor.body(), globals));
        let hoists = plan(editor.body(), nest, memory);
        for hoist in &hoists {
            let preheader = editor.ensure_preheader_of(hoist.header, hoist.latch);
            hoist.invariants.iter().for_each(|&value| editor.move_to_end(value, preheader));
        }
        hoists.iter().rev().for_each(|hoist| merge_equal(editor, &hoist.invariants));
    });
    editor.resolve_aliases();
}

/// Of the copies in many branches only one may have run, and before the loop they all would.
fn merge_equal(editor: &mut Editor<'_>, neighbours: &[Value]) {
    let mut numbering = Numbering::with_capacity(neighbours.len());
    for &value in neighbours {
        editor.resolve_args(value);
        if let Some(earlier) = numbering.find_or_add(editor.body(), editor.inst(value), |_| true) {
            editor.replace(value, earlier);
        }
    }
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
