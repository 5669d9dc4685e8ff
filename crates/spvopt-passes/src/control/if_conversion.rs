//! Turning branches into selects.
//!
//! ```text
//! if (c) { a = x + 1; }  r = phi(a, y);    →    a = x + 1;  r = c ? a : y;
//! ```
//!
//! A switch with one case counts as a branch. An arm is hoisted only if running it regardless is safe and cheap. Inner selections go first, so nests flatten.

use super::selects::{SELECTS, become_select, selects_for};
use super::speculation::speculation_cost;
use crate::refusal::{Planned, Refusal, or_explain, require};
use smallvec::SmallVec;
use spvopt_format::{Op, SelectionControl, Version};
use spvopt_ir::analysis::Dominators;
use spvopt_ir::{Block, Body, Cap, Editor, Form, Inst, Query, Subject, Value};

/// About what a branch that lanes may take apart costs a GPU. A selection that asks to be flattened has no such cap.
const SPECULATION: Cap = Cap::new(12, "simple instructions that may run in vain");
/// Blocks are merged first, so only a nest of flattened selections comes near it. Each level walks those inside it.
const ARM_BLOCKS: Cap = Cap::new(64, "blocks in one arm");
const ADVICE: Option<&str> = Some("mark it Flatten");
const FLATTENED: &str = "flattened";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// Only where the branch then goes.
    WholeBranches,
    /// Also the phis after a branch that must stay.
    EveryPhi,
}

/// A conditional branch, or a switch with one case, whose two sides meet again in a block with no other predecessor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Diamond {
    pub head: Block,
    pub join: Block,
    /// A switch's selector stands here until it is compared. The default is then the true side.
    pub condition: Value,
    /// The join's predecessors on the true side and on the false side.
    pub ends: [Block; 2],
    budget: u32,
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
        let diamond = match body.header(head) {
            Some(header) if !header.is_loop() => {
                let diamond = Diamond::at(body, head, header.merge, header.selection_control(), &dominators);
                or_explain(diamond, body, subject, FLATTENED)
            }
            None if !body.is_structured() => Diamond::undeclared(body, head, &dominators),
            _ => None,
        };
        let Some(diamond) = diamond else { continue };
        if let Some(arms) = or_explain(diamond.hoistable_arms(body), body, subject, FLATTENED) {
            body.remark(subject, FLATTENED, || {
                format!("{} selects, after {} hoisted instructions", body.phis(diamond.join).count(), arms.len())
            });
            diamond.flatten(editor, &arms);
        } else if conversion == Conversion::EveryPhi && !diamond.is_switch(body) {
            diamond.convert_phis(editor, &dominators);
        }
    }
    editor.tidy();
    editor.revision() != before
}

impl Diamond {
    /// The selection that a block's conditional branch heads.
    pub fn declared(body: Body<'_>, head: Block, dominators: &Dominators) -> Option<Self> {
        let header = body.header(head).filter(|header| !header.is_loop())?;
        Self::at(body, head, header.merge, header.selection_control(), dominators)
            .ok()
            .filter(|found| !found.is_switch(body))
    }

    fn is_switch(self, body: Body<'_>) -> bool {
        body.terminator(self.head).op() == Op::Switch
    }

    /// In a kernel, where the true side shows which block the two would meet in.
    fn undeclared(body: Body<'_>, head: Block, dominators: &Dominators) -> Option<Self> {
        let &[if_true, _] = body.successors(head) else { return None };
        let join = straight_run(body, if_true).last().map_or(if_true, |last| body.successors(last)[0]);
        Self::at(body, head, join, SelectionControl::None, dominators).ok()
    }

    fn at(
        body: Body<'_>,
        head: Block,
        join: Block,
        control: SelectionControl,
        dominators: &Dominators,
    ) -> Planned<Self> {
        const APART: Refusal =
            Refusal::Because("an arm returns, breaks or continues, or the arms meet before its merge block");
        require(!control.contains(SelectionControl::DontFlatten), "it is marked DontFlatten")?;
        let (Form::BranchConditional { condition } | Form::Switch { selector: condition, .. }, &[if_true, if_false]) =
            (body.terminator(head).form(), body.successors(head))
        else {
            return Err("it is a switch".into());
        };
        require(
            body.type_of(condition).is_some_and(|ty| !body.is_storage_only(ty)),
            "its selector cannot be compared",
        )?;
        require(!body.is_loop_header(join), "its merge block begins a loop")?;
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
        let budget = if control.contains(SelectionControl::Flatten) { u32::MAX } else { SPECULATION.most as u32 };
        Ok(Self { head, join, condition, ends, budget })
    }

    /// The instructions of both arms, if all can be hoisted and every phi can be a select.
    fn hoistable_arms(self, body: Body<'_>) -> Planned<SmallVec<[Value; 16]>> {
        let (mut hoisted, mut cost) = (SmallVec::new(), 0u32);
        for (&side, end) in body.successors(self.head).iter().zip(self.ends).filter(|&(&side, _)| side != self.join) {
            let (mut last, mut length) = (None, 0);
            for block in straight_run(body, side) {
                // What a debugger is told in one arm would be false in the other, so it is left behind.
                let is_work = |inst: &Inst<'_>| inst.op() != Op::Branch && !body.is_debug_info(inst.value());
                for value in body.insts(block).filter(is_work).map(Inst::value) {
                    cost = cost.saturating_add(speculation_cost(body, value).map_err(|ties| (value, ties))?);
                    hoisted.push(value);
                }
                (last, length) = (Some(block), length + 1);
            }
            require(last == Some(end) || length < ARM_BLOCKS.most, ARM_BLOCKS)?;
            require(last == Some(end), "an arm has a loop or a branch of its own")?;
        }
        let selects: Option<usize> = body.phis(self.join).map(|phi| selects_for(body, phi.value())).sum();
        let selects = selects.ok_or("OpSelect cannot choose between its values in this module")?;
        // These come last, since a hint is the cure for them alone.
        require(cost <= self.budget, Refusal::Capped(SPECULATION, ADVICE))?;
        require(self.budget == u32::MAX || selects <= SELECTS.most, Refusal::Capped(SELECTS, ADVICE))?;
        Ok(hoisted)
    }

    fn flatten(mut self, editor: &mut Editor<'_>, arms: &[Value]) {
        let branch = editor.terminator(self.head).value();
        let case = editor.body().cases(self.head).next().filter(|_| self.is_switch(editor.body()));
        if let Some(((bits, _), ty)) = case.zip(editor.type_of(self.condition)) {
            let (case, bool_type) = (editor.globals.scalar_constant(ty, bits), editor.globals.bool_type());
            self.condition = editor.insert(branch, Op::INotEqual, Some(bool_type), &[self.condition, case], &[]);
        }
        arms.iter().for_each(|&value| editor.move_before(value, branch));
        let mut splats = SmallVec::new();
        for phi in editor.phi_values(self.join) {
            self.replace_phi(editor, phi, branch, &mut splats);
        }
        editor.set_header(self.head, None);
        editor.jump(self.head, self.join);
        for end in self.ends.into_iter().filter(|&end| end != self.head) {
            editor.make_unreachable(end);
        }
    }

    fn convert_phis(self, editor: &mut Editor<'_>, dominators: &Dominators) {
        let (branch, anchor) = (editor.terminator(self.head).value(), editor.first_after_phis(self.join));
        let (mut budget, mut splats) = (self.budget, SmallVec::new());
        for phi in editor.phi_values(self.join) {
            let slice =
                selects_for(editor.body(), phi).and_then(|_| self.slice(editor.body(), phi, dominators, budget));
            let Some((hoisted, left)) = slice else { continue };
            budget = left;
            hoisted.into_iter().for_each(|value| editor.move_before(value, branch));
            self.replace_phi(editor, phi, anchor, &mut splats);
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

    /// `splats` holds the vectors of the condition that were made so far, by their number of components.
    fn replace_phi(self, editor: &mut Editor<'_>, phi: Value, anchor: Value, splats: &mut SmallVec<[(u32, Value); 2]>) {
        let ([Some(if_true), Some(if_false)], Some(ty)) =
            (self.ends.map(|end| editor.body().phi_input(phi, end)), editor.type_of(phi))
        else {
            return;
        };
        let (lanes, mut condition) = (editor.lanes(ty), self.condition);
        if lanes > 1 && editor.globals.version() < Version::v1(4) {
            condition = splats.iter().find(|splat| splat.0 == lanes).map(|splat| splat.1).unwrap_or_else(|| {
                let bool_type = editor.globals.bool_type();
                let vector = editor.globals.vector_type(bool_type, lanes);
                editor.insert(anchor, Op::CompositeConstruct, Some(vector), &vec![self.condition; lanes as usize], &[])
            });
            splats.push((lanes, condition));
        }
        editor.move_before(phi, anchor);
        editor.set_location(phi, editor.inst(anchor).location());
        become_select(editor, phi, condition, [if_true, if_false]);
    }
}

/// The blocks from `first` on that have one way in and one way out.
fn straight_run(body: Body<'_>, first: Block) -> impl Iterator<Item = Block> {
    let is_straight = move |&block: &Block| {
        body.predecessors(block).len() == 1
            && body.terminator(block).op() == Op::Branch
            && !body.is_declared(block)
            && body.header(block).is_none()
    };
    std::iter::successors(Some(first).filter(is_straight), move |&block| {
        Some(body.successors(block)[0]).filter(is_straight)
    })
    .take(ARM_BLOCKS.most)
}
