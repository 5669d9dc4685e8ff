//! Giving each entry point its own copy of the `Private` variables that hold resources, so that they can become local.

use super::is_copy_of_resource;
use crate::memory::private_to_local;
use crate::resources::variables::{derive_variable, held_type, retire_variables, variables_where};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::StorageClass;
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Module, Query, Value};

pub fn localize_private_resources(module: &mut Module) {
    let globals = &module.globals;
    let mut shared = variables_where(globals, |variable| {
        globals.storage_class(variable) == Some(StorageClass::Private)
            && is_copy_of_resource(globals, held_type(globals, variable))
    });
    if shared.is_empty() || globals.entry_points().count() < 2 {
        return;
    }
    let entries: FxHashSet<Value> = globals.entry_points().map(|entry| entry.function).collect();
    let graph = CallGraph::new(module);
    let others = module.functions().iter().enumerate().filter(|&(index, function)| {
        graph.call_count(index) > 0 || function.is_frozen() || !entries.contains(&function.value())
    });
    let users = others.flat_map(|(_, function)| function.all_insts()).chain(globals.variables());
    let stays: FxHashSet<Value> = users.flat_map(|inst| inst.args()).copied().filter(|arg| arg.is_global()).collect();
    shared.retain(|variable| !stays.contains(variable));

    let mut heirs: FxHashMap<Value, Vec<Value>> = shared.into_iter().map(|variable| (variable, Vec::new())).collect();
    module.edit_each(|editor| {
        let mut own = FxHashMap::default();
        for value in editor.values_in_order() {
            for position in 0..editor.inst(value).args().len() {
                let old = editor.inst(value).args()[position];
                let Some(copies) = heirs.get_mut(&old) else { continue };
                let copy = *own.entry(old).or_insert_with(|| {
                    let (ty, initializer) = (held_type(editor.globals, old), editor.inst(old).args().to_vec());
                    let copy = derive_variable(editor.globals, old, ty, "");
                    editor.globals.set_args(copy, &initializer);
                    copies.push(copy);
                    copy
                });
                editor.set_arg(value, position, copy);
            }
        }
    });
    retire_variables(module, &heirs);
    private_to_local(module);
}
