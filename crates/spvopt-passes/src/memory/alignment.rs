//! Keeping what a kernel says about alignment true once a part of a variable has become a variable of its own.
//!
//! The part has the `Alignment` of the whole, but no longer its offset in it. So only its start is as aligned as the
//! whole was, and what lies further in is as aligned as its type makes it.

use rustc_hash::FxHashSet;
use spvopt_format::{Decoration, MemoryAccess, Op};
use spvopt_ir::analysis::{Link, VariableUses, links, root_of};
use spvopt_ir::{Editor, Form, Notes, Query, Type, Value};

/// Weakens the promises of the chains and accesses into `parts`.
pub fn realign(editor: &mut Editor<'_>, uses: &VariableUses, parts: &[Value]) {
    if parts.is_empty() {
        return;
    }
    let parts: FxHashSet<Value> = parts.iter().copied().collect();
    for user in uses.iter(editor.body()).map(|inst| inst.value()).collect::<Vec<_>>() {
        let inst = editor.inst(user);
        let (pointer, promised) = match (inst.form(), inst.literals()) {
            (Form::Load { pointer, access } | Form::Store { pointer, access, .. }, &[_, alignment])
                if access.contains(MemoryAccess::Aligned) =>
            {
                (pointer, Some(alignment))
            }
            _ => (user, Link::of(inst).and(editor.decoration_word(user, Decoration::Alignment))),
        };
        let Some(promised) = promised.filter(|_| parts.contains(&root_of(editor, pointer))) else { continue };
        let certain = certain_alignment(editor, pointer);
        if promised <= certain {
            continue;
        }
        if let (Form::Load { access, .. } | Form::Store { access, .. }, op) = (inst.form(), inst.op()) {
            let args = inst.args().to_vec();
            editor.rewrite(user, op, &args, &[access.0, certain]);
        } else {
            let notes = inst.notes();
            let decorations = editor
                .globals
                .filter_annotations(notes.decorations, |entry| entry.decoration() != Some(Decoration::Alignment));
            editor.set_notes(user, Notes { decorations, ..notes });
        }
    }
}

fn certain_alignment(editor: &Editor<'_>, pointer: Value) -> u32 {
    let (mut is_at_start, mut is_packed) = (true, false);
    for link in links(editor, pointer) {
        let mut ty = editor.pointee(link.base);
        for &index in link.path.unwrap_or_default() {
            is_at_start &= editor.scalar(index) == Some(0);
            is_packed |= ty.is_some_and(|ty| {
                editor.op(ty) == Op::TypeStruct && editor.decoration(ty, Decoration::CPacked).is_some()
            });
            ty = ty.and_then(|ty| editor.type_at(ty, &[index]));
        }
    }
    let of_type = match editor.pointee(pointer).filter(|_| !is_packed).map(|ty| (ty, editor.ty(editor.scalar_type(ty))))
    {
        Some((ty, Type::Int { width, .. } | Type::Float { width, .. })) => {
            width / 8 * editor.lanes(ty).next_power_of_two()
        }
        _ => 1,
    };
    let of_variable = editor.decoration_word(root_of(editor, pointer), Decoration::Alignment).filter(|_| is_at_start);
    of_type.max(of_variable.unwrap_or(1))
}
