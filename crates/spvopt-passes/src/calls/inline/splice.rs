//! Putting a copy of a function in place of one call.
//!
//! ```text
//! a;  x = f(y);  b;    →    a;  f's code, with y for its parameter;  b, with f's result for x
//! ```
//!
//! The function must be tidy, and have at most one return, outside all its constructs.

use super::callee::{Callee, Site};
use crate::debug::CallSite;
use smallvec::SmallVec;
use spvopt_format::{DebugOp, Op};
use spvopt_ir::edit::Graft;
use spvopt_ir::{Block, Body, Contents, Editor, Form, Function, Marks, Query, Type, Value};

/// If the caller `will_be_simplified`, it is left with stores and copies that spare work until then.
pub fn splice(
    editor: &mut Editor<'_>,
    site: Site,
    source: &Function,
    callee: &Callee,
    will_be_simplified: bool,
) -> Graft {
    let (call, exit) = (site.call, callee.exit.map(|(block, _)| block));
    let resets_variables = will_be_simplified && site.in_loop;
    let copy = |editor: &mut Editor<'_>| copy_code(editor, call, source, exit, resets_variables);
    // A stub in a continue construct must branch on, and a call that never returns cuts off what follows it.
    let graft = if exit.is_some() && !site.under_continue { editor.staying_tidy(copy) } else { copy(editor) };

    match (callee.exit.and_then(|(_, value)| value), editor.type_of(call)) {
        // An alias would take a walk over the whole caller to resolve.
        (Some(result), Some(ty)) if will_be_simplified && is_plain_data(editor, ty) => {
            editor.rewrite(call, Op::CopyObject, &[graft.value(result)], &[]);
        }
        (Some(result), _) => _ = editor.forward(call, graft.value(result)),
        // The call never returns, so what uses it is about to go.
        (None, Some(ty)) if callee.exit.is_none() && editor.ty(ty) != Type::Void => {
            let undef = editor.globals.undef(ty);
            editor.replace(call, undef);
        }
        _ => editor.remove(call),
    }
    graft
}

fn copy_code(
    editor: &mut Editor<'_>,
    call: Value,
    source: &Function,
    exit: Option<Block>,
    resets_variables: bool,
) -> Graft {
    let arguments = arguments(editor, call, source);
    let (first_copy, is_straight) = (editor.value_count(), exit == Some(source.entry()));
    let graft =
        if is_straight { editor.graft_before(call, source, &arguments) } else { editor.graft(source, &arguments) };
    let location = editor.local(call).location();
    // Where the callee's code begins, until the call's block is split.
    let start = source.first(source.entry()).filter(|_| is_straight).map(|first| graft.value(first));
    let start = start.filter(|&first| editor.is_present(first)).unwrap_or(call);
    let last_copy = editor.value_count();
    for variable in source.variables() {
        if let Some(store) = start_afresh(editor, start, graft.value(variable), resets_variables) {
            editor.set_location(store, location);
        }
    }
    if editor.globals.has_debug_info() {
        adopt_debug_info(editor, call, editor.values_since(first_copy).take(last_copy - first_copy));
    }
    if let Some(head) = editor.local(call).block().filter(|_| !is_straight) {
        let tail = editor.split_block(call);
        editor.jump(head, graft.block(source.entry()));
        exit.into_iter().for_each(|exit| editor.jump(graft.block(exit), tail));
    }
    graft
}

fn is_plain_data(code: &impl Query, ty: Value) -> bool {
    code.allows_phi(ty) && !code.contents(ty).contains(Contents::POINTER)
}

fn arguments(editor: &mut Editor<'_>, call: Value, source: &Function) -> SmallVec<[Value; 8]> {
    let Form::Call { arguments, .. } = editor.form(call) else { return SmallVec::new() };
    let mut arguments = SmallVec::from_slice(arguments);
    for (&parameter, argument) in source.parameters().iter().zip(&mut arguments) {
        let callee = Body { globals: editor.globals, function: source };
        if callee.marks(parameter).contains(Marks::NON_UNIFORM) {
            let ty = callee.type_of(parameter);
            *argument = editor.insert(call, Op::CopyObject, ty, &[*argument], &[]);
            editor.mark_non_uniform(*argument);
        }
    }
    arguments
}

/// A callee's variables start afresh on every call, so an initializer becomes a store, which is returned. With `resets`
/// a variable without one is given an undefined value, so that SSA need not carry it around the caller's loops.
fn start_afresh(editor: &mut Editor<'_>, anchor: Value, variable: Value, resets: bool) -> Option<Value> {
    let start = editor.take_initializer(variable).or_else(|| {
        let ty = resets.then(|| editor.pointee(variable))?.filter(|&ty| is_plain_data(editor, ty))?;
        Some(editor.globals.undef(ty))
    })?;
    Some(editor.insert(anchor, Op::Store, None, &[variable, start], &[]))
}

/// Puts the copied instructions' scopes under the call, and drops what says that they are a function.
fn adopt_debug_info(editor: &mut Editor<'_>, call: Value, copies: impl Iterator<Item = Value>) {
    let mut site = CallSite::at(editor.globals, editor.inst(call).location());
    let mut last = None;
    for value in copies {
        if editor.local(value).block().is_none() {
            continue;
        }
        match editor.debug_info(value) {
            Some((DebugOp::FunctionDefinition, _)) => editor.remove(value),
            Some((DebugOp::Declare, _)) => editor.follow_subject(value),
            _ => {}
        }
        if let Some(site) = site.as_mut().filter(|_| editor.is_present(value)) {
            let old = editor.inst(value).location();
            // Neighbours mostly share a location, which saves looking it up.
            let new = match last {
                Some((known, new)) if known == old => new,
                _ => site.relocate(editor.globals, old),
            };
            last = Some((old, new));
            editor.set_location(value, new);
        }
    }
}
