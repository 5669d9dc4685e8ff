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
use spvopt_ir::edit::Copies;
use spvopt_ir::{Body, Contents, Editor, Form, Function, Marks, Query, Type, Value};

/// If the caller `will_be_simplified`, it is left with stores and copies that spare work until then.
pub fn splice(
    editor: &mut Editor<'_>,
    site: Site,
    source: &Function,
    callee: &Callee,
    copies: &mut Copies,
    will_be_simplified: bool,
) {
    let call = site.call;
    bind_parameters(editor, call, source, copies);
    copy_variables(editor, call, source, copies, will_be_simplified && site.in_loop);
    // A stub in a continue construct must branch on, and a call that never returns cuts off what follows it.
    if callee.exit.is_some() && !site.under_continue {
        editor.staying_tidy(|editor| copy_code(editor, call, source, callee, copies));
    } else {
        copy_code(editor, call, source, callee, copies);
    }

    match (callee.exit.and_then(|(_, value)| value), editor.type_of(call)) {
        // An alias would take a walk over the whole caller to resolve.
        (Some(result), Some(ty)) if will_be_simplified && is_plain_data(editor, ty) => {
            editor.rewrite(call, Op::CopyObject, &[copies.value(result)], &[]);
        }
        (Some(result), _) => _ = editor.forward(call, copies.value(result)),
        // The call never returns, so what uses it is about to go.
        (None, Some(ty)) if callee.exit.is_none() && editor.ty(ty) != Type::Void => {
            let undef = editor.globals.undef(ty);
            editor.replace(call, undef);
        }
        _ => editor.remove(call),
    }
}

fn copy_code(editor: &mut Editor<'_>, call: Value, source: &Function, callee: &Callee, copies: &mut Copies) {
    let first_copy = editor.value_count();
    let tail = if callee.exit.is_some_and(|(block, _)| block == source.entry()) {
        editor.clone_straight_code(source, source.entry(), call, copies);
        None
    } else {
        editor.clone_blocks(Some(source), source.order().blocks(), copies);
        Some(callee.exit.map(|(block, _)| copies.block(block)))
    };
    if editor.globals.has_debug_info() {
        adopt_debug_info(editor, call, first_copy);
    }
    if let (Some(exit), Some(head)) = (tail, editor.inst(call).block()) {
        let tail = editor.split_block(call);
        editor.jump(head, copies.block(source.entry()));
        exit.into_iter().for_each(|exit| editor.jump(exit, tail));
    }
}

fn is_plain_data(code: &impl Query, ty: Value) -> bool {
    code.allows_phi(ty) && !code.contents(ty).contains(Contents::POINTER)
}

fn bind_parameters(editor: &mut Editor<'_>, call: Value, source: &Function, copies: &mut Copies) {
    let Form::Call { arguments, .. } = editor.form(call) else { return };
    let arguments: SmallVec<[Value; 8]> = arguments.into();
    for (&parameter, mut argument) in source.parameters().iter().zip(arguments) {
        let callee = Body { globals: editor.globals, function: source };
        if callee.marks(parameter).contains(Marks::NON_UNIFORM) {
            let ty = callee.type_of(parameter);
            argument = editor.insert(call, Op::CopyObject, ty, &[argument], &[]);
            editor.mark_non_uniform(argument);
        }
        copies.map(parameter, argument);
    }
}

/// A callee's variables start afresh on every call, so an initializer becomes a store. With `resets_variables` the
/// others are given an undefined value, so that SSA need not carry them around the caller's loops.
fn copy_variables(
    editor: &mut Editor<'_>,
    call: Value,
    source: &Function,
    copies: &mut Copies,
    resets_variables: bool,
) {
    for variable in source.variables() {
        let (copy, initializer) = editor.clone_variable(source, variable);
        copies.map(variable, copy);
        let is_plain = |&ty: &Value| is_plain_data(editor, ty);
        let start = match initializer {
            None if resets_variables => editor.pointee(copy).filter(is_plain).map(|ty| editor.globals.undef(ty)),
            _ => initializer,
        };
        if let Some(start) = start {
            editor.insert(call, Op::Store, None, &[copy, start], &[]);
        }
    }
}

/// Puts the copied instructions' scopes under the call, and drops what says that they are a function.
fn adopt_debug_info(editor: &mut Editor<'_>, call: Value, first_copy: usize) {
    let mut site = CallSite::at(editor.globals, editor.inst(call).location());
    let mut last = None;
    for value in editor.values_since(first_copy) {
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
