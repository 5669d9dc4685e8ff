//! Removing what keeps functions from being inlined.
//!
//! ```text
//! f() { if (c) kill; }    →    k() { kill; }  f() { if (c) { k(); return; } }
//! ```

use rustc_hash::FxHashMap;
use spvopt_format::{FunctionControl, Op};
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Block, Form, Globals, Module, Query, Type, Value};

pub fn remove_dont_inline(module: &mut Module) {
    for index in 0..module.functions().len() {
        let function = module.functions()[index].value();
        allow_inlining(&mut module.globals, function);
    }
}

/// Drops a function's `DontInline`.
pub fn allow_inlining(globals: &mut Globals, function: Value) {
    let Form::Function { control, function_type } = globals.form(function) else { return };
    let allowed = control.without(FunctionControl::DontInline);
    if allowed != control {
        globals.rewrite(function, Op::Function, &[function_type], &[allowed.0]);
    }
}

/// In the functions that a continue construct calls, replaces each kill with a call of a function that only kills.
pub fn wrap_kills(module: &mut Module) {
    let graph = CallGraph::new(module);
    let mut pending = Vec::new();
    for body in module.bodies().filter(|body| body.is_editable()) {
        let continuing = body.blocks().filter(|&block| body.constructs().inside(&body, block).under_continue);
        pending.extend(continuing.flat_map(|block| body.function.insts(block)).filter_map(|inst| match inst.form() {
            Form::Call { callee, .. } => graph.index_of(callee),
            _ => None,
        }));
    }

    let mut is_seen = vec![false; module.functions().len()];
    let mut killers: FxHashMap<Op, Value> = FxHashMap::default();
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut is_seen[index], true) {
            continue;
        }
        pending.extend(graph.callees(index));

        if !module.functions()[index].is_editable() {
            continue;
        }
        let editor = module.edit(index);
        let ends = editor.blocks().map(|block| (block, editor.terminator(block).op()));
        let kills: Vec<(Block, Op)> =
            ends.filter(|(_, op)| matches!(*op, Op::Kill | Op::TerminateInvocation)).collect();
        drop(editor);
        let calls: Vec<(Block, Value)> = kills
            .into_iter()
            .map(|(block, op)| (block, *killers.entry(op).or_insert_with(|| add_killer(module, op))))
            .collect();

        let mut editor = module.edit(index);
        for (block, killer) in calls {
            editor.append(block, Op::FunctionCall, editor.type_of(killer), &[killer], &[]);
            let result_type = editor.type_of(editor.value()).filter(|&ty| editor.ty(ty) != Type::Void);
            let result = result_type.map(|ty| editor.globals.undef(ty));
            editor.make_return(block, result);
        }
    }
}

fn add_killer(module: &mut Module, kill: Op) -> Value {
    let void = module.globals.void_type();
    let index = module.add_function(void, &[], FunctionControl::None);
    let mut editor = module.edit(index);
    editor.set_terminator(editor.entry(), kill, &[], &[], &[]);
    editor.value()
}
