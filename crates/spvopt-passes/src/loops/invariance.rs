//! What can be computed before a loop instead of in it.

use rustc_hash::FxHashSet;
use spvopt_format::Op;
use spvopt_ir::analysis::{
    Effects, Loop, Memory, Move, Place, Region, RegionFacts, effects, may_move, pointer_operands, root_of,
};
use spvopt_ir::{Block, Body, Cap, Form, Query, Value};

pub struct Invariance<'a> {
    body: Body<'a>,
    of_loop: &'a Loop,
    memory: &'a Memory<'a>,
    /// The regions that the loop writes, and the facts of any region that it may change besides.
    written: FxHashSet<Region>,
    changed: RegionFacts,
    certain: FxHashSet<Value>,
}

/// The exit test that the first iteration begins with.
pub struct EntryTest {
    /// What computes the condition from invariants and the header's phis, each after its operands.
    pub slice: Vec<Value>,
    pub condition: Value,
    pub stays_if: bool,
}

impl<'a> Invariance<'a> {
    pub fn new(body: Body<'a>, of_loop: &'a Loop, memory: &'a Memory<'a>) -> Self {
        let (mut written, mut changed) = (FxHashSet::default(), RegionFacts::empty());
        for value in of_loop.blocks.iter().flat_map(|&block| body.insts(block)).map(|inst| inst.value()) {
            let found = effects(&body, value);
            if found.contains(Effects::CLOBBERS) {
                changed |= RegionFacts::EXPOSED;
            }
            if found.intersects(Effects::SYNCHRONIZES | Effects::WRITES_IMAGE) {
                changed |= RegionFacts::SHARED;
            }
            for pointer in pointer_operands(&body, value).filter(|_| found.contains(Effects::WRITES)) {
                let Place { region, facts, .. } = memory.place(&body, pointer);
                written.insert(region);
                written.extend(facts.contains(RegionFacts::EXPOSED).then_some(Region::Unknown));
                changed.set(RegionFacts::EXPOSED, changed.contains(RegionFacts::EXPOSED) || region == Region::Unknown);
            }
        }
        Self { body, of_loop, memory, written, changed, certain: certain_code(body, of_loop) }
    }

    /// Whether an instruction may move before the loop once its operands have.
    pub fn can_hoist(&self, value: Value) -> bool {
        let how = if self.is_certain(value) { Move::HOIST } else { Move::SPECULATE };
        let how = match self.body.form(value) {
            Form::Load { pointer, .. } if self.is_unchanged(pointer) => how.past_no_writes(),
            _ => how,
        };
        may_move(self.body, value, how).is_ok()
    }

    /// Whether an instruction runs whenever the loop is entered.
    fn is_certain(&self, value: Value) -> bool {
        self.certain.contains(&value)
    }

    fn is_unchanged(&self, pointer: Value) -> bool {
        let (region, facts) = self.memory.region(&self.body, root_of(&self.body, pointer));
        !facts.intersects(self.changed) && !self.written.contains(&region)
    }

    /// The loop's instructions that a value is made from, each after its operands, if all can be hoisted.
    pub fn slice(&self, value: Value) -> Option<Vec<Value>> {
        self.slice_from(value, |_| false)
    }

    /// Whether a branch may be decided before the loop. It may never be reached, and its condition be poison.
    pub fn may_decide_early(&self, branch: Value, condition: Value) -> bool {
        self.is_certain(branch) || may_move(self.body, condition, Move::BRANCH_ON).is_ok()
    }

    /// The loop's first branch, if it alone can keep the first iteration from reaching `branch`.
    pub fn entry_test(&self, branch: Value) -> Option<EntryTest> {
        let (body, of_loop) = (self.body, self.of_loop);
        let test = of_loop.spine(&body).find(|&block| body.successors(block).len() > 1)?;
        let (Form::BranchConditional { condition }, &[if_true, if_false]) =
            (body.terminator(test).form(), body.successors(test))
        else {
            return None;
        };
        let stays_if = of_loop.is_on_cycle(if_true);
        let is_sole_obstacle = stays_if != of_loop.is_on_cycle(if_false)
            && self.is_certain(body.terminator(test).value())
            && code_reached(body, of_loop, Some(test)).contains(&branch);
        let is_carried = |value| body.op(value) == Op::Phi && body.inst(value).block() == Some(of_loop.header);
        let slice = is_sole_obstacle.then(|| self.slice_from(condition, is_carried))??;
        Some(EntryTest { slice, condition: body.resolve(condition), stays_if })
    }

    fn slice_from(&self, condition: Value, is_given: impl Fn(Value) -> bool) -> Option<Vec<Value>> {
        let (mut slice, mut seen, mut pending) = (Vec::new(), Vec::new(), vec![(condition, false)]);
        while let Some((value, has_operands)) = pending.pop() {
            let inst = self.body.inst(value);
            if has_operands {
                slice.push(inst.value());
            } else if self.of_loop.defines(&self.body, value) && !is_given(value) && !seen.contains(&inst.value()) {
                (self.can_hoist(value) && Cap::EXPRESSION.admits(seen.len() + 1, &self.body)).then_some(())?;
                seen.push(inst.value());
                pending.push((value, true));
                pending.extend(inst.args().iter().map(|&arg| (arg, false)));
            }
        }
        Some(slice)
    }
}

/// The instructions that the first iteration is sure to reach.
pub fn certain_code(body: Body<'_>, of_loop: &Loop) -> FxHashSet<Value> {
    let stays_at_first = of_loop.closed_trip_count(body).filter(|trips| trips.is_exact && trips.stays > 0);
    code_reached(body, of_loop, stays_at_first.map(|trips| trips.test))
}

/// The same, given that it stays at the exit test of one block.
fn code_reached(body: Body<'_>, of_loop: &Loop, passed: Option<Block>) -> FxHashSet<Value> {
    let may_leave =
        |block: Block| passed != Some(block) && body.successors(block).iter().any(|&next| !of_loop.is_on_cycle(next));
    let (mut spine, mut certain) = (of_loop.spine(&body).peekable(), FxHashSet::default());
    for &block in of_loop.blocks.iter().filter(|&&block| of_loop.is_on_cycle(block)) {
        let is_on_spine = spine.next_if_eq(&block).is_some();
        for inst in body.insts(block) {
            certain.extend(is_on_spine.then_some(inst.value()));
            // A callee may end the invocation.
            if effects(&body, inst.value()).contains(Effects::CLOBBERS) || inst.op() == Op::DemoteToHelperInvocation {
                return certain;
            }
        }
        if may_leave(block) {
            break;
        }
    }
    certain
}
