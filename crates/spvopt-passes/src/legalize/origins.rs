//! Where a resource comes from.

use crate::resources::accesses::Path;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::analysis::Link;
use spvopt_ir::{Editor, Form, Marks, Query, Value};

/// A path into a variable, or the descriptor that is loaded from there.
#[derive(Clone, Debug)]
pub struct Origin {
    pub root: Value,
    pub path: Path,
    pub is_loaded: bool,
    pub is_non_uniform: bool,
}

pub fn origin(editor: &Editor<'_>, mut value: Value) -> Option<Origin> {
    let mut origin = Origin { root: value, path: Path::new(), is_loaded: false, is_non_uniform: false };
    while editor.inst(value).block().is_some() {
        origin.is_non_uniform |= editor.marks(value).contains(Marks::NON_UNIFORM);
        value = match (Link::of(editor.inst(value)), editor.form(value)) {
            (Some(Link { base, path, .. }), _) => {
                origin.path.insert_from_slice(0, path?);
                base
            }
            (_, Form::Load { pointer, .. })
                if editor.storage_class(pointer) == Some(StorageClass::UniformConstant)
                    && editor.pointee(value).is_none() =>
            {
                origin.is_loaded = true;
                pointer
            }
            _ => return None,
        };
    }
    Some(Origin { root: editor.resolve(value), ..origin })
}

/// Loads whole the arrays of descriptors that are rebuilt from all their elements, so that a copy of one is seen as such.
pub fn join_element_loads(editor: &mut Editor<'_>) {
    for value in editor.values_in_order() {
        if let Some(Origin { root, path, .. }) = rebuilt_array(editor, value) {
            let array = editor.insert_chain(value, root, &path);
            editor.rewrite(value, Op::Load, &[array], &[]);
        }
    }
}

fn rebuilt_array(editor: &Editor<'_>, value: Value) -> Option<Origin> {
    let Form::Construct { parts } = editor.form(value) else { return None };
    let ty = editor.type_of(value).filter(|&ty| editor.op(ty) == Op::TypeArray && editor.is_resource(ty))?;
    let mut array = origin(editor, *parts.first()?)?;
    array.path.pop()?;
    let is_element = |(&part, index): (&Value, u32)| {
        origin(editor, part).is_some_and(|Origin { root, path, is_loaded, is_non_uniform }| {
            let last = path.split_last().filter(|(_, outer)| **outer == *array.path).map(|split| *split.0);
            root == array.root
                && is_loaded
                && !is_non_uniform
                && last.and_then(|last| editor.constant_index(last)) == Some(index)
        })
    };
    let is_whole = editor.type_at(editor.pointee(array.root)?, &array.path) == Some(ty);
    (is_whole && parts.iter().zip(0..).all(is_element)).then_some(array)
}
