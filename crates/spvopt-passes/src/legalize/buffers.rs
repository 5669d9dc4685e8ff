//! Treating a local copy of a whole buffer, or of an array of them, as another name for it, which is what HLSL means.
//!
//! ```text
//! local = *buffer;  local.data[i] = x;    →    buffer.data[i] = x;
//! ```

use super::pointer_types::{is_in_buffer, repair_pointer_types};
use spvopt_format::Op;
use spvopt_ir::analysis::root_of;
use spvopt_ir::{Contents, Editor, Form, Query, Value};

pub fn alias_buffer_copies(editor: &mut Editor<'_>) {
    // Each round uncovers the copies of the last one's copies.
    let mut round = 0;
    while super::INDIRECTIONS.allows_round(&mut round, editor) {
        let before = editor.revision();
        hold_pointers(editor);
        if editor.revision() == before {
            break;
        }
    }
}

/// Gives each variable that is assigned whole buffers a pointer to hold instead, which promotion then removes.
fn hold_pointers(editor: &mut Editor<'_>) {
    let holds = |editor: &Editor<'_>, variable, contents| {
        editor.pointee(variable).is_some_and(|ty| editor.contents(ty).intersects(contents))
    };
    let is_copy = |editor: &Editor<'_>, variable| holds(editor, variable, Contents::RUNTIME_ARRAY | Contents::POINTER);
    if !editor.variables().any(|variable| is_copy(editor, variable)) {
        return;
    }
    // The type of the pointers that each variable is assigned through, while they agree.
    let mut sources: rustc_hash::FxHashMap<Value, Option<Value>> = Default::default();
    let values = editor.values_in_order();
    for &value in &values {
        let Form::Store { pointer, value: stored, .. } = editor.form(value) else { continue };
        let (variable, is_whole) = (root_of(editor, pointer), editor.op(pointer) == Op::Variable);
        // A store to a part of a buffer's copy is to the buffer, but one to a part of an array replaces an element.
        let replaces = is_whole || holds(editor, variable, Contents::POINTER);
        if variable.is_local() && editor.op(variable) == Op::Variable && is_copy(editor, variable) && replaces {
            let ty =
                assigned_buffer(editor, pointer, stored).filter(|_| is_whole).and_then(|source| editor.type_of(source));
            sources.entry(variable).or_insert(ty).take_if(|&mut known| Some(known) != ty);
        }
    }

    let mut holders = editor.value_map(None);
    let variables: Vec<Value> = editor.variables().collect();
    for &variable in &variables {
        let Some(&Some(ty)) = sources.get(&variable) else { continue };
        let holder = editor.add_variable(ty, None);
        editor.set_notes(holder, editor.inst(variable).notes());
        holders[variable] = Some((holder, ty));
    }
    for value in values {
        let held = editor.inst(value).args().iter().filter_map(|&arg| Some((arg, holders[arg]?)));
        for (variable, (holder, ty)) in held.collect::<Vec<_>>() {
            if let Form::Store { pointer, value: stored, .. } = editor.form(value)
                && let Some(source) = assigned_buffer(editor, variable, stored).filter(|_| pointer == variable)
            {
                editor.rewrite(value, Op::Store, &[holder, source], &[]);
            } else if editor.op(value) != Op::Phi && !editor.is_debug_info(value) {
                let pointer = editor.insert(value, Op::Load, Some(ty), &[holder], &[]);
                editor.replace_arg(value, variable, pointer);
            }
        }
    }
    repair_pointer_types(editor);
}

/// The pointer to the buffer, or to the array of them, that a store copies.
fn assigned_buffer(editor: &Editor<'_>, target: Value, stored: Value) -> Option<Value> {
    let held = editor.pointee(target)?;
    let source = match editor.form(stored) {
        _ if editor.contents(held).contains(Contents::POINTER) => editor.element_of(held).map(|_| stored)?,
        Form::Load { pointer, .. } => pointer,
        _ => return None,
    };
    is_in_buffer(editor, source).then_some(source)
}
