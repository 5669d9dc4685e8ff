//! What a pipeline and its host see of a module without running it: modes, resources, inputs and outputs.
//!
//! The second module may lack what it does not use, whether a variable, a member or the end of an array. What it keeps
//! must be as the first declares it.

use super::pair::Side;
use crate::Resource;
use crate::module::{Module, Variable};
use crate::program::{Port, Program};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::binary::Instruction;
use spvopt_format::{Decoration, ExecutionMode, Op, OperandKind, StorageClass};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

/// Declarations of one binding beyond this many are not tried as counterparts, which keeps the work linear.
const MAX_VIEWS: usize = 64;

fn contrast(what: impl Display, [first, second]: [impl Display; 2]) -> String {
    format!("{what} is {first} in the first module and {second} in the second")
}

/// The first difference among those that no specialization affects.
pub fn compare_declarations(sides: &[Side<'_>; 2]) -> Option<String> {
    compare_modes(sides).or_else(|| compare_resources(sides))
}

/// The first difference among those that only show once the constants have values.
pub fn compare_programs([first, second]: [&Program; 2]) -> Option<String> {
    if first.workgroup_size != second.workgroup_size {
        let sizes = [first, second].map(|program| program.workgroup_size.map(|extent| extent.to_string()).join("x"));
        return Some(contrast("the workgroup size", sizes));
    }
    let ports: FxHashMap<_, &Port> = first.ports.iter().map(|port| ((port.resource, port.component), port)).collect();
    second.ports.iter().find_map(|port| {
        let original = *ports.get(&(port.resource, port.component)).filter(|&&original| original != port)?;
        Some(contrast(format!("{}, component {}", port.resource, port.component), [original, port]))
    })
}

fn compare_modes(sides: &[Side<'_>; 2]) -> Option<String> {
    let [first, second] = sides.each_ref().map(modes);
    let only = |mode, side| format!("only the {side} module has the execution mode {mode}");
    let lost = first.difference(&second).next().map(|mode| only(mode, "first"));
    lost.or_else(|| second.difference(&first).next().map(|mode| only(mode, "second")))
}

/// Each mode in words. The workgroup size has three spellings, so it is left to [`compare_programs`].
fn modes(&Side { module, entry }: &Side<'_>) -> BTreeSet<String> {
    let describe = |&(mode, operands): &(ExecutionMode, &[u32])| {
        let parameters = OperandKind::ExecutionMode.enumerant(mode.0).map_or(&[][..], |info| info.parameters());
        let takes_ids = parameters.first().is_some_and(|parameter| parameter.kind.is_id());
        operands.iter().fold(mode.to_string(), |text, &word| match module.definition(word).filter(|_| takes_ids) {
            Some(Instruction { op: Op::ConstantNull, .. }) => format!("{text} 0"),
            Some(Instruction { op: Op::Constant | Op::TypeFloat, operands: &[value, ..], .. }) => {
                format!("{text} {value}")
            }
            Some(Instruction { op, .. }) => format!("{text} {op}"),
            None => format!("{text} {word}"),
        })
    };
    let is_size = |mode| matches!(mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId);
    module.modes(entry).iter().filter(|&&(mode, _)| !is_size(mode)).map(describe).collect()
}

/// A variable that the host binds something to.
struct View {
    id: u32,
    storage: StorageClass,
    /// The type of one descriptor. An untyped variable need not have one.
    ty: Option<u32>,
    /// How many descriptors there are, in however many dimensions, if that is fixed.
    count: Option<u32>,
}

impl View {
    fn new(module: &Module<'_>, id: u32, storage: StorageClass, mut ty: Option<u32>) -> Self {
        let mut count = ty.map(|_| 1u32);
        while let Some(array) = ty.and_then(|ty| module.definition(ty))
            && let (Op::TypeArray | Op::TypeRuntimeArray, &[element, ref length @ ..]) = (array.op, array.operands)
            && module.position(element).is_some_and(|position| position + 1 < array.line)
        {
            let length = length.first().and_then(|&length| literal(module, length));
            (ty, count) = (Some(element), count.zip(length).map(|(count, length)| count.saturating_mul(length)));
        }
        Self { id, storage, ty, count }
    }
}

fn views(module: &Module<'_>) -> BTreeMap<Resource, Vec<View>> {
    let mut views = BTreeMap::<_, Vec<_>>::new();
    for instruction in module.globals().filter(|global| matches!(global.op, Op::Variable | Op::UntypedVariableKHR)) {
        let (Some(id), Some(Variable { storage, data_type, .. })) = (instruction.result, Variable::of(&instruction))
        else {
            continue;
        };
        let pointee = || module.definition(instruction.result_type?)?.operands.get(1).copied();
        if let Some(resource) = module.resource(id, storage) {
            views.entry(resource).or_default().push(View::new(module, id, storage, data_type.or_else(pointee)));
        }
    }
    views
}

fn compare_resources(sides: &[Side<'_>; 2]) -> Option<String> {
    let modules = sides.each_ref().map(|side| side.module);
    let [originals, kept] = modules.map(views);
    let used = sides[1].module.used_by(sides[1].entry);
    let mut matched = FxHashSet::default();
    for (resource, views) in kept {
        for view in views.iter().filter(|view| used.contains(&view.id)) {
            let Some(counterparts) = originals.get(&resource) else {
                return Some(format!("only the second module has {resource}"));
            };
            let mut faults = Vec::new();
            let fits = counterparts.iter().take(MAX_VIEWS).any(|original| {
                compare_views(modules, [original, view], &mut matched).map_err(|fault| faults.push(fault)).is_ok()
            });
            if !fits && counterparts.len() <= MAX_VIEWS {
                return Some(format!("in {resource}, {}", faults[0]));
            }
        }
    }
    None
}

fn check<T: PartialEq + Display>(what: &str, values: [T; 2]) -> Result<(), String> {
    if values[0] == values[1] { Ok(()) } else { Err(contrast(what, values)) }
}

/// Something that is read from each module, at the matching one of two ids.
fn both<T>(modules: [&Module<'_>; 2], ids: [u32; 2], read: impl Fn(&Module<'_>, u32) -> T) -> [T; 2] {
    [0, 1].map(|side| read(modules[side], ids[side]))
}

fn shown(number: Option<u32>) -> String {
    number.map_or("not given".into(), |number| number.to_string())
}

/// `matched` holds the pairs of types that are known to agree.
fn compare_views(
    modules: [&Module<'_>; 2],
    views: [&View; 2],
    matched: &mut FxHashSet<[u32; 2]>,
) -> Result<(), String> {
    let attachment = |module: &Module<'_>, id| shown(module.decoration(id, Decoration::InputAttachmentIndex));
    check("the input attachment index", both(modules, views.map(|view| view.id), attachment))?;
    check("the storage class", [0, 1].map(|side| modern_storage(modules[side], views[side])))?;
    if let [Some(first), Some(second)] = views.map(|view| view.count)
        && second > first
    {
        return Err(contrast("the number of descriptors", [first, second]));
    }
    let [Some(first), Some(second)] = views.map(|view| view.ty) else { return Ok(()) };
    let (mut pending, mut seen) = (vec![[first, second]], FxHashSet::default());
    while let Some(types) = pending.pop() {
        if !matched.contains(&types) && seen.insert(types) {
            compare_types(modules, types, &mut pending)?;
        }
    }
    matched.extend(seen);
    Ok(())
}

/// Before SPIR-V 1.3, a storage buffer was a `BufferBlock` in `Uniform` storage.
fn modern_storage(module: &Module<'_>, view: &View) -> StorageClass {
    let is_buffer_block = |ty| module.decoration(ty, Decoration::BufferBlock).is_some();
    if view.ty.is_some_and(is_buffer_block) { StorageClass::StorageBuffer } else { view.storage }
}

/// Compares two types but for their parts, which it adds to `pending`.
fn compare_types(modules: [&Module<'_>; 2], types: [u32; 2], pending: &mut Vec<[u32; 2]>) -> Result<(), String> {
    let [Some(first), Some(second)] = [0, 1].map(|side| modules[side].definition(types[side])) else { return Ok(()) };
    check("a type", [first.op, second.op])?;
    let stride = |module: &Module<'_>, id| shown(module.decoration(id, Decoration::ArrayStride));
    match (first.op, first.operands, second.operands) {
        (Op::TypeInt | Op::TypeFloat, &[a, ..], &[b, ..]) => check("the width of a number", [a, b])?,
        (Op::TypeVector | Op::TypeMatrix, &[a, a_count], &[b, b_count]) => {
            check("the size of a vector or matrix", [a_count, b_count])?;
            pending.push([a, b]);
        }
        (Op::TypeArray | Op::TypeRuntimeArray, &[a, ref a_length @ ..], &[b, ref b_length @ ..]) => {
            check("the stride of an array", both(modules, types, stride))?;
            if let (&[a_length], &[b_length]) = (a_length, b_length)
                && let [Some(a_length), Some(b_length)] = both(modules, [a_length, b_length], literal)
                && b_length > a_length
            {
                return Err(contrast("the length of an array", [a_length, b_length]));
            }
            pending.push([a, b]);
        }
        (Op::TypeImage, &[a, a_dim, _, ref a_rest @ ..], &[b, b_dim, _, ref b_rest @ ..]) => {
            if (a_dim, a_rest) != (b_dim, b_rest) {
                return Err("the two modules declare different kinds of image".into());
            }
            pending.push([a, b]);
        }
        (Op::TypeSampledImage, &[a], &[b]) => pending.push([a, b]),
        (Op::TypeStruct, a, b) => compare_members(modules, types, [a, b], pending)?,
        _ => {}
    }
    Ok(())
}

fn literal(module: &Module<'_>, id: u32) -> Option<u32> {
    module.definition(id).filter(|constant| constant.op == Op::Constant)?.operands.first().copied()
}

fn compare_members(
    modules: [&Module<'_>; 2],
    types: [u32; 2],
    members: [&[u32]; 2],
    pending: &mut Vec<[u32; 2]>,
) -> Result<(), String> {
    let decoration = |side: usize, member, kind| modules[side].member_decoration(types[side], member, kind);
    let placed = |side: usize| {
        (0..members[side].len() as u32)
            .filter_map(move |member| Some((decoration(side, member, Decoration::Offset)?, member)))
    };
    let originals: FxHashMap<u32, u32> = placed(0).collect();
    // An empty struct shares its offset with the member after it.
    let kept: BTreeMap<u32, u32> = placed(1).collect();
    for (offset, member) in kept {
        let original =
            *originals.get(&offset).ok_or(format!("only the second module has a member at offset {offset}"))?;
        let decorations = |kind| [decoration(0, original, kind), decoration(1, member, kind)];
        let order = |row_major: Option<u32>| if row_major.is_some() { "row-major" } else { "column-major" };
        check(&format!("the matrix at offset {offset}"), decorations(Decoration::RowMajor).map(order))?;
        check(&format!("the matrix stride at offset {offset}"), decorations(Decoration::MatrixStride).map(shown))?;
        pending.push([members[0][original as usize], members[1][member as usize]]);
    }
    Ok(())
}
