//! Renumbering descriptor sets and bindings.

use super::variables::{held_type, redecorate, slot_of, variables_where};
use crate::module::used_variables;
use crate::{PassError, Result};
use rustc_hash::FxHashMap;
use spvopt_format::Decoration;
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Globals, Module, Query, Type, Value};

pub fn switch_set(globals: &mut Globals, from: u32, to: u32) {
    for variable in globals.variables().map(|inst| inst.value()).collect::<Vec<_>>() {
        if globals.decoration_word(variable, Decoration::DescriptorSet) == Some(from) {
            redecorate(globals, variable, Decoration::DescriptorSet, to);
        }
    }
}

/// Raises bindings until no entry point uses two variables with the same one. The variables keep their order, in
/// which a sampler comes after whatever shares its binding, so one pass in that order settles them all.
pub fn resolve_conflicts(module: &mut Module) -> Result {
    let (graph, globals) = (CallGraph::new(module), &module.globals);
    let mut users: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    for entry in globals.entry_points() {
        for variable in used_variables(module, &graph, entry.function) {
            users.entry(variable).or_default().push(entry.value);
        }
    }
    let mut variables = variables_where(globals, |variable| users.contains_key(&variable));
    let is_sampler = |variable| globals.ty(globals.innermost(held_type(globals, variable))) == Type::Sampler;
    variables.sort_by_cached_key(|&variable| (slot_of(globals, variable), is_sampler(variable)));

    let mut first_free: FxHashMap<(Value, u32), u64> = FxHashMap::default();
    for variable in variables {
        let Some((set, old)) = slot_of(&module.globals, variable) else { continue };
        let keys = users[&variable].iter().map(|&entry| (entry, set));
        let new = keys.clone().filter_map(|key| first_free.get(&key).copied()).fold(old.into(), u64::max);
        first_free.extend(keys.map(|key| (key, new + 1)));
        let none_left = |_| PassError(format!("no binding is left for {}", module.globals.describe(variable)));
        let new = new.try_into().map_err(none_left)?;
        redecorate(&mut module.globals, variable, Decoration::Binding, new);
    }
    Ok(())
}
