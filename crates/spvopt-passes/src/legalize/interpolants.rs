//! Giving `InterpolateAtCentroid`, `InterpolateAtSample` and `InterpolateAtOffset` a pointer to an input.
//!
//! HLSL front ends pass a value, which is right once it has been traced back to loads of inputs.
//!
//! ```text
//! interpolate(load(uv).yx)    →    interpolate(&uv).yx
//! ```

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::{Glsl, Op, StorageClass};
use spvopt_ir::{Cap, Editor, Form, Query, Type, Value};

/// The place of the interpolant among an extended instruction's ids, after the set.
const INTERPOLANT: usize = 1;

/// The first operand of an instruction that interpolates.
pub fn interpolant(code: &impl Query, value: Value) -> Option<Value> {
    match code.glsl(value)? {
        (Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset, &[operand, ..]) => {
            Some(operand)
        }
        _ => None,
    }
}

fn interpolations(editor: &Editor<'_>) -> Vec<(Value, Value)> {
    editor.all_insts().filter_map(|inst| Some((inst.value(), interpolant(editor, inst.value())?))).collect()
}

/// Turns a pointer to a local copy of an input into a value, so that the copy can be promoted.
pub fn load_local_interpolants(editor: &mut Editor<'_>) {
    for (user, pointer) in interpolations(editor) {
        if matches!(editor.storage_class(pointer), Some(StorageClass::Function | StorageClass::Private)) {
            let value = editor.insert(user, Op::Load, editor.pointee(pointer), &[pointer], &[]);
            editor.set_arg(user, INTERPOLANT, value);
        }
    }
}

pub fn point_at_interpolants(editor: &mut Editor<'_>) {
    let first_new = editor.value_count();
    for (user, operand) in interpolations(editor) {
        let mut tracer = Tracer { user, done: FxHashMap::default() };
        if editor.pointee(operand).is_none()
            && let Some(result) = tracer.interpolate(editor, operand, 0)
        {
            editor.replace(user, result);
        }
    }
    editor.remove_unused(&editor.values_since(first_new).collect::<Vec<_>>());
}

struct Tracer {
    user: Value,
    done: FxHashMap<Value, Value>,
}

impl Tracer {
    /// What a value would be if the inputs that it is put together from were interpolated as the user asks.
    fn interpolate(&mut self, editor: &mut Editor<'_>, value: Value, depth: usize) -> Option<Value> {
        let value = editor.resolve(value);
        if value.is_global() {
            return Some(value);
        } else if let Some(&known) = self.done.get(&value) {
            return Some(known);
        }
        let is_float = matches!(editor.ty(editor.scalar_type(editor.type_of(value)?)), Type::Float { .. });
        let result = if let Some((pointer, path)) = input_behind(editor, value).filter(|_| is_float) {
            let path = editor.constant_path(&path);
            let (pointer, result) =
                (editor.insert_chain(self.user, pointer, &path), editor.insert_copy(self.user, self.user));
            editor.set_arg(result, INTERPOLANT, pointer);
            editor.set_type(result, editor.type_of(value)?);
            result
        } else {
            let rearranges = matches!(
                editor.form(value),
                Form::Copy { .. }
                    | Form::Extract { .. }
                    | Form::Insert { .. }
                    | Form::Shuffle { .. }
                    | Form::Construct { .. }
            );
            (rearranges && Cap::EXPRESSION.admits(depth + 1, editor)).then_some(())?;
            let operands = SmallVec::<[Value; 4]>::from_slice(editor.inst(value).args());
            let operands: Vec<Value> = operands
                .into_iter()
                .map(|operand| self.interpolate(editor, operand, depth + 1))
                .collect::<Option<_>>()?;
            let result = editor.insert_copy(self.user, value);
            operands.into_iter().enumerate().for_each(|(place, operand)| editor.set_arg(result, place, operand));
            result
        };
        Some(*self.done.entry(value).or_insert(result))
    }
}

/// The pointer into an input that a value was loaded through, and the path to the value from there.
fn input_behind(editor: &Editor<'_>, mut value: Value) -> Option<(Value, SmallVec<[u32; 4]>)> {
    let mut whole_path = SmallVec::new();
    while let Form::Extract { composite, path } = editor.form(value) {
        whole_path.insert_from_slice(0, path);
        value = composite;
    }
    let Form::Load { pointer, .. } = editor.form(value) else { return None };
    (editor.storage_class(pointer) == Some(StorageClass::Input)).then_some((pointer, whole_path))
}
