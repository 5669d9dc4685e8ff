//! Inlining the calls that keep a module from being legal, even of functions that are marked `DontInline`.

use super::obstacles::{self, Obstacle};
use super::pointer_types;
use crate::calls::{Inliner, Which, allow_inlining};
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Form, Module, Query};

/// Inlines at once, with no simplification, if some call passes a pointer of another type than its parameter's. A
/// callee that was simplified first would take shared memory for its own.
pub fn inline_mistyped_calls(module: &mut Module) {
    let mistyped = obstacles::mistyped_calls(module);
    if !mistyped.is_empty() {
        permit_inlining(module, &mistyped, true);
        Inliner::new(module, Which::Permitted).run(module);
        crate::module::remove_dead_functions(module);
        module.edit_each(pointer_types::repair_pointer_types);
    }
}

/// Drops `DontInline` from the functions that obstacles are in or call. With `spreads` it also goes from those that
/// may share the obstacle: their callers, and the callees that they hand pointers on to. Returns whether any had it.
pub fn permit_inlining(module: &mut Module, obstacles: &[Obstacle], spreads: bool) -> bool {
    let graph = CallGraph::new(module);
    let mut is_needed = vec![false; module.functions().len()];
    for obstacle in obstacles {
        let callee = match module.body(obstacle.function).form(obstacle.value) {
            Form::Call { callee, .. } => graph.index_of(callee),
            _ => None,
        };
        is_needed[callee.unwrap_or(obstacle.function)] = true;
    }
    if spreads {
        let takes_pointers = |&index: &usize| {
            let body = module.body(index);
            body.parameters().iter().any(|&parameter| body.pointee(parameter).is_some())
        };
        for &index in graph.bottom_up().iter().rev() {
            if is_needed[index] && takes_pointers(&index) {
                graph.callees(index).filter(takes_pointers).for_each(|callee| is_needed[callee] = true);
            }
        }
        for &index in graph.bottom_up() {
            is_needed[index] |= graph.callees(index).any(|callee| is_needed[callee]);
        }
    }
    let mut has_changed = false;
    for index in (0..is_needed.len()).filter(|&index| is_needed[index] && graph.call_count(index) > 0) {
        let function = module.functions()[index].value();
        has_changed |= allow_inlining(&mut module.globals, function);
    }
    has_changed
}
