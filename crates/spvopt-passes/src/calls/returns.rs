//! Giving a function one return, outside all its constructs, so that it can be inlined.
//!
//! ```text
//! if (c) return a;  b;  return d;    →    switch (0) { default: if (c) break;  b; }  return phi(a, d);
//! ```

use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::edit::Exit;
use spvopt_ir::{Block, Editor, Form, Function, MAX_NESTING, Marks, Query, Type, Value};

/// The blocks that return, each with its value.
pub fn returns(function: &Function) -> impl Iterator<Item = (Block, Option<Value>)> {
    function.blocks().filter_map(|block| match function.terminator(block).form() {
        Form::Return { value } => Some((block, value)),
        _ => None,
    })
}

/// The deepest nesting of constructs in a function.
pub fn depth(function: &Function) -> u32 {
    let constructs = function.constructs();
    function.blocks().map(|block| constructs.inside(function, block).depth).max().unwrap_or(0)
}

/// Returns whether the function now has at most one return, outside all constructs.
pub fn merge_returns(editor: &mut Editor<'_>) -> bool {
    if has_one_plain_return(editor) {
        return true;
    }
    if depth(editor) >= MAX_NESTING {
        return false;
    }
    let found: SmallVec<[(Block, Option<Value>); 4]> = returns(editor).collect();
    let constructs = editor.constructs();
    if found.iter().all(|&(block, _)| constructs.around(block).breakable.is_none()) || editor.can_always_repair() {
        merge(editor, &found)
    } else {
        editor.attempt(|editor| merge(editor, &found))
    }
}

/// The same, unless that leaves a switch with one case.
pub fn merge_returns_adding_no_switch(editor: &mut Editor<'_>) -> bool {
    has_one_plain_return(editor) || editor.attempt_adding_no_switch(merge_returns)
}

fn has_one_plain_return(function: &Function) -> bool {
    let mut blocks = returns(function).map(|(block, _)| block);
    let is_plain = |only| only == function.entry() || function.constructs().around(only).header.is_none();
    blocks.next().is_none_or(is_plain) && blocks.next().is_none()
}

/// Front ends mark either the function, or each value that it returns.
fn inherit_result_precision(editor: &mut Editor<'_>, phi: Value, found: &[(Block, Option<Value>)]) {
    let mut values = found.iter().filter_map(|&(_, value)| value);
    let are_relaxed = values.clone().all(|value| editor.marks(value).contains(Marks::RELAXED_PRECISION));
    editor.inherit_precision(phi, values.next().filter(|_| are_relaxed).unwrap_or(editor.value()));
}

fn merge(editor: &mut Editor<'_>, found: &[(Block, Option<Value>)]) -> bool {
    let constructs = editor.constructs().clone();
    let result_type = editor.type_of(editor.value()).filter(|&ty| editor.ty(ty) != Type::Void);
    let exit = editor.add_block();
    let (last, location) = (editor.terminator(exit).value(), editor.terminator(found[found.len() - 1].0).location());
    editor.set_location(last, location);

    // An image or a logical pointer cannot pass through a phi, and waits in a variable until legalization.
    let variable = result_type.filter(|&ty| !editor.allows_phi(ty)).map(|ty| editor.add_variable(ty, None));
    let phi = result_type.filter(|_| variable.is_none()).map(|ty| editor.add_phi(exit, ty, &[]));
    let result = phi.or_else(|| variable.map(|variable| editor.append(exit, Op::Load, result_type, &[variable], &[])));
    editor.make_return(exit, result);
    if let Some(phi) = phi {
        inherit_result_precision(editor, phi, found);
    }

    let mut exits = Vec::with_capacity(found.len());
    for &(block, value) in found {
        if let (Some(variable), Some(value)) = (variable, value) {
            editor.append(block, Op::Store, None, &[variable, value], &[]);
        }
        exits.push(Exit {
            block,
            nesting: constructs.around(block),
            values: value.filter(|_| phi.is_some()).into_iter().collect(),
        });
    }
    let needs_repair = editor.route_exits(exits, exit, phi.as_slice(), None, &constructs);
    if editor.is_structured() {
        let entry = editor.entry();
        let body = editor.split_block(editor.terminator(entry).value());
        editor.open_wrapper(entry, body, exit);
    }
    !needs_repair || editor.repair_ssa()
}
