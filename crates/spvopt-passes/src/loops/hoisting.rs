//! Loop-invariant code motion. Inner loops go first, so a value rises through every loop that it does not depend on.
//!
//! ```text
//! loop { x = a * b;  use(x); }    →    x = a * b;  loop { use(x); }
//! ```
//!
//! What is undefined or costly out of turn, such as a division or a load from a buffer, moves only if entering the
//! loop is certain to run it.

use super::invariance::Invariance;
use rustc_hash::FxHashSet;
use spvopt_ir::analysis::{GlobalMemory, Loop, LoopNest, Memory};
use spvopt_ir::{Body, Editor, Query, Subject, Value};

pub fn hoist_invariants(editor: &mut Editor<'_>, globals: &GlobalMemory) {
    let nest = LoopNest::new(editor);
    if nest.headers().is_empty() {
        return;
    }
    let memory = Memory::new(editor.body(), globals);
    for &header in nest.headers().iter().rev() {
        let Some(of_loop) = Loop::at(editor, header) else { continue };
        let invariants = invariants(editor.body(), &of_loop, &memory);
        if !invariants.is_empty() && of_loop.entries(editor).next().is_some() {
            editor.body().remark(Subject::Loop(header), "lightened", || {
                format!("{} instructions moved before it", invariants.len())
            });
            let preheader = editor.ensure_preheader(&of_loop);
            invariants.into_iter().for_each(|value| editor.move_to_end(value, preheader));
        } else {
            editor.body().refuse(Subject::Loop(header), "lightened", || {
                "nothing in it is both invariant and safe to run early".into()
            });
        }
    }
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
