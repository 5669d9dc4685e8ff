//! Turning arrays of arrays of resources into arrays of one dimension, the only kind that Vulkan has.
//!
//! ```text
//! texture t[2][3];  t[i][j]    →    texture t[6];  t[i * 3 + j]
//! ```

use crate::resources::accesses::{Access, Accesses, Path};
use crate::resources::split_whole_loads;
use crate::resources::variables::*;
use crate::{Options, PassError, Result};
use rustc_hash::FxHashMap;
use spvopt_format::{Op, StorageClass};
use spvopt_ir::{Editor, Globals, Module, Query, Value, integer};

/// Flattens all that it can, and fails with the first that it cannot.
pub fn flatten_arrays(module: &mut Module, options: &Options) -> Result {
    let globals = &module.globals;
    let nested = variables_where(globals, |variable| is_nested(globals, variable));
    if nested.is_empty() {
        return Ok(());
    }
    let shapes: FxHashMap<Value, Shape> =
        nested.iter().filter_map(|&variable| Some((variable, Shape::of(globals, variable)?))).collect();
    let mut variables: Vec<Value> = nested.iter().copied().filter(|variable| shapes.contains_key(variable)).collect();
    module.edit_each(split_whole_loads);
    let mut accesses = Accesses::of(module, &variables);
    accesses
        .keep_fit(module, &mut variables, |access| access.path.len() > shapes[&access.variable].inner_lengths.len());

    for &variable in &variables {
        let globals = &mut module.globals;
        let element = globals.innermost(held_type(globals, variable));
        let ty = match shapes[&variable].length {
            Some(length) => array_type(globals, element, length),
            None => globals.intern(Op::TypeRuntimeArray, None, &[element], &[]),
        };
        retype_variable(globals, variable, ty);
    }
    accesses.rewrite(module, |editor, access| {
        let path = shapes[&access.variable].flat_path(editor, access);
        access.repoint(editor, access.variable, &path);
    });
    crate::module::remove_dead_types(module, options);

    let globals = &module.globals;
    nested.into_iter().find(|&variable| is_nested(globals, variable)).map_or(Ok(()), |variable| {
        let name = globals.describe(variable);
        Err(PassError(format!("cannot flatten {name}: a row of it is used whole, or has no known length")))
    })
}

fn is_nested(globals: &Globals, variable: Value) -> bool {
    matches!(
        globals.storage_class(variable),
        Some(StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer)
    ) && globals.is_structured()
        && globals.element_of(held_type(globals, variable)).and_then(|row| globals.element_of(row)).is_some()
}

struct Shape {
    inner_lengths: Vec<u32>,
    /// Of the flat array, unless it is a runtime array.
    length: Option<u32>,
}

impl Shape {
    fn of(globals: &Globals, variable: Value) -> Option<Self> {
        let outer = held_type(globals, variable);
        let levels = std::iter::successors(globals.element_of(outer), |&ty| globals.element_of(ty));
        let arrays = levels.filter(|&ty| globals.element_of(ty).is_some());
        let inner_lengths: Vec<u32> = arrays.map(|ty| globals.part_count(ty)).collect::<Option<_>>()?;
        let row = inner_lengths.iter().try_fold(1u32, |all, &length| all.checked_mul(length))?;
        let is_sized = globals.op(outer) == Op::TypeArray;
        Some(Self {
            inner_lengths,
            length: if is_sized { Some(globals.part_count(outer)?.checked_mul(row)?) } else { None },
        })
    }

    fn flat_path(&self, editor: &mut Editor<'_>, access: &Access) -> Path {
        let (anchor, ty) = (access.anchor(), editor.globals.int_type(32, false));
        let (indices, rest) = access.path.split_at(self.inner_lengths.len() + 1);
        let word = |editor: &mut Editor<'_>, index| match editor.value_type(index).width() {
            Some(32) => index,
            _ => editor.insert(anchor, Op::UConvert, Some(ty), &[index], &[]),
        };
        let apply = |editor: &mut Editor<'_>, op, left, right| match editor
            .scalar(left)
            .zip(editor.scalar(right))
            .and_then(|(a, b)| integer::binary(op, a, b, 32))
        {
            Some(bits) => editor.globals.scalar_constant(ty, bits),
            None => editor.insert(anchor, op, Some(ty), &[left, right], &[]),
        };
        let mut flat = word(editor, indices[0]);
        for (&index, &length) in indices[1..].iter().zip(&self.inner_lengths) {
            let (length, index) = (editor.globals.u32_constant(length), word(editor, index));
            let row = apply(editor, Op::IMul, flat, length);
            flat = apply(editor, Op::IAdd, row, index);
        }
        if access.is_non_uniform && flat.is_local() {
            editor.mark_non_uniform(flat);
        }
        [flat].into_iter().chain(rest.iter().copied()).collect()
    }
}
