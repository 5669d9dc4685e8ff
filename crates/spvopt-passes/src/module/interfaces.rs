//! The variables that each entry point lists, and those that it uses.

use rustc_hash::FxHashSet;
use spvopt_format::Op;
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Globals, Module, Query, Value};

/// Takes the variables that an entry point does not use off its list, where they `may_go`.
pub fn unlist_unused(module: &mut Module, may_go: impl Fn(&Globals, Value) -> bool) {
    let graph = CallGraph::new(module);
    let mut lists = Vec::new();
    for entry in module.globals.entry_points() {
        let mut used = used_variables(module, &graph, entry.function);
        let kept = entry.interface.iter().filter(|&variable| {
            used.remove(variable) || module.globals.is_pinned(*variable) || !may_go(&module.globals, *variable)
        });
        let args: Vec<Value> = [&entry.function].into_iter().chain(kept).copied().collect();
        lists.extend((args.len() <= entry.interface.len()).then_some((entry.value, args)));
    }
    lists.into_iter().for_each(|(entry, args)| module.globals.set_args(entry, &args));
}

/// The global variables that the code of an entry point names, directly or through an initializer.
pub fn used_variables(module: &Module, graph: &CallGraph, entry_function: Value) -> FxHashSet<Value> {
    let globals = &module.globals;
    let is_variable =
        |arg: &Value| arg.is_global() && matches!(globals.op(*arg), Op::Variable | Op::UntypedVariableKHR);
    let mut used = FxHashSet::default();
    for index in graph.index_of(entry_function).map(|index| graph.reached_from(index)).unwrap_or_default() {
        for inst in module.functions()[index].all_insts() {
            for &variable in inst.args().iter().filter(|arg| is_variable(arg)) {
                let mut next = Some(variable);
                while let Some(variable) = next.filter(|&variable| used.insert(variable)) {
                    next = globals.inst(variable).args().last().copied().filter(is_variable);
                }
            }
        }
    }
    used
}
