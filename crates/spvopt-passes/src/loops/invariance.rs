//! What can be computed before a loop instead of in it.
//!
//! What can leave a loop can leave those inside it too. So one walk finds the outermost loop that each value can leave,
//! and that answers for every level of the nest.

use super::survey::{Certainty, Survey};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::Op;
use spvopt_ir::analysis::{
    Effects, Loop, LoopNest, Memory, Move, Region, RegionFacts, effects, may_move, pointer_operands, root_of,
};
use spvopt_ir::{Block, Body, Form, Query, Value};

/// Loops are named by their headers.
pub struct Invariance<'a> {
    body: Body<'a>,
    nest: &'a LoopNest,
    writes: Writes<'a>,
    levels: FxHashMap<Block, Level>,
    /// The outermost loop that a value can be computed before, with its operands.
    leaves: FxHashMap<Value, Block>,
}

struct Level {
    of_loop: Loop,
    certainty: Certainty,
    /// The outermost loop that cannot be entered without entering this one.
    entered_with: Block,
}

/// The exit test that the first iteration begins with.
#[derive(Clone, Copy)]
pub struct EntryTest {
    pub block: Block,
    pub stays_if: bool,
}

impl<'a> Invariance<'a> {
    pub fn new(survey: &Survey<'a>, nest: &'a LoopNest, memory: &'a Memory<'a>) -> Self {
        let (body, mut levels) = (survey.body, FxHashMap::<Block, Level>::default());
        let loops = nest.headers().iter().filter_map(|&header| nest.at(&body, header));
        for of_loop in loops.filter(|of_loop| of_loop.entries(&body).next().is_some()) {
            let header = of_loop.header;
            let outer = nest.parent(header).and_then(|parent| levels.get(&parent));
            let entered_with =
                outer.filter(|outer| outer.certainty.enters(header)).map_or(header, |it| it.entered_with);
            levels.insert(header, Level { certainty: survey.certainty(&of_loop), of_loop, entered_with });
        }

        let mut found =
            Self { body, nest, writes: Writes::new(body, nest, memory), levels, leaves: Default::default() };
        for (_, block, _) in nest.looped_blocks() {
            for inst in body.insts(block) {
                let can_leave = |header| {
                    inst.args().iter().all(|&arg| found.is_invariant(arg, header))
                        && found.can_hoist(inst.value(), header)
                };
                if let Some(header) = nest.outermost_where(block, can_leave) {
                    found.leaves.insert(inst.value(), header);
                }
            }
        }
        found
    }

    pub fn of_loop(&self, header: Block) -> Option<&Loop> {
        self.levels.get(&header).map(|level| &level.of_loop)
    }

    /// The outermost loop that an instruction can move before, if any.
    pub fn outermost_left(&self, value: Value) -> Option<Block> {
        self.leaves.get(&value).copied()
    }

    /// Whether a value is available before a loop, or can be made so.
    pub fn is_invariant(&self, value: Value, header: Block) -> bool {
        let inst = self.body.inst(value);
        inst.block().is_none_or(|home| !self.nest.contains(header, home))
            || self.outermost_left(inst.value()).is_some_and(|left| self.nest.contains(left, header))
    }

    /// Whether an instruction may move before a loop once its operands have.
    fn can_hoist(&self, value: Value, header: Block) -> bool {
        let how = if self.is_certain(value, header) { Move::HOIST } else { Move::SPECULATE };
        let how = match self.body.form(value) {
            Form::Load { pointer, .. } if !self.writes.may_change(pointer, header) => how.past_no_writes(),
            _ => how,
        };
        self.levels.contains_key(&header) && may_move(self.body, value, how).is_ok()
    }

    /// Whether an instruction in a loop runs whenever that is entered.
    pub fn is_certain(&self, value: Value, header: Block) -> bool {
        let innermost = self.body.inst(value).block().and_then(|home| self.levels.get(&self.nest.innermost(home)?));
        innermost.is_some_and(|it| it.certainty.runs(self.body, value) && self.nest.contains(it.entered_with, header))
    }

    /// The same, where more is certain of the loop's own parts.
    pub fn is_certain_given(&self, value: Value, of_loop: &Loop, certainty: &Certainty) -> bool {
        match self.body.inst(value).block().and_then(|home| of_loop.part(home)) {
            Some(inner) if inner.is_loop => certainty.enters(inner.block) && self.is_certain(value, inner.block),
            _ => certainty.runs(self.body, value),
        }
    }

    /// A loop's first branch, if that is an exit test whose first outcome can be computed before the loop, and what is
    /// certain once it has stayed.
    pub fn entry_test(&self, survey: &Survey<'_>, of_loop: &Loop) -> Option<(EntryTest, Certainty)> {
        let (body, header) = (self.body, of_loop.header);
        let test = of_loop.spine(&body).find(|part| body.successors(part.block).len() > 1)?.block;
        let (Form::BranchConditional { condition }, &[if_true, if_false]) =
            (body.terminator(test).form(), body.successors(test))
        else {
            return None;
        };
        let stays_if = of_loop.is_on_cycle(if_true);
        (stays_if != of_loop.is_on_cycle(if_false) && self.is_certain(body.terminator(test).value(), header))
            .then_some(())?;
        slice_where(body, condition, of_loop, |value| self.can_hoist(value, header))?;
        Some((EntryTest { block: test, stays_if }, survey.certainty_past(of_loop, Some(test))))
    }
}

/// The instructions of a loop that compute a value from its header's phis and from what comes before it, each after
/// its operands.
pub fn slice(body: Body<'_>, value: Value, of_loop: &Loop) -> Vec<Value> {
    slice_where(body, value, of_loop, |_| true).unwrap_or_default()
}

/// The same, if all of them are admitted.
fn slice_where(body: Body<'_>, value: Value, of_loop: &Loop, admits: impl Fn(Value) -> bool) -> Option<Vec<Value>> {
    let (mut slice, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![(value, false)]);
    while let Some((value, has_operands)) = pending.pop() {
        let inst = body.inst(value);
        let is_carried = inst.op() == Op::Phi && inst.block() == Some(of_loop.header);
        if has_operands {
            slice.push(inst.value());
        } else if of_loop.defines(&body, value) && !is_carried && seen.insert(inst.value()) {
            admits(inst.value()).then_some(())?;
            pending.push((value, true));
            pending.extend(inst.args().iter().map(|&arg| (arg, false)));
        }
    }
    Some(slice)
}

/// Where in a nest's sequence each kind of memory may change.
struct Writes<'a> {
    body: Body<'a>,
    nest: &'a LoopNest,
    memory: &'a Memory<'a>,
    positions: FxHashMap<Changed, Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Changed {
    Region(Region),
    AllExposed,
    AllShared,
}

impl<'a> Writes<'a> {
    fn new(body: Body<'a>, nest: &'a LoopNest, memory: &'a Memory<'a>) -> Self {
        let mut positions = FxHashMap::<Changed, Vec<usize>>::default();
        for (position, block, _) in nest.looped_blocks() {
            let mut note = |happens: bool, changed| {
                if happens {
                    positions.entry(changed).or_default().push(position);
                }
            };
            for value in body.insts(block).map(|inst| inst.value()) {
                let found = effects(&body, value);
                note(found.contains(Effects::CLOBBERS), Changed::AllExposed);
                note(found.intersects(Effects::SYNCHRONIZES | Effects::WRITES_IMAGE), Changed::AllShared);
                for pointer in pointer_operands(&body, value).filter(|_| found.contains(Effects::WRITES)) {
                    let (region, facts) = memory.region(&body, root_of(&body, pointer));
                    note(true, Changed::Region(region));
                    note(facts.contains(RegionFacts::EXPOSED), Changed::Region(Region::Unknown));
                    note(region == Region::Unknown, Changed::AllExposed);
                }
            }
        }
        Self { body, nest, memory, positions }
    }

    /// Whether a loop may change what a pointer names.
    fn may_change(&self, pointer: Value, header: Block) -> bool {
        let span = self.nest.span(header);
        let happens = |changed| {
            let positions = self.positions.get(&changed).map_or(&[][..], Vec::as_slice);
            positions.get(positions.partition_point(|&early| early < span.start)).is_some_and(|&next| next < span.end)
        };
        let (region, facts) = self.memory.region(&self.body, root_of(&self.body, pointer));
        happens(Changed::Region(region))
            || facts.contains(RegionFacts::EXPOSED) && happens(Changed::AllExposed)
            || facts.contains(RegionFacts::SHARED) && happens(Changed::AllShared)
    }
}
