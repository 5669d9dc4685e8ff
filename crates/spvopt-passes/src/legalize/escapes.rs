//! Marking the descriptors that a copy carries out of the loop that chose them.
//!
//! ```text
//! do { t = T[i++]; } while (i < n);  sample(t);    →    T[i] is NonUniform, unless n is the same for all lanes
//! ```
//!
//! The index is fit for the lanes of one iteration. Those that left in different iterations meet at the access.

use spvopt_ir::analysis::{LoopNest, Uses, descriptor_indices, descriptor_sources, is_uniform};
use spvopt_ir::{Block, Editor, Inst, Marks, Query, Value};

pub fn mark_escaping_descriptors(editor: &mut Editor<'_>) {
    editor.tidy();
    let is_unmarked_choice = |inst: &Inst<'_>| {
        descriptor_indices(editor, *inst).iter().any(|index| index.is_local())
            && !editor.marks(inst.value()).contains(Marks::NON_UNIFORM)
    };
    let mut chains: Vec<Value> = editor.all_insts().filter(is_unmarked_choice).map(Inst::value).collect();
    if chains.is_empty() {
        return;
    }
    let (nest, uses) = (LoopNest::new(editor), Uses::new(editor.body()));
    chains.retain(|&chain| {
        descriptor_indices(editor, editor.inst(chain)).iter().any(|&index| {
            loop_of_both(editor, &nest, chain, index)
                .is_some_and(|header| is_used_where(editor, &uses, chain, |block| !nest.contains(header, block)))
                && !is_uniform(editor.body(), index)
        })
    });
    chains.into_iter().for_each(|chain| editor.declare_non_uniform_choice(chain));
}

/// The innermost loop that holds two instructions.
fn loop_of_both(editor: &Editor<'_>, nest: &LoopNest, first: Value, second: Value) -> Option<Block> {
    let (first, second) = (editor.inst(first).block()?, editor.inst(second).block()?);
    nest.common(first, second)
}

/// Whether a descriptor, or something that passes it on, has a user in a block that `is_sought`.
fn is_used_where(editor: &Editor<'_>, uses: &Uses, descriptor: Value, is_sought: impl Fn(Block) -> bool) -> bool {
    let mut pending = vec![descriptor];
    while let Some(source) = pending.pop() {
        for user in uses.of(source).iter().filter(|&&user| !editor.is_debug_info(user)).map(|&user| editor.inst(user)) {
            if user.block().is_some_and(&is_sought) {
                return true;
            }
            pending.extend(descriptor_sources(editor, user).contains(&source).then_some(user.value()));
        }
    }
    false
}
