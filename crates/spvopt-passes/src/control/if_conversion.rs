//! Turning branches into selects.
//!
//! ```text
//! if (c) { a = x + 1; }  r = phi(a, y);    →    a = x + 1;  r = c ? a : y;
//! ```
//!
//! An arm is hoisted only if running it regardless is safe and cheap. Inner selections go first, so nests flatten.

use super::arms::{APART, Arm, Flattening, SPECULATION, require_flattenable, straight_run};
use super::selects::{Condition, selects_for};
use super::small_switches::SmallSwitch;
use super::speculation::speculation_cost;
use crate::refusal::{Planned, or_explain};
use spvopt_format::{Op, SelectionControl};
use spvopt_ir::analysis::Dominators;
use spvopt_ir::{Block, Body, Editor, Form, Query, Subject, Value};

const FLATTENED: &str = "flattened";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// Only where the branch then goes.
    WholeBranches,
    /// Also the phis after a branch that must stay.
    EveryPhi,
}

/// A conditional branch whose two sides meet again in a block with no other predecessor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Diamond {
    pub head: Block,
    pub join: Block,
    pub condition: Value,
    /// The join's predecessors on the true side and on the false side.
    pub ends: [Block; 2],
    is_hinted: bool,
}

/// Returns whether it made any change.
pub fn convert_ifs(editor: &mut Editor<'_>, conversion: Conversion) -> bool {
    editor.tidy();
    if editor.is_straight() {
        return false;
    }
    let before = editor.revision();
    let dominators = editor.dominators().clone();
    for &head in dominators.preorder().iter().rev() {
        let (body, subject) = (editor.body(), Subject::Branch(head));
        let Some((join, control)) = selection_at(body, head) else { continue };
        if body.terminator(head).op() == Op::Switch {
            if let Some(switch) = or_explain(SmallSwitch::plan(body, head, join, control), body, subject, FLATTENED) {
                body.remark(subject, FLATTENED, || switch.flattening.describe(body));
                switch.flatten(editor);
            }
        } else if let Some(diamond) =
            or_explain(Diamond::at(body, head, join, control, &dominators), body, subject, FLATTENED)
        {
            if let Some(flattening) = or_explain(diamond.flattening(body), body, subject, FLATTENED) {
                body.remark(subject, FLATTENED, || flattening.describe(body));
                let mut condition = Condition::new(diamond.condition);
                flattening
                    .apply(editor, |editor, phi, branch| diamond.replace_phi(editor, phi, branch, &mut condition));
            } else if conversion == Conversion::EveryPhi {
                diamond.convert_phis(editor, &dominators);
            }
        }
    }
    editor.tidy();
    editor.revision() != before
}

/// Where the ways from a block would meet, and its hint. A kernel declares neither, so its first way is followed.
fn selection_at(body: Body<'_>, head: Block) -> Option<(Block, SelectionControl)> {
    match (body.header(head), body.successors(head)) {
        (Some(header), _) => (!header.is_loop()).then(|| (header.merge, header.selection_control())),
        (None, &[first, _, ..]) if !body.is_structured() => {
            let join = straight_run(body, first).last().map_or(first, |last| body.successors(last)[0]);
            Some((join, SelectionControl::None))
        }
        (None, _) => None,
    }
}

impl Diamond {
    /// The selection that a block's conditional branch heads.
    pub fn declared(body: Body<'_>, head: Block, dominators: &Dominators) -> Option<Self> {
        let header = body.header(head).filter(|header| !header.is_loop())?;
        Self::at(body, head, header.merge, header.selection_control(), dominators).ok()
    }

    fn at(
        body: Body<'_>,
        head: Block,
        join: Block,
        control: SelectionControl,
        dominators: &Dominators,
    ) -> Planned<Self> {
        let (Form::BranchConditional { condition }, &[if_true, if_false]) =
            (body.terminator(head).form(), body.successors(head))
        else {
            return Err("it is no conditional branch".into());
        };
        require_flattenable(body, join, control)?;
        let &[first, second] = body.predecessors(join) else { return Err(APART) };
        let is_on_side = |end: Block, side: Block| {
            if side == join {
                end == head
            } else {
                body.predecessors(side) == [head] && dominators.dominates(side, end)
            }
        };
        let ends = [[first, second], [second, first]]
            .into_iter()
            .find(|ends| is_on_side(ends[0], if_true) && is_on_side(ends[1], if_false))
            .ok_or(APART)?;
        Ok(Self { head, join, condition, ends, is_hinted: control.contains(SelectionControl::Flatten) })
    }

    fn flattening(self, body: Body<'_>) -> Planned<Flattening> {
        let arms = [0, 1].map(|side| Arm { first: body.successors(self.head)[side], last: self.ends[side] });
        Flattening::plan(body, self.head, self.join, &arms, self.is_hinted)
    }

    fn convert_phis(self, editor: &mut Editor<'_>, dominators: &Dominators) {
        let (branch, anchor) = (editor.terminator(self.head).value(), editor.first_after_phis(self.join));
        let mut budget = if self.is_hinted { u32::MAX } else { SPECULATION.most as u32 };
        let mut condition = Condition::new(self.condition);
        for phi in editor.phi_values(self.join) {
            let slice =
                selects_for(editor.body(), phi).and_then(|_| self.slice(editor.body(), phi, dominators, budget));
            let Some((hoisted, left)) = slice else { continue };
            budget = left;
            hoisted.into_iter().for_each(|value| editor.move_before(value, branch));
            self.replace_phi(editor, phi, anchor, &mut condition);
        }
    }

    /// What must be hoisted for a phi's inputs, each after its operands, and the budget that is left.
    fn slice(self, body: Body<'_>, phi: Value, dominators: &Dominators, mut budget: u32) -> Option<(Vec<Value>, u32)> {
        let (mut slice, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
        let mut pending: Vec<(Value, bool)> = body.inst(phi).args().iter().map(|&input| (input, false)).collect();
        while let Some((value, has_operands)) = pending.pop() {
            let inst = body.inst(value);
            if has_operands {
                slice.push(inst.value());
            } else if inst.block().is_some_and(|home| !dominators.dominates(home, self.head))
                && seen.insert(inst.value())
            {
                budget = budget.checked_sub(speculation_cost(body, value).ok()?)?;
                pending.push((value, true));
                pending.extend(inst.args().iter().map(|&arg| (arg, false)));
            }
        }
        Some((slice, budget))
    }

    fn replace_phi(self, editor: &mut Editor<'_>, phi: Value, anchor: Value, condition: &mut Condition) {
        if let [Some(if_true), Some(if_false)] = self.ends.map(|end| editor.body().phi_input(phi, end)) {
            condition.choose(editor, phi, anchor, [if_true, if_false]);
        }
    }
}
