//! Repeating each use of a chosen resource in the cases of a switch, once for each resource that it can be.
//!
//! ```text
//! x = sample(chosen);    →    switch (selector) { case 0: x = sample(first);  case 1: x = sample(second); }
//! ```
//!
//! Where the choice may differ between lanes, a sample takes its derivatives before the switch parts them.

use super::gradients::make_gradients_explicit;
use crate::{PassError, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::Op;
use spvopt_ir::analysis::{Move, may_move};
use spvopt_ir::{Cap, Contents, Editor, MAX_NESTING, MAX_RESULTS, Marks, Query, Type, Value, ValueMap};

/// The specification's limit on the cases of a switch.
const MAX_CASES: usize = 16_383;
/// An instruction may use several, such as an image and a sampler. Each round deals with one.
const CHOICES: Cap = Cap::new(8, "chosen resources that one instruction uses");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Choice {
    /// The instruction whose result is the chosen resource, or points to it.
    pub source: Value,
    pub selector: Value,
    pub count: usize,
    /// Whether the selector is known to name a case. If not, a use gives null for any other value.
    pub is_exhaustive: bool,
    pub parts_lanes: bool,
}

pub trait Chooser {
    fn choice_at(&self, editor: &Editor<'_>, value: Value) -> Option<Choice>;

    /// The selector's value for a case, and what stands for the source there, made before `anchor`.
    fn case(&self, editor: &mut Editor<'_>, anchor: Value, choice: Choice, number: usize) -> (u32, Value);
}

/// Leaves the uses that cannot be repeated.
pub fn repeat_uses(editor: &mut Editor<'_>, chooser: &impl Chooser) -> Result {
    let mut round = 0;
    while CHOICES.allows_round(&mut round, editor) && repeat_once(editor, chooser)? {}
    Ok(())
}

fn repeat_once(editor: &mut Editor<'_>, chooser: &impl Chooser) -> Result<bool> {
    editor.tidy();
    let before = editor.revision();
    let mut choices: ValueMap<Option<Choice>> = ValueMap::default();
    let (mut derived, mut users) = (Vec::new(), Vec::new());
    let constructs = editor.constructs().clone();
    for value in editor.values_in_order() {
        let inst = editor.inst(value);
        let Some(choice) =
            chooser.choice_at(editor, value).or_else(|| inst.args().iter().find_map(|&arg| choices[arg]))
        else {
            continue;
        };
        let names_resource = Contents::HANDLE | Contents::OPAQUE | Contents::POINTER;
        let has_room = inst.block().is_some_and(|block| constructs.around(block).depth + 1 < MAX_NESTING);
        let can_merge = inst.ty().is_none_or(|ty| editor.allows_phi(ty));
        if inst.ty().is_some_and(|ty| editor.contents(ty).intersects(names_resource)) {
            if value == choice.source || editor.is_recomputable(value) {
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
            choice.parts_lanes || steps.iter().any(|&step| editor.marks(step).contains(Marks::NON_UNIFORM));
        if parts_lanes && may_move(editor.body(), user, Move::DIVERGE).is_err() {
            if make_gradients_explicit(editor, user).is_none() {
                continue;
            }
            steps = steps_to(editor, user, choice, &choices);
        }
        if choice.count > MAX_CASES || editor.value_count() + choice.count * steps.len() > MAX_RESULTS {
            return Err(PassError(format!("a switch over {} resources would be too large", choice.count)));
        }
        build_switch(editor, chooser, user, choice, &steps);
    }
    editor.remove_unused(&derived);
    Ok(editor.revision() != before)
}

/// The instructions from the source to its user, each after its operands.
fn steps_to(editor: &Editor<'_>, user: Value, choice: Choice, choices: &ValueMap<Option<Choice>>) -> Vec<Value> {
    let (mut steps, mut stack) = (Vec::new(), vec![user]);
    let mut is_done = FxHashSet::default();
    while let Some(&value) = stack.last() {
        match editor.inst(value).args().iter().find(|&&arg| choices[arg] == Some(choice) && !is_done.contains(&arg)) {
            Some(&arg) => stack.push(arg),
            None => steps.extend(stack.pop().filter(|&done| is_done.insert(done))),
        }
    }
    steps
}

fn build_switch(editor: &mut Editor<'_>, chooser: &impl Chooser, user: Value, choice: Choice, steps: &[Value]) {
    let (Some(mut head), Some(next)) = (editor.inst(user).block(), editor.next(user)) else { return };
    let merge = editor.split_block(next);
    if editor.is_loop_header(head) {
        head = editor.split_block(user);
    }
    let is_wide = editor.value_type(choice.selector).width() == Some(64);
    // The first target is the default.
    let mut targets = Vec::from_iter((!choice.is_exhaustive).then(|| editor.add_block()));
    let (mut words, mut results, mut copies) = (Vec::new(), Vec::new(), FxHashMap::default());
    for number in 0..choice.count {
        let case = editor.add_block();
        let anchor = editor.terminator(case).value();
        let (label, resource) = chooser.case(editor, anchor, choice, number);
        copies.insert(choice.source, resource);
        for &step in steps.iter().filter(|&&step| step != choice.source) {
            let copy = editor.insert_copy(anchor, step);
            editor.map_args(copy, |arg| copies.get(&arg).copied().unwrap_or(arg));
            copies.insert(step, copy);
        }
        if !targets.is_empty() {
            words.extend([label].into_iter().chain(is_wide.then_some(0)));
        }
        targets.push(case);
        results.push(copies[&user]);
    }
    editor.set_terminator(head, Op::Switch, &[choice.selector], &words, &targets);
    editor.declare_selection(head, merge);
    targets.iter().for_each(|&case| editor.jump(case, merge));

    let Some(ty) = editor.type_of(user).filter(|&ty| editor.ty(ty) != Type::Void) else { return editor.remove(user) };
    if !choice.is_exhaustive {
        let has_no_null = editor.contents(ty).contains(Contents::PHYSICAL_POINTER);
        results.insert(0, if has_no_null { editor.globals.undef(ty) } else { editor.globals.null_constant(ty) });
    }
    debug_assert_eq!(editor.predecessors(merge), targets);
    let phi = editor.add_phi_standing_for(merge, user, &results);
    editor.replace(user, phi);
}
