//! The blocks of one function, and SSA form for what it keeps in registers.
//!
//! Each edge records the values of all slots, and a block gets a phi for each slot that its edges disagree on.

use super::Lowering;
use super::declarations::{Id, append};
use crate::tree::Habit;
use spvopt_format::Op;
use spvopt_format::binary::encode;

/// A slot's value where it has none, and the type of a slot that may not have a phi.
pub const NONE: Id = 0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Block(usize);

#[derive(Default)]
struct BlockData {
    label: Id,
    edges: Vec<(Id, Vec<Id>)>,
    phis: Vec<Phi>,
    /// Where its instructions begin.
    start: usize,
}

struct Phi {
    slot: usize,
    ty: Id,
    result: Id,
}

#[derive(Default)]
pub struct Blocks {
    data: Vec<BlockData>,
    order: Vec<Block>,
    pub current: Option<Block>,
    pub variables: Vec<u32>,
    pub code: Vec<u32>,
    /// One for each local, and then one for each conditional expression that is being lowered.
    pub slots: Vec<Id>,
    pub slot_types: Vec<Id>,
}

impl Blocks {
    pub fn label(&self, block: Block) -> Id {
        self.data[block.0].label
    }

    pub fn has_edges(&self, block: Block) -> bool {
        !self.data[block.0].edges.is_empty()
    }

    pub fn write(&self, out: &mut Vec<u32>) {
        let ends = self.order.iter().skip(1).map(|next| self.data[next.0].start).chain([self.code.len()]);
        for (position, (block, end)) in self.order.iter().zip(ends).enumerate() {
            let BlockData { label, edges, phis, start } = &self.data[block.0];
            encode(out, Op::Label, &[*label]);
            if position == 0 {
                out.extend(&self.variables);
            }
            for phi in phis {
                let incoming: Vec<Id> = edges.iter().flat_map(|(from, slots)| [slots[phi.slot], *from]).collect();
                append(out, Op::Phi, &[phi.ty, phi.result], &incoming);
            }
            out.extend(&self.code[*start..end]);
        }
    }
}

impl Lowering<'_> {
    pub fn block(&mut self) -> Block {
        self.blocks.data.push(BlockData { label: self.module.id(), ..Default::default() });
        Block(self.blocks.data.len() - 1)
    }

    /// Begins a block all of whose edges are known.
    pub fn open(&mut self, block: Block) {
        self.open_with(block, &[]);
    }

    /// Begins a block that will get more edges, on which the slots that `changing` marks may have other values.
    pub fn open_with(&mut self, block: Block, changing: &[bool]) {
        let Blocks { data, slots, slot_types, code, .. } = &mut self.blocks;
        let BlockData { edges, phis, start, label } = &mut data[block.0];
        *start = code.len();
        if let Some((_, first)) = edges.first() {
            for (slot, (value, &ty)) in slots.iter_mut().zip(&*slot_types).enumerate() {
                let differs = changing.get(slot) == Some(&true) || edges.iter().any(|edge| edge.1[slot] != first[slot]);
                let is_idle = self.dialect.habits.has(Habit::IdlePhis) && (*label as usize + slot).is_multiple_of(5);
                *value = if differs { NONE } else { first[slot] };
                if ty != NONE && (differs || is_idle && *value != NONE) {
                    *value = self.module.id();
                    phis.push(Phi { slot, ty, result: *value });
                }
            }
        }
        self.blocks.order.push(block);
        self.blocks.current = Some(block);
        if self.blocks.order.len() > 1 {
            self.enter_scope();
        }
    }

    /// Begins a merge block, and ends it at once if nothing leads there. Only a continue construct has no dead ends.
    pub fn open_merge(&mut self, block: Block) {
        self.open(block);
        if !self.blocks.has_edges(block) && !self.is_sealed() {
            self.terminate(Op::Unreachable, &[], &[]);
        }
    }

    /// Ends the current block, if there is one.
    pub fn terminate(&mut self, op: Op, operands: &[u32], targets: &[Block]) {
        let Some(current) = self.blocks.current.take() else { return };
        let from = self.blocks.label(current);
        for target in targets {
            let edges = &mut self.blocks.data[target.0].edges;
            if edges.last().is_none_or(|(last, _)| *last != from) {
                edges.push((from, self.blocks.slots.clone()));
            }
        }
        self.emit(op, operands);
    }

    pub fn branch(&mut self, target: Block) {
        self.terminate(Op::Branch, &[self.blocks.label(target)], &[target]);
    }

    pub fn branch_on(&mut self, condition: Id, targets: [Block; 2]) {
        let [yes, no] = targets.map(|target| self.blocks.label(target));
        self.terminate(Op::BranchConditional, &[condition, yes, no], &targets);
    }

    /// Emits a merge instruction, unless this is a kernel.
    pub fn merge(&mut self, op: Op, targets: &[Block], control: &[u32]) {
        if !self.dialect.is_kernel() {
            let labels: Vec<Id> = targets.iter().map(|&target| self.blocks.label(target)).collect();
            append(&mut self.blocks.code, op, &labels, control);
        }
    }

    pub fn emit(&mut self, op: Op, operands: &[u32]) {
        encode(&mut self.blocks.code, op, operands);
    }

    pub fn compute(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let id = self.module.id();
        append(&mut self.blocks.code, op, &[ty, id], operands);
        id
    }

    /// Evaluates one of two arms, and joins their values with a phi.
    pub fn choose(&mut self, condition: Id, ty: Id, mut arm: impl FnMut(&mut Self, usize) -> Id, skips: bool) -> Id {
        let [yes, merge] = [self.block(), self.block()];
        let (no, early) = if skips { (merge, arm(self, 1)) } else { (self.block(), NONE) };
        let slot = self.blocks.slots.len();
        self.blocks.slots.push(early);
        self.blocks.slot_types.push(ty);
        self.merge(Op::SelectionMerge, &[merge], &[0]);
        self.branch_on(condition, [yes, no]);
        for (index, block) in [yes, no].into_iter().enumerate().filter(|&(_, block)| block != merge) {
            self.open(block);
            self.blocks.slots[slot] = arm(self, index);
            self.branch(merge);
        }
        self.open(merge);
        self.blocks.slot_types.pop();
        self.blocks.slots.remove(slot)
    }
}
