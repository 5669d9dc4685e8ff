//! Replacing a run-time index into an array of descriptors with a switch over its constant values.
//!
//! ```text
//! x = sample(t[i]);    →    switch (i) { case 0: x = sample(t[0]);  case 1: x = sample(t[1]);  default: x = 0; }
//! ```
//!
//! Where the index may differ between lanes, a sample takes its derivatives before the switch parts them.

use super::gradients::make_gradients_explicit;
use super::variables::slot_of;
use crate::{PassError, Result};
use rustc_hash::FxHashMap;
use spvopt_format::Op;
use spvopt_ir::analysis::{Move, may_move};
use spvopt_ir::{
    Cap, ChainKind, Contents, Editor, Form, MAX_NESTING, MAX_RESULTS, Marks, Module, Query, Type, Value, ValueMap,
};

/// The specification's limit on the cases of a switch.
const MAX_CASES: u32 = 16_383;
/// An instruction may use several arrays, such as of images and of samplers. Each round deals with one.
const ARRAYS: Cap = Cap::new(8, "descriptor arrays that one instruction uses");

/// An access chain whose first index chooses a descriptor at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Choice {
    chain: Value,
    array: Value,
    index: Value,
    length: u32,
}

pub fn switch_on_indices(module: &mut Module) -> Result {
    let mut outcome = Ok(());
    module.edit_each(|editor| {
        let mut round = 0;
        while ARRAYS.allows_round(&mut round, editor) {
            let before = editor.revision();
            outcome = outcome.clone().and_then(|()| switch_once(editor));
            if editor.revision() == before {
                break;
            }
        }
    });
    outcome
}

fn choice_at(editor: &Editor<'_>, chain: Value) -> Option<Choice> {
    let Form::Chain { base: array, indices: &[index, ..], kind: ChainKind::Plain } = editor.form(chain) else {
        return None;
    };
    let is_descriptor = array.is_global() && slot_of(editor.globals, array).is_some();
    let ty = editor.pointee(array).filter(|&ty| is_descriptor && matches!(editor.ty(ty), Type::Array { .. }))?;
    (!editor.is_constant(index)).then_some(Choice { chain, array, index, length: editor.part_count(ty)? })
}

fn switch_once(editor: &mut Editor<'_>) -> Result {
    editor.tidy();
    let mut choices: ValueMap<Option<Choice>> = ValueMap::default();
    let (mut derived, mut users) = (Vec::new(), Vec::new());
    let constructs = editor.constructs().clone();
    for value in editor.values_in_order() {
        let inst = editor.inst(value);
        let Some(choice) = choice_at(editor, value).or_else(|| inst.args().iter().find_map(|&arg| choices[arg])) else {
            continue;
        };
        let names_resource = Contents::HANDLE | Contents::OPAQUE | Contents::POINTER;
        let has_room = inst.block().is_some_and(|block| constructs.around(block).depth + 1 < MAX_NESTING);
        let can_merge = inst.ty().is_none_or(|ty| editor.allows_phi(ty));
        if inst.ty().is_some_and(|ty| editor.contents(ty).intersects(names_resource)) {
            if editor.is_recomputable(value) {
                choices[value] = Some(choice);
                derived.push(value);
            }
        } else if has_room
            && can_merge
            && inst.op() != Op::Phi
            && !inst.op().is_terminator()
            && !editor.is_debug_info(value)
        {
            users.push((value, choice));
        }
    }

    // The last user of a block goes first, so that each split moves only the code up to the next.
    for &(user, choice) in users.iter().rev() {
        let mut steps = steps_to(editor, user, choice, &choices);
        let parts_lanes =
            steps.iter().chain([&choice.index]).any(|&step| editor.marks(step).contains(Marks::NON_UNIFORM));
        if parts_lanes && may_move(editor.body(), user, Move::DIVERGE).is_err() {
            if make_gradients_explicit(editor, user).is_none() {
                continue;
            }
            steps = steps_to(editor, user, choice, &choices);
        }
        if choice.length > MAX_CASES || editor.value_count() + choice.length as usize * steps.len() > MAX_RESULTS {
            return Err(PassError(format!("a switch over {} would be too large", editor.describe(choice.array))));
        }
        build_switch(editor, user, choice, &steps);
    }
    editor.remove_unused(&derived);
    Ok(())
}

/// The instructions from the chain to its user, each after its operands.
fn steps_to(editor: &Editor<'_>, user: Value, choice: Choice, choices: &ValueMap<Option<Choice>>) -> Vec<Value> {
    let (mut steps, mut stack) = (Vec::new(), vec![user]);
    let mut is_done = rustc_hash::FxHashSet::default();
    while let Some(&value) = stack.last() {
        match editor.inst(value).args().iter().find(|&&arg| choices[arg] == Some(choice) && !is_done.contains(&arg)) {
            Some(&arg) => stack.push(arg),
            None => steps.extend(stack.pop().filter(|&done| is_done.insert(done))),
        }
    }
    steps
}

fn build_switch(editor: &mut Editor<'_>, user: Value, choice: Choice, steps: &[Value]) {
    let (Some(mut head), Some(next)) = (editor.inst(user).block(), editor.next(user)) else { return };
    let index_type = editor.type_of(choice.index).expect("an index has a type");
    let merge = editor.split_block(next);
    if editor.is_loop_header(head) {
        head = editor.split_block(user);
    }
    let is_wide = editor.ty(index_type).width() == Some(64);
    let reachable = 1u64 << (editor.ty(index_type).width().unwrap_or(32).min(32) - 1);
    let (mut targets, mut words, mut results) = (vec![editor.add_block()], Vec::new(), Vec::new());
    let mut copies = FxHashMap::default();
    for element in 0..u64::from(choice.length).min(reachable) {
        let case = editor.add_block();
        let constant = editor.globals.scalar_constant(index_type, element);
        for &step in steps {
            let copy = editor.insert_copy(editor.terminator(case).value(), step);
            editor.map_args(copy, |arg| copies.get(&arg).copied().unwrap_or(arg));
            if step == choice.chain {
                editor.replace_arg(copy, choice.index, constant);
            }
            copies.insert(step, copy);
        }
        words.extend([element as u32].into_iter().chain(is_wide.then_some(0)));
        targets.push(case);
        results.push((case, copies[&user]));
    }
    editor.set_terminator(head, Op::Switch, &[choice.index], &words, &targets);
    editor.declare_selection(head, merge);
    targets.iter().for_each(|&case| editor.jump(case, merge));

    let Some(ty) = editor.type_of(user).filter(|&ty| editor.ty(ty) != Type::Void) else { return editor.remove(user) };
    let has_no_null = editor.contents(ty).contains(Contents::PHYSICAL_POINTER);
    let outside = if has_no_null { editor.globals.undef(ty) } else { editor.globals.null_constant(ty) };
    let inputs: Vec<Value> = [outside].into_iter().chain(results.iter().map(|&(_, result)| result)).collect();
    debug_assert_eq!(editor.predecessors(merge), targets);
    let phi = editor.add_phi(merge, ty, &inputs);
    editor.replace(user, phi);
}
