//! Turning a switch with a few cheap cases into selects.
//!
//! ```text
//! switch (s) { case 1: a = ..; case 2: b = ..; default: d = ..; }  r = phi(a, b, d);
//!     →    a = ..;  b = ..;  d = ..;  r = s == 2 ? b : s == 1 ? a : d;
//! ```
//!
//! A driver that does this for itself may do it worse: see [`super::empty_blocks`].

use super::arms::{APART, Arm, Flattening, require_flattenable, straight_run};
use super::selects::{Condition, placeholder_for};
use crate::refusal::{Planned, require};
use smallvec::{SmallVec, smallvec};
use spvopt_format::{Decoration, Op, SelectionControl};
use spvopt_ir::{Block, Body, Cap, Editor, Form, Query, Value};

/// Selects compare the selector with every case. A driver does that too for a few, but may search or jump among more.
const CASES: Cap = Cap::new(3, "cases to compare");

pub struct SmallSwitch {
    head: Block,
    selector: Value,
    selector_type: Value,
    /// The default's is first.
    arms: SmallVec<[Arm; 4]>,
    /// The values that do not lead to the default, each with the index of its arm.
    cases: SmallVec<[(u64, usize); 4]>,
    pub flattening: Flattening,
}

impl SmallSwitch {
    pub fn plan(body: Body<'_>, head: Block, join: Block, control: SelectionControl) -> Planned<Self> {
        let Form::Switch { selector, .. } = body.terminator(head).form() else { return Err("it is no switch".into()) };
        require_flattenable(body, join, control)?;
        let selector_type = body.type_of(selector).filter(|&ty| !body.is_storage_only(ty));
        let selector_type = selector_type.ok_or("its selector cannot be compared")?;
        let arm_from = |first| {
            let last = if first == join { Some(head) } else { straight_run(body, first).last() };
            let last = last.filter(|&last| body.successors(last).contains(&join));
            last.map(|last| Arm { first, last }).ok_or("a case falls through, leaves, or has a loop or a branch")
        };
        let default = body.successors(head)[0];
        let (mut arms, mut cases): (SmallVec<[Arm; 4]>, _) = (smallvec![arm_from(default)?], SmallVec::new());
        for (bits, target) in body.cases(head).filter(|&(_, target)| target != default) {
            require(cases.len() < CASES.most, CASES)?;
            let index = arms.iter().position(|arm| arm.first == target).unwrap_or(arms.len());
            if index == arms.len() {
                arms.push(arm_from(target)?);
            }
            cases.push((bits, index));
        }
        require(!cases.is_empty(), "it has only a default")?;
        require(body.predecessors(join).len() == arms.len(), APART)?;
        let flattening = Flattening::plan(body, head, join, &arms, control.contains(SelectionControl::Flatten))?;
        Ok(Self { head, selector, selector_type, arms, cases, flattening })
    }

    pub fn flatten(self, editor: &mut Editor<'_>) {
        let mut ways: SmallVec<[(Block, Condition); 4]> = (1..self.arms.len())
            .filter_map(|index| Some((self.arms[index].last, Condition::new(self.test_for(editor, index)?))))
            .collect();
        let default = self.arms[0].last;
        self.flattening.apply(editor, |editor, phi, branch| {
            let input = |editor: &Editor<'_>, end| editor.body().phi_input(phi, end).expect("an arm ends at the join");
            let (mut chosen, count) = (input(editor, default), ways.len());
            for (index, (end, condition)) in ways.iter_mut().enumerate() {
                let select = if index + 1 == count { phi } else { partial_choice(editor, phi, branch) };
                condition.choose(editor, select, branch, [input(editor, *end), chosen]);
                chosen = select;
            }
        });
    }

    /// Whether the selector leads to an arm.
    fn test_for(&self, editor: &mut Editor<'_>, arm: usize) -> Option<Value> {
        let (branch, bool_type) = (editor.terminator(self.head).value(), Some(editor.globals.bool_type()));
        self.cases.iter().filter(|case| case.1 == arm).fold(None, |earlier, &(bits, _)| {
            let case = editor.globals.scalar_constant(self.selector_type, bits);
            let equal = editor.insert(branch, Op::IEqual, bool_type, &[self.selector, case], &[]);
            let either = |earlier| editor.insert(branch, Op::LogicalOr, bool_type, &[earlier, equal], &[]);
            Some(earlier.map_or(equal, either))
        })
    }
}

/// A placeholder for a choice among some of a phi's inputs. It may differ between lanes where the phi does not.
fn partial_choice(editor: &mut Editor<'_>, phi: Value, anchor: Value) -> Value {
    let choice = placeholder_for(editor, phi, editor.type_of(phi), anchor);
    let mut notes = editor.inst(choice).notes();
    notes.decorations = editor.globals.filter_annotations(notes.decorations, |entry| {
        !matches!(entry.decoration(), Some(Decoration::Uniform | Decoration::UniformId))
    });
    editor.set_notes(choice, notes);
    choice
}
