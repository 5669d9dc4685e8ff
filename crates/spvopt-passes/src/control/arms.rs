//! Whether the arms of a selection may all run, so that selects can stand for its branch.

use super::selects::{SELECTS, selects_for};
use super::speculation::speculation_cost;
use crate::refusal::{Planned, Refusal, require};
use smallvec::SmallVec;
use spvopt_format::{Op, SelectionControl};
use spvopt_ir::{Block, Body, Cap, Editor, Inst, Query, Value};

/// About what a branch that lanes may take apart costs a GPU. A selection that asks to be flattened has no such cap.
pub const SPECULATION: Cap = Cap::new(12, "simple instructions that may run in vain");
/// Blocks are merged first, so only a nest of flattened selections comes near it. Each level walks those inside it.
const ARM_BLOCKS: Cap = Cap::new(64, "blocks in one arm");
const ADVICE: Option<&str> = Some("mark it Flatten");
pub const APART: Refusal =
    Refusal::Because("an arm returns, breaks or continues, or the arms meet before its merge block");

/// One way through a selection.
#[derive(Clone, Copy, Debug)]
pub struct Arm {
    /// Where the head branches to, which is the join if the arm has no blocks.
    pub first: Block,
    /// The join's predecessor, which is then the head.
    pub last: Block,
}

/// A selection whose arms can be hoisted, and whose phis can be selects.
pub struct Flattening {
    head: Block,
    join: Block,
    /// The instructions of all arms.
    hoisted: SmallVec<[Value; 16]>,
    ends: SmallVec<[Block; 4]>,
}

/// What any selection must be like, whatever its arms hold.
pub fn require_flattenable(body: Body<'_>, join: Block, control: SelectionControl) -> Planned<()> {
    require(!control.contains(SelectionControl::DontFlatten), "it is marked DontFlatten")?;
    require(!body.is_loop_header(join), "its merge block begins a loop")
}

impl Flattening {
    /// Each arm after the first takes one more branch on a GPU, and one more select for each phi.
    pub fn plan(body: Body<'_>, head: Block, join: Block, arms: &[Arm], is_hinted: bool) -> Planned<Self> {
        let (mut plan, mut cost) = (Self { head, join, hoisted: SmallVec::new(), ends: SmallVec::new() }, 0);
        for arm in arms.iter().filter(|arm| arm.first != join) {
            let (mut last, mut length) = (None, 0);
            for block in straight_run(body, arm.first) {
                // What a debugger is told in one arm would be false in another, so it is left behind.
                let is_work = |inst: &Inst<'_>| inst.op() != Op::Branch && !body.is_debug_info(inst.value());
                for value in body.insts(block).filter(is_work).map(Inst::value) {
                    cost += speculation_cost(body, value).map_err(|ties| (value, ties))? as usize;
                    plan.hoisted.push(value);
                }
                (last, length) = (Some(block), length + 1);
            }
            require(last == Some(arm.last) || length < ARM_BLOCKS.most, ARM_BLOCKS)?;
            require(last == Some(arm.last), "an arm has a loop or a branch of its own")?;
            plan.ends.push(arm.last);
        }
        let selects: Option<usize> = body.phis(join).map(|phi| selects_for(body, phi.value())).sum();
        let selects = selects.ok_or("OpSelect cannot choose between its values in this module")?;
        // These come last, since a hint is the cure for them alone.
        let branches = arms.len() - 1;
        require(is_hinted || cost <= SPECULATION.most * branches, Refusal::Capped(SPECULATION, ADVICE))?;
        require(is_hinted || selects * branches <= SELECTS.most, Refusal::Capped(SELECTS, ADVICE))?;
        Ok(plan)
    }

    pub fn describe(&self, body: Body<'_>) -> String {
        let selects = body.phis(self.join).count() * (body.predecessors(self.join).len() - 1);
        format!("{selects} selects, after {} hoisted instructions", self.hoisted.len())
    }

    /// Hoists the arms and removes the branch. In between, `replace_phi` gets each phi, and the branch to put its
    /// selects before.
    pub fn apply(self, editor: &mut Editor<'_>, mut replace_phi: impl FnMut(&mut Editor<'_>, Value, Value)) {
        let branch = editor.terminator(self.head).value();
        self.hoisted.iter().for_each(|&value| editor.move_before(value, branch));
        for phi in editor.phi_values(self.join) {
            replace_phi(editor, phi, branch);
        }
        editor.set_header(self.head, None);
        editor.jump(self.head, self.join);
        self.ends.into_iter().for_each(|end| editor.make_unreachable(end));
    }
}

/// The blocks from `first` on that have one way in and one way out.
pub fn straight_run(body: Body<'_>, first: Block) -> impl Iterator<Item = Block> {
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
