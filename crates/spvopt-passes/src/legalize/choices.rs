//! Removing the phis and selects of resources that all come from one variable.
//!
//! ```text
//! t = c ? T[i] : T[j];    →    t = T[c ? i : j];
//! if (c) t = A;           →    t = A;
//! ```
//!
//! Variables that hold resources are promoted with phis, which is not legal. Those that cannot be removed then become
//! variables again.

use super::origins::{Origin, origin};
use crate::memory::{Promotion, promote};
use crate::resources::split_whole_loads;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Op, StorageClass};
use spvopt_ir::analysis::{Uses, is_uniform};
use spvopt_ir::{Editor, Marks, Notes, Query, Value};

pub fn resolve_choices(editor: &mut Editor<'_>) {
    promote(editor, Promotion::AlsoResources);
    editor.tidy();
    split_whole_loads(editor);
    editor.resolve_aliases();
    let uses = Uses::new(editor.body());
    let (mut is_seen, mut failed) = (FxHashSet::default(), Vec::new());
    for start in editor.values_in_order() {
        if !is_choice(editor, start) || !is_seen.insert(start) {
            continue;
        }
        let (mut web, mut next) = (vec![start], 0);
        while let Some(&member) = web.get(next) {
            let neighbours = inputs(editor, member).iter().chain(uses.of(member)).copied();
            web.extend(neighbours.filter(|&other| is_choice(editor, other) && is_seen.insert(other)));
            next += 1;
        }
        if resolve(editor, &web).is_none() {
            failed.extend(web.into_iter().filter(|&member| editor.op(member) == Op::Phi));
        }
    }
    failed.into_iter().for_each(|phi| demote(editor, phi));
    editor.tidy();
}

fn is_choice(editor: &Editor<'_>, value: Value) -> bool {
    let inst = editor.inst(value);
    inst.value() == value
        && matches!(inst.op(), Op::Phi | Op::Select)
        && inst.ty().is_some_and(|ty| editor.is_resource(ty))
}

fn inputs<'a>(editor: &'a Editor<'_>, choice: Value) -> &'a [Value] {
    match (editor.op(choice), editor.inst(choice).args()) {
        (Op::Select, [_condition, arms @ ..]) => arms,
        (_, inputs) => inputs,
    }
}

/// Where code that stands for a phi or a select goes.
fn anchor(editor: &Editor<'_>, choice: Value) -> Value {
    let block = editor.inst(choice).block().filter(|_| editor.op(choice) == Op::Phi);
    block.map_or(choice, |block| editor.first_after_phis(block))
}

/// Replaces all the phis and selects that feed one another, if they choose within one variable.
fn resolve(editor: &mut Editor<'_>, web: &[Value]) -> Option<()> {
    let members: FxHashSet<Value> = web.iter().copied().collect();
    let all = web.iter().flat_map(|&member| inputs(editor, member)).map(|&input| editor.resolve(input));
    let mut sources: Vec<Value> = all.filter(|input| !members.contains(input)).collect();
    sources.sort();
    sources.dedup();
    if let [only] = *sources {
        web.iter().for_each(|&member| editor.replace(member, only));
        return Some(());
    }
    sources.retain(|&source| !editor.is_undef(source));
    let origins: Vec<Origin> = sources.iter().map(|&source| origin(editor, source)).collect::<Option<_>>()?;
    let first = origins.first()?;
    let shape = |origin: &Origin| (origin.root, origin.is_loaded, origin.path.len());
    if origins.iter().any(|other| shape(other) != shape(first)) {
        return None;
    }
    let mut varying = Vec::new();
    for (position, &index) in first.path.iter().enumerate() {
        let mut indices = origins.iter().map(|other| other.path[position]);
        if editor.scalar(index).is_none() || indices.clone().any(|other| editor.scalar(other) != editor.scalar(index)) {
            editor.element_of(editor.type_at(editor.pointee(first.root)?, &first.path[..position])?)?;
            indices.all(|other| editor.value_type(other).width() == editor.value_type(index).width()).then_some(())?;
            varying.push(position);
        }
    }

    let (mut paths, mut may_differ) = (vec![first.path.clone(); web.len()], false);
    let whole = editor.pointee(first.root);
    let descriptor_levels = match editor.storage_class(first.root) {
        Some(StorageClass::UniformConstant) => first.path.len(),
        Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
            std::iter::successors(whole, |&ty| editor.element_of(ty)).skip(1).count()
        }
        _ => 0,
    };
    for position in varying {
        let indices = sources.iter().zip(&origins).map(|(&source, origin)| (source, origin.path[position]));
        let chosen = choose_indices(editor, web, editor.type_of(first.path[position])?, indices);
        // Each index was fit for its own lanes, but lanes that chose differently now meet at one access.
        may_differ |= position < descriptor_levels && !chosen.iter().all(|&index| is_uniform(editor.body(), index));
        paths.iter_mut().zip(chosen).for_each(|(path, index)| path[position] = index);
    }
    let is_non_uniform = origins.iter().any(|origin| origin.is_non_uniform);
    for (&member, path) in web.iter().zip(paths) {
        let (anchor, ty) = (anchor(editor, member), editor.type_of(member));
        let pointer = editor.insert_chain(anchor, first.root, &path);
        let resource = if first.is_loaded { editor.insert(anchor, Op::Load, ty, &[pointer], &[]) } else { pointer };
        if may_differ {
            editor.declare_non_uniform_choice(pointer);
        } else if !path.is_empty() && (is_non_uniform || editor.marks(member).contains(Marks::NON_UNIFORM)) {
            editor.mark_non_uniform(pointer);
        }
        editor.replace(member, resource);
    }
    Some(())
}

/// Makes a web of the same form over indices, given the index of each source. Returns one for each member.
fn choose_indices(
    editor: &mut Editor<'_>,
    web: &[Value],
    ty: Value,
    sources: impl Iterator<Item = (Value, Value)>,
) -> Vec<Value> {
    let mut index_of = FxHashMap::default();
    for (source, index) in sources {
        let is_alike = editor.type_of(index) == Some(ty);
        index_of
            .insert(source, if is_alike { index } else { editor.insert(source, Op::Bitcast, Some(ty), &[index], &[]) });
    }
    let unassigned = editor.globals.scalar_constant(ty, 0);
    for &member in web {
        let (args, block) = (editor.inst(member).args().to_vec(), editor.inst(member).block());
        let twin = match block.filter(|_| editor.op(member) == Op::Phi) {
            Some(block) => editor.add_phi(block, ty, &args),
            None => editor.insert(member, Op::Select, Some(ty), &args, &[]),
        };
        index_of.insert(member, twin);
    }
    let twins: Vec<Value> = web.iter().map(|member| index_of[member]).collect();
    for &twin in &twins {
        for position in usize::from(editor.op(twin) == Op::Select)..editor.inst(twin).args().len() {
            let input = editor.resolve(editor.inst(twin).args()[position]);
            editor.set_arg(twin, position, index_of.get(&input).copied().unwrap_or(unassigned));
        }
    }
    twins
}

fn demote(editor: &mut Editor<'_>, phi: Value) {
    let inst = editor.inst(phi);
    let (Some(ty), Some(block), names) = (inst.ty(), inst.block(), inst.notes().names) else { return };
    let edges: Vec<_> = editor.predecessors(block).iter().copied().zip(inst.args().iter().copied()).collect();
    let variable = editor.add_variable(ty, None);
    editor.set_notes(variable, Notes { names, ..Notes::default() });
    for (pred, input) in edges {
        if !editor.is_undef(input) {
            editor.append(pred, Op::Store, None, &[variable, input], &[]);
        }
    }
    let load = editor.insert(anchor(editor, phi), Op::Load, Some(ty), &[variable], &[]);
    editor.replace(phi, load);
}
