//! Marking the built-ins that can change during an invocation as volatile, as Vulkan requires.

use super::accesses::Accesses;
use crate::module::used_variables;
use crate::{PassError, Result};
use rustc_hash::FxHashSet;
use spvopt_format::{BuiltIn, Capability, Decoration, ExecutionModel, MemoryAccess, Op, Version};
use spvopt_ir::analysis::{CallGraph, follows_scheduling};
use spvopt_ir::{EntryPoint, Globals, Marks, Module, Query, Value};

pub fn spread_volatile(module: &mut Module) -> Result {
    let (graph, globals) = (CallGraph::new(module), &module.globals);
    let (mut variables, mut readers) = (Vec::new(), FxHashSet::default());
    for entry in globals.entry_points() {
        for &variable in entry.interface.iter().filter(|&&variable| can_change(globals, entry, variable)) {
            let functions = graph.index_of(entry.function).map(|index| graph.reached_from(index));
            readers.extend(functions.into_iter().flatten().map(|function| (function, variable)));
            variables.push(variable);
        }
    }
    variables.sort();
    variables.dedup();
    if globals.has_capability(Capability::VulkanMemoryModel) {
        mark_loads(module, &variables, &readers);
        return Ok(());
    }

    variables.retain(|&variable| !globals.marks(variable).contains(Marks::VOLATILE));
    for entry in globals.entry_points() {
        let steady = entry
            .interface
            .iter()
            .filter(|&&found| variables.binary_search(&found).is_ok() && !can_change(globals, entry, found));
        if let Some(&variable) =
            steady.into_iter().find(|found| used_variables(module, &graph, entry.function).contains(found))
        {
            let (variable, model) = (globals.describe(variable), entry.model);
            return Err(PassError(format!(
                "{variable} must be Volatile for one entry point, but a {model} shader also reads it"
            )));
        }
    }
    for variable in variables {
        let notes = module.globals.with_decoration(module.globals.inst(variable).notes(), Decoration::Volatile, &[]);
        module.globals.set_notes(variable, notes);
    }
    Ok(())
}

/// The Vulkan memory model has no `Volatile` decoration, so each load says it.
fn mark_loads(module: &mut Module, variables: &[Value], readers: &FxHashSet<(usize, Value)>) {
    let mut accesses = Accesses::of(module, variables).all;
    accesses.retain(|access| {
        let body = module.body(access.function);
        readers.contains(&(access.function, access.variable)) && body.is_editable() && body.op(access.user) == Op::Load
    });
    for loads in accesses.chunk_by(|a, b| a.function == b.function) {
        let mut editor = module.edit(loads[0].function);
        for load in loads {
            let inst = editor.inst(load.user);
            let (&mask, operands) = inst.literals().split_first().unwrap_or((&0, &[]));
            if !MemoryAccess(mask).contains(MemoryAccess::Volatile) {
                let (args, literals) = (inst.args().to_vec(), [&[mask | MemoryAccess::Volatile.0], operands].concat());
                editor.rewrite(load.user, Op::Load, &args, &literals);
            }
        }
    }
}

fn can_change(globals: &Globals, entry: EntryPoint<'_>, variable: Value) -> bool {
    use ExecutionModel as Model;
    match globals.built_in_of(variable) {
        Some(BuiltIn::HelperInvocation) => entry.model == Model::Fragment && globals.version() >= Version::v1(6),
        Some(BuiltIn::RayTmaxKHR) => entry.model == Model::IntersectionKHR,
        Some(built_in) if follows_scheduling(built_in) => matches!(
            entry.model,
            Model::RayGenerationKHR
                | Model::ClosestHitKHR
                | Model::MissKHR
                | Model::IntersectionKHR
                | Model::CallableKHR
        ),
        _ => false,
    }
}
