//! Clamping the indices of access chains to what they index. An index counts as signed.
//!
//! ```text
//! a[i]    →    a[clamp(i, 0, length(a) - 1)]
//! ```

use super::accesses::Path;
use crate::{PassError, Result};
use spvopt_format::{AddressingModel, Capability, Glsl, Op};
use spvopt_ir::analysis::Link;
use spvopt_ir::{ChainKind, Editor, Form, Marks, Module, Query, Type, Value, integer};

pub fn clamp_indices(module: &mut Module) -> Result {
    let globals = &module.globals;
    let unbounded =
        [Capability::VariablePointers, Capability::VariablePointersStorageBuffer, Capability::RuntimeDescriptorArray];
    if !globals.has_capability(Capability::Shader) {
        return Err(PassError("works only on shaders".into()));
    } else if let Some(capability) = unbounded.into_iter().find(|&capability| globals.has_capability(capability)) {
        return Err(PassError(format!("cannot know the bounds of every access with the capability {capability}")));
    } else if let Some((model, _)) = globals.models().filter(|&(model, _)| model != AddressingModel::Logical) {
        return Err(PassError(format!("needs Logical addressing, not {model}")));
    } else if let Some(body) = module.bodies().find(|body| body.is_frozen()) {
        return Err(PassError(format!(
            "cannot clamp in {}, which has an unknown instruction",
            body.describe(body.value())
        )));
    }
    let mut outcome = Ok(());
    module.edit_each(|editor| {
        outcome = outcome
            .clone()
            .and_then(|()| editor.values_in_order().into_iter().try_for_each(|value| clamp_chain(editor, value)));
    });
    outcome
}

fn clamp_chain(editor: &mut Editor<'_>, value: Value) -> Result {
    let unbounded = |editor: &Editor<'_>| PassError(format!("cannot find the bounds of {}", editor.describe(value)));
    let Form::Chain { base, indices, kind } = editor.form(value) else { return Ok(()) };
    let (mut path, untyped_base) = match kind {
        ChainKind::Plain => (Path::from_slice(indices), None),
        ChainKind::Untyped { base_type } => (Path::from_slice(indices), Some(base_type)),
        ChainKind::Ptr | ChainKind::Raw => return Ok(()),
    };
    let (mut ty, first_index) = (untyped_base.or(editor.pointee(base)), editor.inst(value).args().len() - path.len());
    for position in 0..path.len() {
        let (Some(whole), index) = (ty, path[position]) else { break };
        path[position] = match (editor.ty(whole), editor.part_count(whole)) {
            (Type::Struct { .. }, _) => index,
            (_, Some(count)) => clamp_to_constant(editor, value, index, count),
            _ if editor.scalar(index) == Some(0) => index,
            (Type::Array { length, .. }, None) => clamp_to_value(editor, value, index, length),
            (Type::RuntimeArray { .. }, _) if untyped_base.is_some() => {
                let length =
                    untyped_base.and_then(|block| untyped_length(editor, value, block, base, &path[..position]));
                length.map_or(index, |length| clamp_to_value(editor, value, index, length))
            }
            (Type::RuntimeArray { .. }, _) => {
                let length = runtime_length(editor, value, base, &path[..position]).ok_or_else(|| unbounded(editor))?;
                clamp_to_value(editor, value, index, length)
            }
            _ => index,
        };
        if path[position] != index && path[position].is_local() && editor.marks(index).contains(Marks::NON_UNIFORM) {
            editor.mark_non_uniform(path[position]);
        }
        editor.set_arg(value, first_index + position, path[position]);
        ty = editor.type_at(whole, &[index]);
    }
    Ok(())
}

fn width_of(editor: &Editor<'_>, value: Value) -> u32 {
    editor.value_type(value).width().unwrap_or(32)
}

fn largest_signed(width: u32) -> u64 {
    integer::truncate(u64::MAX, width) >> 1
}

fn clamp_to_constant(editor: &mut Editor<'_>, anchor: Value, index: Value, count: u32) -> Value {
    let (Some(ty), width) = (editor.type_of(index), width_of(editor, index)) else { return index };
    let last = u64::from(count.saturating_sub(1)).min(largest_signed(width));
    match editor.scalar(index).map(|bits| integer::signed(bits, width)) {
        Some(known) if (0..=last as i64).contains(&known) => index,
        Some(known) => editor.globals.scalar_constant(ty, known.clamp(0, last as i64) as u64),
        None => {
            let [zero, last] = [0, last].map(|bits| editor.globals.scalar_constant(ty, bits));
            if zero == last { zero } else { editor.insert_glsl(anchor, Glsl::SClamp, ty, &[index, zero, last]) }
        }
    }
}

/// An empty array leaves index 0, which is for the device's own robustness to catch.
fn clamp_to_value(editor: &mut Editor<'_>, anchor: Value, index: Value, length: Value) -> Value {
    let width = width_of(editor, index).max(width_of(editor, length));
    let ty = editor.globals.int_type(width, false);
    let [index, length] = [(index, Op::SConvert), (length, Op::UConvert)].map(|(value, widen)| {
        if width_of(editor, value) == width { value } else { editor.insert(anchor, widen, Some(ty), &[value], &[]) }
    });
    let [zero, one, most] = [0, 1, largest_signed(width)].map(|bits| editor.globals.scalar_constant(ty, bits));
    let length = editor.insert_glsl(anchor, Glsl::UClamp, ty, &[length, one, most]);
    let last = editor.insert(anchor, Op::ISub, Some(ty), &[length, one], &[]);
    editor.insert_glsl(anchor, Glsl::SClamp, ty, &[index, zero, last])
}

/// The length of the runtime array at `path` from `base`. The struct that holds it may be in an earlier chain.
fn runtime_length(editor: &mut Editor<'_>, anchor: Value, mut base: Value, path: &[Value]) -> Option<Value> {
    let mut path = Path::from_slice(path);
    while path.is_empty() {
        let link = Link::of(editor.inst(base))?;
        (base, path) = (link.base, link.path?.into());
    }
    let member = editor.constant_index(path.pop()?)?;
    let (block, ty) = (editor.insert_chain(anchor, base, &path), editor.globals.int_type(32, false));
    if block != base && editor.marks(anchor).contains(Marks::NON_UNIFORM) {
        editor.mark_non_uniform(block);
    }
    Some(editor.insert(anchor, Op::ArrayLength, Some(ty), &[block], &[member]))
}

/// The length of a block's runtime array behind an untyped pointer. Any other, such as a descriptor heap, has none.
fn untyped_length(editor: &mut Editor<'_>, anchor: Value, block: Value, base: Value, path: &[Value]) -> Option<Value> {
    let &[member] = path else { return None };
    let member = editor.constant_index(member).filter(|_| editor.marks(block).contains(Marks::BLOCK))?;
    let ty = editor.globals.int_type(32, false);
    // A chain may start from a typed pointer, but the length must be asked of an untyped one.
    let base = match editor.pointee(base) {
        Some(_) => editor.insert(anchor, Op::UntypedAccessChainKHR, editor.type_of(anchor), &[block, base], &[]),
        None => base,
    };
    Some(editor.insert(anchor, Op::UntypedArrayLengthKHR, Some(ty), &[block, base], &[member]))
}
