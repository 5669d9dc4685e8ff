//! Merging functions whose code is the same.
//!
//! ```text
//! f() { a; }  g() { a; }  f();  g();    →    f() { a; }  g() { a; }  f();  f();
//! ```

use rustc_hash::FxHashMap;
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Annotations, Body, Form, Inst, Module, Query, Value};

/// One piece of a function's description, with its own values and blocks numbered by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Token {
    Word(u32),
    Global(Value),
    Local(u32),
    Decorations(Annotations),
}

/// Makes the calls of each function go to the first that is identical to it, which leaves the others dead.
pub fn merge_identical_functions(module: &mut Module) {
    let graph = CallGraph::new(module);
    let mut first_with: FxHashMap<Vec<Token>, Value> = FxHashMap::default();
    let mut stand_ins: FxHashMap<Value, Value> = FxHashMap::default();
    for &index in graph.bottom_up() {
        if !module.functions()[index].is_editable() {
            continue;
        }
        let mut editor = module.edit(index);
        for value in editor.all_values() {
            if editor.is_present(value) && matches!(editor.form(value), Form::Call { .. }) {
                editor.map_args(value, |arg| stand_ins.get(&arg).copied().unwrap_or(arg));
            }
        }
        if !graph.is_root(index) {
            stand_ins.insert(editor.value(), *first_with.entry(describe(editor.body())).or_insert(editor.value()));
        }
    }
}

fn describe(body: Body<'_>) -> Vec<Token> {
    let order = body.order();
    let code = order
        .blocks()
        .iter()
        .flat_map(|&block| body.function.insts(block))
        .filter(|inst| !body.is_debug_info(inst.value()));
    let declared = [body.value()].into_iter().chain(body.parameters().iter().copied()).chain(body.variables());
    let insts: Vec<Inst<'_>> = declared.map(|value| body.inst(value)).chain(code).collect();
    let mut numbers = body.value_map(0);
    insts.iter().zip(0..).skip(1).for_each(|(inst, number)| numbers[inst.value()] = number);

    let mut tokens = Vec::new();
    for inst in insts {
        tokens.extend([Token::Decorations(inst.notes().decorations), Token::Word(inst.op().0.into())]);
        let operands = inst.ty().into_iter().chain(inst.args().iter().copied());
        tokens.extend(
            operands.map(|value| if value.is_global() { Token::Global(value) } else { Token::Local(numbers[value]) }),
        );
        tokens.extend(inst.literals().iter().copied().map(Token::Word));
    }
    for &block in order.blocks() {
        let (header, preds, succs) = (body.header(block), body.predecessors(block), body.successors(block));
        let declared = header.into_iter().flat_map(|header| [header.merge].into_iter().chain(header.continue_target));
        tokens.extend([preds.len(), succs.len()].map(|count| Token::Word(count as u32)));
        tokens.extend(
            preds
                .iter()
                .chain(succs)
                .copied()
                .chain(declared)
                .map(|other| Token::Local(order.position(other).unwrap_or(0) as u32)),
        );
        if let Some(header) = header {
            let control = header.loop_control().0 | header.selection_control().0;
            tokens.extend([control].iter().chain(body.loop_parameters(header)).copied().map(Token::Word));
        }
    }
    tokens
}
