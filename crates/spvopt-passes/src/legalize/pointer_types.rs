//! Making the types of derived pointers, and of what passes through them, agree with their bases.
//!
//! A front end types a parameter as a local variable, whatever is passed. Once the call is inlined the pointer has
//! another storage class, and may point to a struct with an explicit layout. DXC also takes a buffer and the pointer to
//! it for the same thing, in aggregates of buffers, and gives a loaded image its default format.

use spvopt_format::{Op, StorageClass, Version};
use spvopt_ir::{Cap, ChainKind, Contents, Editor, Form, Query, Type, Value};

pub fn repair_pointer_types(editor: &mut Editor<'_>) {
    editor.tidy();
    for value in editor.values_in_order() {
        match editor.form(value) {
            Form::Chain { base, indices, kind: ChainKind::Plain | ChainKind::Ptr } => {
                let pointee = editor.pointee(base).and_then(|ty| editor.type_at(ty, indices));
                if let Some(held) = pointee.filter(|&held| is_taken_for_its_buffer(editor, value, held)) {
                    let path = indices.to_vec();
                    let place = editor.insert_chain(value, base, &path);
                    editor.rewrite(value, Op::Load, &[place], &[]);
                    editor.set_type(value, held);
                } else if let (Some(storage), Some(pointee)) = (editor.storage_class(base), pointee)
                    && editor.value_type(value) != (Type::Pointer { storage, pointee: Some(pointee) })
                    && editor.pointee(value).is_some()
                {
                    let ty = editor.globals.pointer_type(storage, pointee);
                    editor.set_type(value, ty);
                }
            }
            Form::Extract { composite, path } => {
                let path = path.to_vec();
                repair_extract(editor, value, composite, &path);
            }
            Form::Copy { source } | Form::Select { if_true: source, .. } => follow(editor, value, source),
            Form::Phi { inputs } if editor.pointee(value).is_some() => {
                let is_retyped =
                    |&&input: &&Value| !editor.is_undef(input) && editor.type_of(input) != editor.type_of(value);
                if let Some(&source) = inputs.iter().find(is_retyped) {
                    follow(editor, value, source);
                }
            }
            Form::Load { pointer, .. } => {
                let (Some(held), Some(wanted)) = (editor.pointee(pointer), editor.type_of(value)) else { continue };
                if held != wanted
                    && is_in_buffer(editor, pointer)
                    && editor.contents(wanted).contains(Contents::POINTER)
                {
                    editor.replace(value, pointer);
                } else if held != wanted && matches!(editor.ty(held), Type::Pointer { .. })
                    || differ_in_format(editor, held, wanted)
                {
                    editor.set_type(value, held);
                } else if needs_conversion(editor, held, wanted) {
                    let load = editor.insert_copy(value, value);
                    editor.set_type(load, held);
                    let converted = convert(editor, value, load, wanted);
                    editor.replace(value, converted);
                }
            }
            Form::Store { pointer, value: object, .. } => {
                let (Some(held), Some(given)) = (editor.pointee(pointer), editor.type_of(object)) else { continue };
                if needs_conversion(editor, given, held) {
                    let converted = convert(editor, value, object, held);
                    editor.replace_arg(value, object, converted);
                }
            }
            Form::CopyMemory { target, source, .. } => {
                let (Some(to), Some(from)) = (editor.pointee(target), editor.pointee(source)) else { continue };
                if editor.inst(value).literals().is_empty() && needs_conversion(editor, from, to) {
                    let load = editor.insert(value, Op::Load, Some(from), &[source], &[]);
                    let converted = convert(editor, value, load, to);
                    editor.rewrite(value, Op::Store, &[target, converted], &[]);
                }
            }
            _ => follow_format(editor, value),
        }
    }
}

/// Gives a sampled image the format of its image, and the reverse.
fn follow_format(editor: &mut Editor<'_>, value: Value) {
    let (Some(own), Some(given)) = (editor.type_of(value), editor.inst(value).args().first()) else { return };
    match (editor.op(value), editor.ty(own), editor.type_of(*given).map(|ty| (ty, editor.ty(ty)))) {
        (Op::SampledImage, Type::SampledImage { image }, Some((actual, _)))
            if differ_in_format(editor, image, actual) =>
        {
            let ty = editor.globals.intern(Op::TypeSampledImage, None, &[actual], &[]);
            editor.set_type(value, ty);
        }
        (Op::Image, _, Some((_, Type::SampledImage { image }))) if differ_in_format(editor, own, image) => {
            editor.set_type(value, image);
        }
        _ => {}
    }
}

/// Whether a chain that leads to a variable's pointer to a buffer is typed as that pointer itself.
fn is_taken_for_its_buffer(editor: &Editor<'_>, chain: Value, held: Value) -> bool {
    is_in_buffer(editor, chain)
        && matches!(editor.ty(held), Type::Pointer { pointee, .. } if pointee.is_some() && pointee == editor.pointee(chain))
}

pub fn is_in_buffer(editor: &Editor<'_>, pointer: Value) -> bool {
    matches!(editor.storage_class(pointer), Some(StorageClass::Uniform | StorageClass::StorageBuffer))
}

/// Takes a part from where a pointer stands for an aggregate of buffers, or for a buffer in an aggregate.
fn repair_extract(editor: &mut Editor<'_>, extract: Value, composite: Value, path: &[u32]) {
    if is_in_buffer(editor, composite) {
        let path = editor.constant_path(path);
        if editor.pointee(composite).and_then(|ty| editor.type_at(ty, &path)).is_some() {
            let part = editor.insert_chain(extract, composite, &path);
            editor.replace(extract, part);
        }
    } else if let (Form::Construct { parts }, &[index, ref rest @ ..]) = (editor.form(composite), path)
        && let Some(&part) = parts.get(index as usize).filter(|&&part| is_in_buffer(editor, part))
    {
        if rest.is_empty() { editor.replace(extract, part) } else { repair_extract(editor, extract, part, rest) }
    }
}

/// Whether two types are images that are alike in all else.
pub fn differ_in_format(code: &impl Query, first: Value, second: Value) -> bool {
    let without_format = |ty| match code.ty(ty) {
        Type::Image { sampled_type, dim, depth, arrayed, multisampled, sampled, .. } => {
            Some((sampled_type, dim, depth, arrayed, multisampled, sampled))
        }
        _ => None,
    };
    first != second && without_format(first).is_some_and(|image| without_format(second) == Some(image))
}

/// Gives a pointer or an image the type of the one that it stands for.
fn follow(editor: &mut Editor<'_>, value: Value, source: Value) {
    if let (Some(own), Some(ty)) = (editor.type_of(value), editor.type_of(source))
        && (editor.pointee(source).is_some() && own != ty || differ_in_format(editor, own, ty))
    {
        editor.set_type(value, ty);
    }
}

/// Whether two types differ, but only in layout.
fn needs_conversion(code: &impl Query, from: Value, to: Value) -> bool {
    if from == to {
        return false;
    }
    let (mut pending, mut parts) = (vec![(from, to, 1usize, 1)], 0usize);
    while let Some((from, to, repeats, depth)) = pending.pop() {
        let Some(count) = code.part_count(from).filter(|&count| code.part_count(to) == Some(count)) else {
            return false;
        };
        parts = parts.saturating_add(repeats.saturating_mul(count as usize));
        if !Cap::PARTS.admits(parts, code) || !Cap::AGGREGATE_DEPTH.admits(depth, code) {
            return false;
        }
        let repeats = match (code.op(from), code.op(to)) {
            (Op::TypeArray, Op::TypeArray) => repeats * count as usize,
            (Op::TypeStruct, Op::TypeStruct) => repeats,
            _ => return false,
        };
        let distinct = if code.op(from) == Op::TypeArray { 1 } else { count };
        let parts = (0..distinct).filter_map(|index| code.part_type(from, index).zip(code.part_type(to, index)));
        pending.extend(parts.filter(|(from, to)| from != to).map(|(from, to)| (from, to, repeats, depth + 1)));
    }
    true
}

fn convert(editor: &mut Editor<'_>, anchor: Value, value: Value, to: Value) -> Value {
    let Some(from) = editor.type_of(value).filter(|&from| from != to) else { return value };
    if editor.globals.version() >= Version::v1(4) {
        return editor.insert(anchor, Op::CopyLogical, Some(to), &[value], &[]);
    }
    let indices = 0..editor.part_count(to).unwrap_or(0);
    let convert_part = |index| {
        let part = editor.insert(anchor, Op::CompositeExtract, editor.part_type(from, index), &[value], &[index]);
        Some(convert(editor, anchor, part, editor.part_type(to, index)?))
    };
    let parts: Vec<Value> = indices.filter_map(convert_part).collect();
    editor.insert(anchor, Op::CompositeConstruct, Some(to), &parts, &[])
}
