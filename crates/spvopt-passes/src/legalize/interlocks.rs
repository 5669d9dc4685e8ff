//! Giving a fragment shader the one critical section that it may have.
//!
//! HLSL front ends bracket each access to a rasterizer-ordered view. The section that replaces those covers them all,
//! and stands outside every construct, so that each invocation enters and leaves it exactly once.

use crate::calls::merge_returns;
use spvopt_format::{ExecutionModel, Op};
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Block, Editor, Form, Inst, Module, Query, Value};

const BRACKETS: [Op; 2] = [Op::BeginInvocationInterlockEXT, Op::EndInvocationInterlockEXT];

pub fn place_interlocks(module: &mut Module) {
    let mut locks: Vec<bool> =
        module.bodies().map(|body| body.all_insts().any(|inst| BRACKETS.contains(&inst.op()))).collect();
    if !locks.contains(&true) || module.functions().iter().any(|function| function.is_frozen()) {
        return;
    }
    let graph = CallGraph::new(module);
    for &index in graph.bottom_up() {
        locks[index] |= graph.callees(index).any(|callee| locks[callee]);
    }
    let is_site = |inst: Inst<'_>| match inst.form() {
        Form::Call { callee, .. } => graph.index_of(callee).is_some_and(|callee| locks[callee]),
        _ => BRACKETS.contains(&inst.op()),
    };
    let fragments = module.globals.entry_points().filter(|entry| entry.model == ExecutionModel::Fragment);
    let entries: Vec<usize> =
        fragments.filter_map(|entry| graph.index_of(entry.function)).filter(|&index| locks[index]).collect();
    if !entries.iter().all(|&entry| enclose(&mut module.edit(entry), is_site).is_some()) {
        return;
    }
    for &entry in &entries {
        for callee in graph.reached_from(entry).into_iter().filter(|&callee| callee != entry && locks[callee]) {
            let mut editor = module.edit(callee);
            let all = editor.values_in_order();
            remove_brackets(&mut editor, &all);
        }
    }
}

fn remove_brackets(editor: &mut Editor<'_>, values: &[Value]) {
    for &value in values {
        if BRACKETS.contains(&editor.op(value)) {
            editor.remove(value);
        }
    }
}

fn enclose(editor: &mut Editor<'_>, is_site: impl Fn(Inst<'_>) -> bool) -> Option<()> {
    let sites_in = |editor: &Editor<'_>| -> Vec<Value> {
        editor.values_in_order().into_iter().filter(|&value| is_site(editor.inst(value))).collect()
    };
    let is_outside = |editor: &Editor<'_>, block: Block| {
        editor.constructs().around(block).header.is_none() && !editor.is_loop_header(block)
    };
    let sites = sites_in(editor);
    let is_placed = sites.iter().map(|&site| editor.op(site)).eq(BRACKETS)
        && sites.iter().all(|&site| editor.inst(site).block().is_some_and(|block| is_outside(editor, block)));
    if is_placed || sites.is_empty() {
        return Some(());
    }
    merge_returns(editor).then_some(())?;
    editor.tidy();

    let sites = sites_in(editor);
    let (&first, &last, blocks) = (sites.first()?, sites.last()?, editor.order().blocks());
    let place = |site| editor.order().position(editor.inst(site).block()?);
    let &before = blocks[..=place(first)?].iter().rev().find(|&&block| is_outside(editor, block))?;
    let &after = blocks[place(last)?..].iter().find(|&&block| is_outside(editor, block))?;
    let begin = if editor.inst(first).block() == Some(before) { first } else { editor.terminator(before).value() };
    let end =
        if editor.inst(last).block() == Some(after) { editor.next(last)? } else { editor.first_after_phis(after) };
    for (anchor, op) in [begin, end].into_iter().zip(BRACKETS) {
        editor.insert(anchor, op, None, &[], &[]);
    }
    remove_brackets(editor, &sites);
    Some(())
}
