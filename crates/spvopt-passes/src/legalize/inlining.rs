//! Inlining the calls that keep a module from being legal, even of functions that are marked `DontInline`.

use super::obstacles::{self, Obstacle};
use super::pointer_types;
use crate::calls::{Inliner, Which, allow_inlining};
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Form, Function, Module, Query};

/// Inlines at once, with no simplification, if some call passes a pointer of another type than its parameter's. A
/// callee that was simplified first would take shared memory for its own.
pub fn inline_mistyped_calls(module: &mut Module) {
    let mistyped = obstacles::mistyped_calls(module);
    if !mistyped.is_empty() {
        inline_obstacles(module, &mistyped, true);
        module.edit_each(pointer_types::repair_pointer_types);
    }
}

/// Inlines the functions that obstacles are in or call, despite `DontInline` and the limit on growth. With `spreads` so
/// are those that may share the obstacle: their callers, and the callees that they hand pointers on to. Returns whether
/// there were any.
pub fn inline_obstacles(module: &mut Module, obstacles: &[Obstacle], spreads: bool) -> bool {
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
    let callees: Vec<usize> =
        (0..is_needed.len()).filter(|&index| is_needed[index] && graph.call_count(index) > 0).collect();
    if callees.is_empty() {
        return false;
    }
    let revisions = |module: &Module| module.functions().iter().map(Function::revision).sum::<u64>();
    let before = revisions(module);
    for index in callees {
        let function = module.functions()[index].value();
        allow_inlining(&mut module.globals, function);
    }
    Inliner::new(module, Which::Permitted).requiring(is_needed).run(module);
    let has_changed = revisions(module) != before;
    crate::module::remove_dead_functions(module);
    has_changed
}
