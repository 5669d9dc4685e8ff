//! What may happen to a place in memory along all the paths between two instructions.

use super::{Effects, Memory, Move, Place, Region, RegionFacts, effects_of, may_move, pointer_operands};
use crate::{Block, Body, Cap, Form, Inst, Query, Value};
use rustc_hash::FxHashSet;
use spvopt_format::Op;

/// Each question walks afresh, which without a bound would be quadratic.
const WALK: Cap = Cap::new(512, "instructions between two accesses to one place");

impl Memory<'_> {
    /// Whether what a load has read is still there at each of some instructions that it dominates.
    pub fn is_intact_at(&self, body: Body<'_>, load: Value, later: impl IntoIterator<Item = Value>) -> bool {
        let Form::Load { pointer, .. } = body.form(load) else { return false };
        let place = self.place(&body, pointer);
        let (mut pending, mut seen): (Vec<Value>, _) = (later.into_iter().collect(), FxHashSet::default());
        let mut steps = 0;
        while let Some(inst) = pending.pop().map(|value| body.inst(value)) {
            if inst.value() == load || !seen.insert(inst.value()) {
                continue;
            }
            steps += usize::from(!body.globals.is_debug_inst(inst));
            if !WALK.admits(steps, &body)
                || self.may_access(body, inst, &place, Effects::WRITES | Effects::WRITES_IMAGE)
            {
                return false;
            }
            let ends = inst.block().into_iter().flat_map(|block| body.predecessors(block));
            match body.previous(inst.value()) {
                Some(previous) => pending.push(previous),
                None => pending.extend(ends.map(|&pred| body.terminator(pred).value())),
            }
        }
        true
    }

    /// Whether every path from a store overwrites it, or ends the life of its memory, before anything may read it.
    pub fn is_never_read(&self, body: Body<'_>, store: Value) -> bool {
        let inst = body.inst(store);
        let (Form::Store { pointer, value, .. }, Some(home)) = (inst.form(), inst.block()) else { return false };
        let place = self.place(&body, pointer);
        if place.region == Region::Unknown || may_move(body, store, Move::REGROUP_ACCESS).is_err() {
            return false;
        }
        // Through an untyped pointer, a value of another type may cover fewer bytes.
        let overwrites = |other: Inst<'_>| {
            matches!(other.form(), Form::Store { pointer: target, value: new, .. }
                if target == pointer && other.literals() == inst.literals() && body.type_of(new) == body.type_of(value))
        };
        let (mut pending, mut seen) = (Vec::from_iter(body.next(store)), FxHashSet::<Block>::default());
        let mut steps = 0;
        while let Some(inst) = pending.pop().map(|value| body.inst(value)) {
            if overwrites(inst) {
                continue;
            }
            steps += usize::from(!body.globals.is_debug_inst(inst));
            if !WALK.admits(steps, &body) || self.may_access(body, inst, &place, Effects::READS | Effects::READS_IMAGE)
            {
                return false;
            }
            let Some(block) = inst.block().filter(|_| inst.op().is_terminator()) else {
                pending.extend(body.next(inst.value()));
                continue;
            };
            let is_discarded =
                matches!(inst.op(), Op::Kill | Op::TerminateInvocation) && !place.facts.contains(RegionFacts::SHARED);
            // In the next iteration of a loop around the store, the same pointer may name another place.
            let goes_round = |&next: &Block| body.dominators().dominates(next, home);
            match body.successors(block) {
                [] if !is_discarded => return false,
                targets if targets.iter().any(goes_round) => return false,
                targets => pending
                    .extend(targets.iter().filter(|&&next| seen.insert(next)).filter_map(|&next| body.first(next))),
            }
        }
        true
    }

    /// Whether an instruction may access a place in one of these ways, or let another invocation do so.
    fn may_access(&self, body: Body<'_>, inst: Inst<'_>, place: &Place, ways: Effects) -> bool {
        let effects = effects_of(&body, inst);
        // A texel buffer is an image that shares a buffer's memory.
        let reaches_shared = Effects::SYNCHRONIZES | Effects::SIGNALS | (ways - Effects::READS - Effects::WRITES);
        let overlaps = |pointer| {
            let other = self.place(&body, pointer);
            !other.facts.contains(RegionFacts::CONSTANT) && place.may_overlap(&other)
        };
        effects.contains(Effects::CLOBBERS) && place.facts.contains(RegionFacts::EXPOSED)
            || effects.intersects(reaches_shared)
                && place.facts.intersects(RegionFacts::SHARED | RegionFacts::BOUND_TWICE)
            || effects.intersects(ways) && pointer_operands(&body, inst.value()).any(overlaps)
    }
}
