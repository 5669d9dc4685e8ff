//! Removing local copies that are only read.
//!
//! ```text
//! a = uniforms.table;  x = a[i];     →    x = uniforms.table[i];
//! t = tile;  x = t[i];               →    x = tile[i], if nothing may write the tile in between
//! a = {1, 2};  b = {1, 2};  b[i];    →    a variable initialized to {1, 2}, and a[i]
//! ```

use crate::portability::may_index_columns;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::{Decoration, MemoryAccess, Op, StorageClass, Version};
use spvopt_ir::analysis::{
    Link, LoopNest, Memory, Move, PointerUse, Uses, VariableUses, is_ordinary_variable, is_uniform, may_move, root_of,
    visit_pointer_uses,
};
use spvopt_ir::{Body, Cap, Editor, Form, Marks, Query, Type, Value};
use std::cell::OnceCell;

/// Each level looks at its first part twice, so the cost doubles with it.
const REBUILT_DEPTH: Cap = Cap::new(8, "levels of taking a copy apart and putting it together");

/// All that is done with a variable which is never written in part.
#[derive(Debug, Default)]
struct Usage {
    stores: SmallVec<[Value; 1]>,
    /// Each with its pointer.
    loads: Vec<(Value, Value)>,
    /// Each after its base.
    chains: Vec<Value>,
}

/// A load's pointer, and a path into what it loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Source {
    load: Value,
    path: SmallVec<[u32; 4]>,
}

pub fn propagate_copies(editor: &mut Editor<'_>) {
    let variables: Vec<Value> = editor.variables().filter(|&variable| editor.op(variable) == Op::Variable).collect();
    if variables.is_empty() {
        return;
    }
    editor.tidy();
    let users = VariableUses::new(editor.body());
    let uses = Uses::among(editor.body(), users.iter(editor.body()));
    let usages: FxHashMap<Value, Usage> =
        variables.iter().filter_map(|&variable| Some((variable, usage(editor.body(), &uses, variable)?))).collect();
    if usages.is_empty() {
        return;
    }
    let mut places = editor.value_map(0);
    for block in editor.blocks() {
        editor.insts(block).zip(0u32..).for_each(|(inst, place)| places[inst.value()] = place);
    }
    let dominators = editor.dominators().clone();
    let precedes = |editor: &Editor<'_>, first: Value, second: Value| match (
        editor.inst(first).block(),
        editor.inst(second).block(),
    ) {
        (Some(a), Some(b)) => {
            if a == b {
                places[first] < places[second]
            } else {
                dominators.dominates(a, b)
            }
        }
        _ => false,
    };

    let mut tables: FxHashMap<_, Value> = FxHashMap::default();
    // Once a variable is a source, its snapshot of uses is out of date.
    let mut is_settled = editor.value_map(false);
    let (nest, memory, global_memory) = (OnceCell::new(), OnceCell::new(), editor.globals.memory().clone());
    let allows_columns = OnceCell::new();
    for (variable, usage) in variables.iter().filter_map(|variable| Some((*variable, usages.get(variable)?))) {
        if let Some(constant) = only_constant(editor.body(), variable, usage) {
            usage.stores.iter().for_each(|&store| editor.remove(store));
            let alignment = editor.decoration_word(variable, Decoration::Alignment);
            // A relaxed variable may hold its elements in fewer bits.
            let is_relaxed = editor.marks(variable).contains(Marks::RELAXED_PRECISION);
            match *tables.entry((editor.type_of(variable), constant, alignment, is_relaxed)).or_insert(variable) {
                first if first != variable => editor.replace(variable, first),
                _ if usage.stores.is_empty() => {}
                _ => editor.rewrite(variable, Op::Variable, &[constant], &[StorageClass::Function.0]),
            }
            continue;
        }
        let &[store] = usage.stores.as_slice() else { continue };
        let Form::Store { value, .. } = editor.form(store) else { continue };
        let Some(source) = source_of(editor.body(), value, 0).filter(|_| !is_settled[variable]) else { continue };
        let Form::Load { pointer, .. } = editor.form(source.load) else { continue };
        let root = root_of(editor, pointer);
        let is_never_rewritten = usages.get(&root).is_some_and(|original| match *original.stores {
            [only] => precedes(editor, only, source.load),
            ref stores => stores.is_empty(),
        });
        // A copy of memory that can change is how a program caches it, for the loops that follow.
        let is_no_cache = || {
            let nest = nest.get_or_init(|| LoopNest::new(editor));
            let loop_of = |value| editor.inst(value).block().and_then(|block| nest.innermost(block));
            editor.is_structured() && usage.loads.iter().all(|&(load, _)| loop_of(load) == loop_of(source.load))
        };
        let is_intact = || {
            let memory = memory.get_or_init(|| Memory::new(editor.body(), &global_memory));
            memory.is_intact_at(editor.body(), source.load, usage.loads.iter().map(|&(load, _)| load))
        };
        let may_read_later = |how: Move| {
            let allows = |how| may_move(editor.body(), source.load, how).is_ok();
            allows(if is_never_rewritten { how.past_no_writes() } else { how })
                || allows(how.past_no_aliases()) && is_no_cache() && is_intact()
        };
        let stays_in_its_loop = || {
            let nest = nest.get_or_init(|| LoopNest::new(editor));
            let Some(header) = editor.inst(source.load).block().and_then(|home| nest.innermost(home)) else {
                return true;
            };
            usage
                .loads
                .iter()
                .all(|&(load, _)| editor.inst(load).block().is_some_and(|block| nest.contains(header, block)))
        };
        let is_undecorated = editor.marks(pointer).is_empty() || pointer == root;
        let allows_index = |ty, index| match (editor.op(ty), editor.storage_class(pointer)) {
            // An array in the push constants may only have a dynamically uniform index, unlike a copy of it.
            (Op::TypeArray, Some(StorageClass::PushConstant)) => is_uniform(editor.body(), index),
            (
                Op::TypeMatrix,
                Some(StorageClass::PushConstant | StorageClass::Uniform | StorageClass::StorageBuffer),
            ) => editor.is_constant(index) || *allows_columns.get_or_init(|| may_index_columns(editor.globals)),
            _ => true,
        };
        let allows_indices = usage.chains.iter().all(|&chain| all_indices(editor.body(), chain, allows_index));
        // The original need not be as well aligned as the copy.
        let promises_alignment = |&(load, _): &(Value, Value)| matches!(editor.form(load), Form::Load { access, .. } if access.contains(MemoryAccess::Aligned));
        if (may_read_later(Move::RECOMPUTE) || may_read_later(Move::DELAY) && stays_in_its_loop())
            && is_undecorated
            && allows_indices
            && !usage.loads.iter().any(promises_alignment)
            && usage.loads.iter().all(|&(load, _)| precedes(editor, store, load))
            && usage.chains.iter().all(|&chain| precedes(editor, store, chain))
            && redirect(editor, variable, store, usage, pointer, &source.path)
            && root.is_local()
        {
            is_settled[root] = true;
        }
    }
}

fn usage(body: Body<'_>, uses: &Uses, variable: Value) -> Option<Usage> {
    let (mut usage, mut is_understood) = (Usage::default(), is_ordinary_variable(&body, variable));
    let (mut pointer, mut next) = (variable, 0);
    while is_understood {
        for &user in uses.of(pointer) {
            visit_pointer_uses(&body, body.inst(user), |operand, how| match how {
                _ if operand != pointer => {}
                PointerUse::Load { is_plain: true } => usage.loads.push((user, pointer)),
                PointerUse::Store { is_plain: true, .. } if pointer == variable => usage.stores.push(user),
                PointerUse::Part(_) => usage.chains.push(user),
                PointerUse::Debug => {}
                _ => is_understood = false,
            });
        }
        let Some(&chain) = usage.chains.get(next) else { break };
        (pointer, next) = (chain, next + 1);
    }
    is_understood.then_some(usage)
}

/// Whether something holds of each index of a chain, with the type that it selects from.
fn all_indices(body: Body<'_>, chain: Value, holds: impl Fn(Value, Value) -> bool) -> bool {
    let Some(Link { base, path: Some(indices), .. }) = Link::of(body.inst(chain)) else { return false };
    let descend = |ty, &index: &Value| {
        let part = body.part_type(ty, body.scalar(index).unwrap_or(0).try_into().ok()?);
        part.filter(|_| holds(ty, index))
    };
    body.pointee(base).and_then(|whole| indices.iter().try_fold(whole, descend)).is_some()
}

/// The constant that is all a variable ever holds.
fn only_constant(body: Body<'_>, variable: Value, usage: &Usage) -> Option<Value> {
    let stored = usage.stores.iter().filter_map(|&store| match body.form(store) {
        Form::Store { value, .. } => Some(value),
        _ => None,
    });
    let mut values = body.initializer(variable).into_iter().chain(stored);
    values.next().filter(|&first| body.is_constant(first) && values.all(|other| other == first))
}

/// The memory that a value is a copy of, perhaps under another layout.
fn source_of(body: Body<'_>, value: Value, depth: usize) -> Option<Source> {
    let inst = body.inst(value);
    let source_of = |operand| source_of(body, operand, depth + 1);
    match inst.form() {
        _ if !REBUILT_DEPTH.admits(depth, &body) => None,
        Form::Load { access, .. } if access == MemoryAccess::None => {
            Some(Source { load: inst.value(), path: SmallVec::new() })
        }
        Form::Extract { composite, path } => source_of(composite).map(|mut source| {
            source.path.extend_from_slice(path);
            source
        }),
        Form::Construct { parts }
            if !matches!(body.value_type(value), Type::Vector { .. } | Type::Cooperative { .. }) =>
        {
            let mut whole = source_of(*parts.first()?)?;
            whole.path.pop();
            let is_part = |(&part, index): (&Value, u32)| {
                source_of(part).is_some_and(|source| {
                    source.load == whole.load && source.path.split_last() == Some((&index, &whole.path))
                })
            };
            let ty = body.type_along(body.type_of(whole.load)?, &whole.path)?;
            let is_alike = body.op(ty) == body.op(inst.ty()?) && body.part_count(ty) == Some(parts.len() as u32);
            (is_alike && parts.iter().zip(0..).all(is_part)).then_some(whole)
        }
        _ if inst.op() == Op::CopyLogical => source_of(*inst.args().first()?),
        _ => None,
    }
}

/// Makes a variable's readers read through `pointer` and `path` instead, if their types allow it.
fn redirect(
    editor: &mut Editor<'_>,
    variable: Value,
    store: Value,
    usage: &Usage,
    pointer: Value,
    path: &[u32],
) -> bool {
    let Some((storage, pointees)) =
        editor.storage_class(pointer).zip(source_types(editor.body(), variable, usage, pointer, path))
    else {
        return false;
    };
    let can_convert = editor.globals.version() >= Version::v1(4);
    if !can_convert && usage.loads.iter().any(|(load, from)| editor.type_of(*load) != Some(pointees[from])) {
        return false;
    }
    let mut readers = usage.chains.clone();
    for &(load, from) in &usage.loads {
        if editor.type_of(load) == Some(pointees[&from]) {
            readers.push(load);
        } else {
            let original = editor.insert_copy(load, load);
            editor.set_type(original, pointees[&from]);
            editor.rewrite(load, Op::CopyLogical, &[original], &[]);
            readers.push(original);
        }
    }
    for chain in &usage.chains {
        let ty = editor.globals.pointer_type(storage, pointees[chain]);
        editor.set_type(*chain, ty);
    }
    let path = editor.constant_path(path);
    let base = editor.insert_chain(store, pointer, &path);
    editor.remove(store);
    readers.into_iter().for_each(|reader| editor.replace_arg(reader, variable, base));
    editor.remove(variable);
    true
}

/// What the variable and each of its chains will point to.
fn source_types(
    body: Body<'_>,
    variable: Value,
    usage: &Usage,
    pointer: Value,
    path: &[u32],
) -> Option<FxHashMap<Value, Value>> {
    let whole = body.type_along(body.pointee(pointer)?, path)?;
    let mut pointees: FxHashMap<Value, Value> = [(variable, whole)].into_iter().collect();
    for &chain in &usage.chains {
        let Some(Link { base, path: Some(indices), .. }) = Link::of(body.inst(chain)) else { return None };
        let descend = |ty, &index| body.part_type(ty, body.scalar(index).unwrap_or(0).try_into().ok()?);
        pointees.insert(chain, indices.iter().try_fold(*pointees.get(&base)?, descend)?);
    }
    Some(pointees)
}
