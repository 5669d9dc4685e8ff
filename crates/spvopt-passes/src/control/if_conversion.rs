//! Turning branches into selects.
//!
//! ```text
//! if (c) { a = x + 1; }  r = phi(a, y);    →    a = x + 1;  r = c ? a : y;
//! ```
//!
//! An arm is hoisted only if running it regardless is safe and cheap. Inner selections go first, so nests flatten.

use super::speculation::speculation_cost;
use smallvec::SmallVec;
use spvopt_format::{Op, SelectionControl, Version};
use spvopt_ir::analysis::Dominators;
use spvopt_ir::{Block, Body, Editor, Form, Query, Subject, Value};

/// The most work that may be done in vain, in simple instructions, unless the selection asks to be flattened.
const MAX_SPECULATION: u32 = 12;
/// The most selects that may stand in for one branch.
const MAX_SELECTS: usize = 16;
/// The most blocks that one arm may have.
const MAX_ARM_BLOCKS: usize = 64;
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
struct Diamond {
    head: Block,
    join: Block,
    condition: Value,
    /// The join's predecessors on the true side and on the false side.
    ends: [Block; 2],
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
        let Some(diamond) = Diamond::at(editor.body(), head, &dominators) else {
            if editor.globals.records_remarks() && editor.header(head).is_some_and(|header| !header.is_loop()) {
                editor
                    .body()
                    .refuse::<()>(Subject::Branch(head), FLATTENED, || shape_obstacle(editor.body(), head).into());
            }
            continue;
        };
        let (body, subject) = (editor.body(), Subject::Branch(head));
        if let Some(arms) =
            diamond.hoistable_arms(body).or_else(|| body.refuse(subject, FLATTENED, || diamond.obstacle(body)))
        {
            body.remark(subject, FLATTENED, || {
                format!("{} selects, after {} hoisted instructions", body.phis(diamond.join).count(), arms.len())
            });
            diamond.flatten(editor, &arms);
        } else if conversion == Conversion::EveryPhi {
            diamond.convert_phis(editor, &dominators);
        }
    }
    editor.tidy();
    editor.revision() != before
}

impl Diamond {
    fn at(body: Body<'_>, head: Block, dominators: &Dominators) -> Option<Self> {
        let (Form::BranchConditional { condition }, &[if_true, if_false]) =
            (body.terminator(head).form(), body.successors(head))
        else {
            return None;
        };
        let (join, control) = match body.header(head) {
            Some(header) if !header.is_loop() => (header.merge, header.selection_control()),
            None if !body.is_structured() => (
                straight_run(body, if_true).last().map_or(if_true, |last| body.successors(last)[0]),
                SelectionControl::None,
            ),
            _ => return None,
        };
        let &[first, second] = body.predecessors(join) else { return None };
        let is_on_side = |end: Block, side: Block| {
            if side == join {
                end == head
            } else {
                body.predecessors(side) == [head] && dominators.dominates(side, end)
            }
        };
        let ends = [[first, second], [second, first]]
            .into_iter()
            .find(|ends| is_on_side(ends[0], if_true) && is_on_side(ends[1], if_false))?;
        let budget = if control.contains(SelectionControl::Flatten) { u32::MAX } else { MAX_SPECULATION };
        (!control.contains(SelectionControl::DontFlatten) && !body.is_loop_header(join)).then_some(Self {
            head,
            join,
            condition,
            ends,
            budget,
        })
    }

    /// The instructions of both arms, if all can be hoisted and every phi can be a select.
    fn hoistable_arms(self, body: Body<'_>) -> Option<Vec<Value>> {
        let (mut hoisted, mut budget) = (Vec::new(), self.budget);
        for (&side, end) in body.successors(self.head).iter().zip(self.ends).filter(|&(&side, _)| side != self.join) {
            let mut last = None;
            for block in straight_run(body, side) {
                // What a debugger is told in one arm would be false in the other, so it is left behind.
                for inst in
                    body.insts(block).filter(|inst| inst.op() != Op::Branch && !body.is_debug_info(inst.value()))
                {
                    budget = budget.checked_sub(speculation_cost(body, inst.value()).ok()?)?;
                    hoisted.push(inst.value());
                }
                last = Some(block);
            }
            last.filter(|&last| last == end)?;
        }
        let mut phis = body.phis(self.join).map(|phi| phi.ty().is_some_and(|ty| body.allows_select(ty))).enumerate();
        phis.all(|(count, allows_select)| allows_select && (count < MAX_SELECTS || self.budget == u32::MAX))
            .then_some(hoisted)
    }

    /// Why the arms cannot be hoisted.
    fn obstacle(self, body: Body<'_>) -> String {
        let mut cost = 0u32;
        for (&side, end) in body.successors(self.head).iter().zip(self.ends).filter(|&(&side, _)| side != self.join) {
            if straight_run(body, side).last() != Some(end) {
                return "an arm has a loop or a branch of its own".into();
            }
            let code = straight_run(body, side).flat_map(|block| body.function.insts(block));
            for inst in code.filter(|inst| inst.op() != Op::Branch && !body.is_debug_info(inst.value())) {
                let Ok(own) = speculation_cost(body, inst.value()) else {
                    return format!("an arm has an {}, which is not safe to run regardless", inst.op());
                };
                cost = cost.saturating_add(own);
            }
        }
        match body.phis(self.join).count() {
            _ if cost > self.budget => format!("its arms cost {cost}, more than {}; mark it Flatten", self.budget),
            count if count > MAX_SELECTS && self.budget != u32::MAX => {
                format!("it would need {count} selects; mark it Flatten")
            }
            _ => "OpSelect cannot choose between its values in this module's version".into(),
        }
    }

    fn flatten(self, editor: &mut Editor<'_>, arms: &[Value]) {
        let branch = editor.terminator(self.head).value();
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
            let slice = editor
                .type_of(phi)
                .filter(|&ty| editor.allows_select(ty))
                .and_then(|_| self.slice(editor.body(), phi, dominators, budget));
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
        editor.rewrite(phi, Op::Select, &[condition, if_true, if_false], &[]);
        editor.set_location(phi, editor.inst(anchor).location());
    }
}

/// Why a selection is not a [`Diamond`].
fn shape_obstacle(body: Body<'_>, head: Block) -> &'static str {
    match body.header(head) {
        Some(header) if header.selection_control().contains(SelectionControl::DontFlatten) => {
            "it is marked DontFlatten"
        }
        _ if body.terminator(head).op() == Op::Switch => "it is a switch",
        _ => "an arm returns, breaks or continues, or the arms meet before its merge block",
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
    .take(MAX_ARM_BLOCKS)
}
