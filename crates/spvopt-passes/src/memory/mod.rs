//! Passes that turn memory into values, or use less of it.

mod alignment;
mod array_copies;
mod dead_stores;
mod gathered_arrays;
mod narrow_loads;
mod private_to_local;
mod promote;
mod split;

use crate::pass::{self, Entry};
pub use array_copies::propagate_copies;
pub use dead_stores::{remove_overwritten_stores, remove_unread_stores};
pub use gathered_arrays::read_tables_in_place;
pub use narrow_loads::narrow_sparse_loads;
pub use private_to_local::private_to_local;
pub use promote::{Promotion, promote};
pub use split::split_aggregates;
use spvopt_format::Op;
use spvopt_ir::analysis::{VariableUses, root_of};
use spvopt_ir::{Contents, Editor, Form, Module, Query, Value};
use std::sync::Arc;

pub const PASSES: &[Entry] = &[
    Entry::plain(
        "private-to-local",
        |module, _| private_to_local(module),
        "Move each Private variable that only one entry point's own code uses into that function.",
    ),
    Entry::configured(
        "scalar-replacement",
        "N",
        |argument| {
            let limit = Some(pass::number(argument)?).filter(|&limit| limit > 0).unwrap_or(u32::MAX);
            Ok(Arc::new(move |module, _| {
                module.edit_each(|editor| {
                    expand_copies(editor);
                    split_aggregates(editor, limit);
                });
                Ok(())
            }))
        },
        "Split local structs and arrays of at most N parts into a variable for each part that is used.\n\
         With 0 there is no limit.",
    )
    .with_default("100"),
    Entry::plain(
        "ssa-rewrite",
        |module, _| promote_all(module, Promotion::All),
        "Turn local variables into values and phis.",
    ),
    Entry::plain(
        "eliminate-local-multi-store",
        |module, _| promote_all(module, Promotion::All),
        "The same as --ssa-rewrite.",
    ),
    Entry::plain(
        "eliminate-local-single-store",
        |module, _| promote_all(module, Promotion::WithoutPhis),
        "Turn local variables into values where that takes no phi.",
    ),
    Entry::plain(
        "convert-local-access-chains",
        |module, _| promote_all(module, Promotion::Indexed),
        "Turn local variables that are accessed in parts into values, with extracts and inserts.",
    ),
    Entry::plain(
        "copy-propagate-arrays",
        |module, _| module.edit_each(propagate_copies),
        "Read from the original instead of from a local copy that is never changed.",
    ),
    Entry::plain(
        "eliminate-dead-stores",
        |module, _| {
            module.edit_each(|editor| _ = remove_overwritten_stores(editor));
            remove_unread_stores(module, |_| {});
        },
        "Remove the stores that every path overwrites or discards, and those to Workgroup and Private variables that \
         nothing reads.",
    ),
    Entry::configured(
        "reduce-load-size",
        "SHARE",
        narrow_loads::bind,
        "Load only the used parts of a struct or an array, where they are less than SHARE of it.\n\
         From 1 on, every such load is split.",
    )
    .with_default("0.9"),
];

/// Splits what aggregates it can, and turns what variables it can into values. Returns whether any went.
pub fn split_and_promote(editor: &mut Editor<'_>) -> bool {
    if editor.variables().next().is_none() {
        return false;
    }
    editor.tidy();
    let mut uses = VariableUses::new(editor.body());
    let has_split = split::split_with(editor, &mut uses, u32::MAX, split::Sequel::Promotion);
    promote::promote_with(editor, &uses, Promotion::All) || has_split
}

fn promote_all(module: &mut Module, which: Promotion) {
    module.edit_each(|editor| {
        expand_copies(editor);
        promote(editor, which);
    });
}

/// Turns each `OpCopyMemory` to or from a local variable into a load and a store, which the other passes understand.
pub fn expand_copies(editor: &mut Editor<'_>) {
    let copies: Vec<Value> = editor
        .all_insts()
        .filter(|inst| inst.op() == Op::CopyMemory && inst.literals().is_empty())
        .map(|inst| inst.value())
        .collect();
    for copy in copies {
        let Form::CopyMemory { target, source, .. } = editor.form(copy) else { continue };
        let is_local = |pointer| {
            Some(root_of(editor, pointer)).is_some_and(|root| root.is_local() && editor.op(root) == Op::Variable)
        };
        let ty = editor
            .pointee(source)
            .filter(|&ty| Some(ty) == editor.pointee(target) && (is_local(target) || is_local(source)));
        if ty.is_some_and(|ty| {
            !editor.contents(ty).intersects(Contents::RUNTIME_ARRAY | Contents::OPAQUE) && !editor.is_storage_only(ty)
        }) {
            let value = editor.insert(copy, Op::Load, ty, &[source], &[]);
            editor.inherit_precision(value, root_of(editor, source));
            editor.rewrite(copy, Op::Store, &[target, value], &[]);
        }
    }
}
