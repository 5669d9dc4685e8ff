//! Pointing atomics on images at the descriptor, where a front end points them at a copy of it.
//!
//! ```text
//! v = *image;  atomic(texel(&v, xy));    →    atomic(texel(image, xy));
//! ```
//!
//! In between, `OpImageTexelPointer` takes the copy's value, so that the copy can go as any other does. That is not
//! valid, so both halves belong to one edit.

use super::origins::origin;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::{Editor, Query, Value};

/// Each texel pointer, with its image operand.
fn texel_pointers(editor: &Editor<'_>) -> Vec<(Value, Value)> {
    let texels = editor.all_insts().filter(|inst| inst.op() == Op::ImageTexelPointer);
    texels.filter_map(|inst| Some((inst.value(), *inst.args().first()?))).collect()
}

pub fn take_images_by_value(editor: &mut Editor<'_>) {
    for (texel, image) in texel_pointers(editor) {
        if editor.storage_class(image) == Some(StorageClass::Function) {
            let value = editor.insert(texel, Op::Load, editor.pointee(image), &[image], &[]);
            editor.replace_arg(texel, image, value);
        }
    }
}

/// Fails if an image does not come from a descriptor.
pub fn point_at_descriptors(editor: &mut Editor<'_>) -> Option<()> {
    editor.resolve_aliases();
    for (texel, image) in texel_pointers(editor) {
        if editor.pointee(image).is_none() {
            let origin = origin(editor, image).filter(|origin| origin.is_loaded)?;
            let pointer = editor.insert_chain(texel, origin.root, &origin.path);
            if origin.is_non_uniform && pointer != origin.root {
                editor.mark_non_uniform(pointer);
            }
            editor.replace_arg(texel, image, pointer);
        }
    }
    Some(())
}
