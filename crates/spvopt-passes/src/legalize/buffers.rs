//! Treating a local copy of a whole buffer as another name for it, which is what HLSL means by one.
//!
//! ```text
//! local = *buffer;  local.data[i] = x;    →    buffer.data[i] = x;
//! ```

use super::pointer_types::repair_pointer_types;
use spvopt_format::{Op, StorageClass};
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

fn is_in_buffer(editor: &Editor<'_>, pointer: Value) -> bool {
    matches!(editor.storage_class(pointer), Some(StorageClass::Uniform | StorageClass::StorageBuffer))
}

/// Gives each variable that is assigned whole buffers a pointer to hold instead, which promotion then removes.
fn hold_pointers(editor: &mut Editor<'_>) {
    let is_unsized = |editor: &Editor<'_>, pointer| {
        editor.pointee(pointer).is_some_and(|ty| editor.contents(ty).contains(Contents::RUNTIME_ARRAY))
    };
    if !editor.variables().any(|variable| is_unsized(editor, variable)) {
        return;
    }
    // The type of the pointers that each variable's values are loaded through, while they agree.
    let mut sources: rustc_hash::FxHashMap<Value, Option<Value>> = Default::default();
    let values = editor.values_in_order();
    for &value in &values {
        let Form::Store { pointer, value: stored, .. } = editor.form(value) else { continue };
        if editor.resolve(pointer).is_local() && editor.op(pointer) == Op::Variable && is_unsized(editor, pointer) {
            let ty = match editor.form(stored) {
                Form::Load { pointer: source, .. } if is_in_buffer(editor, source) => editor.type_of(source),
                _ => None,
            };
            sources.entry(editor.resolve(pointer)).or_insert(ty).take_if(|&mut known| Some(known) != ty);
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
        let Some((variable, (holder, ty))) =
            editor.inst(value).args().first().and_then(|&first| Some((first, holders[first]?)))
        else {
            continue;
        };
        if let Form::Store { value: stored, .. } = editor.form(value)
            && let Form::Load { pointer: source, .. } = editor.form(stored)
        {
            editor.rewrite(value, Op::Store, &[holder, source], &[]);
        } else if editor.op(value) != Op::Phi {
            let pointer = editor.insert(value, Op::Load, Some(ty), &[holder], &[]);
            editor.replace_arg(value, variable, pointer);
        }
    }
    repair_pointer_types(editor);
}
