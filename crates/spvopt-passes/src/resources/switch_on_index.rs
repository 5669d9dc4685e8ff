//! Replacing a run-time index into an array of descriptors with a switch over its constant values.
//!
//! ```text
//! x = sample(t[i]);    →    switch (i) { case 0: x = sample(t[0]);  case 1: x = sample(t[1]);  default: x = 0; }
//! ```

use super::cases::{Choice, Chooser, repeat_uses};
use super::variables::slot_of;
use crate::Result;
use spvopt_ir::analysis::{Link, root_of};
use spvopt_ir::{Editor, Marks, Module, Query, Type, Value};

/// Which arrays to switch over: it is given each array's type, and whether that is the variable's own.
pub struct Indices<'a>(pub &'a dyn Fn(&Editor<'_>, Value, bool) -> bool);

pub fn switch_on_indices(module: &mut Module, indices: Indices<'_>) -> Result {
    let mut outcome = Ok(());
    module.edit_each(|editor| outcome = outcome.clone().and_then(|()| repeat_uses(editor, &indices)));
    outcome
}

impl Chooser for Indices<'_> {
    fn choice_at(&self, editor: &Editor<'_>, chain: Value) -> Option<Choice> {
        let Link { base, path, .. } = Link::of(editor.inst(chain))?;
        let (root, path) = (root_of(editor, base), path?);
        root.is_global().then(|| slot_of(editor.globals, root))??;
        let level = path.iter().position(|&index| !editor.is_constant(index))?;
        let (array, selector) = (editor.type_at(editor.pointee(base)?, &path[..level])?, path[level]);
        let is_wanted =
            matches!(editor.ty(array), Type::Array { .. }) && self.0(editor, array, base == root && level == 0);
        // An index is read as signed.
        let reachable = 1usize << (editor.value_type(selector).width()?.min(32) - 1);
        is_wanted.then_some(Choice {
            source: chain,
            selector,
            count: reachable.min(editor.part_count(array)? as usize),
            is_exhaustive: false,
            parts_lanes: editor.marks(selector).contains(Marks::NON_UNIFORM),
        })
    }

    fn case(&self, editor: &mut Editor<'_>, anchor: Value, choice: Choice, number: usize) -> (u32, Value) {
        let ty = editor.type_of(choice.selector).expect("an index has a type");
        let (chain, index) =
            (editor.insert_copy(anchor, choice.source), editor.globals.scalar_constant(ty, number as u64));
        editor.replace_arg(chain, choice.selector, index);
        (number as u32, chain)
    }
}
