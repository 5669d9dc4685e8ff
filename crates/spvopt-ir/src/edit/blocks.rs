//! Adding, splitting and joining blocks.

use super::Editor;
use crate::function::BlockData;
use crate::{Block, Query, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spvopt_format::Op;

impl Editor<'_> {
    pub(super) fn add_bare_block(&mut self) -> Block {
        self.reshape();
        self.function.blocks.push(BlockData::default());
        Block::new(self.block_count() - 1)
    }

    /// Adds a block that holds only `OpUnreachable`.
    pub fn add_block(&mut self) -> Block {
        let block = self.add_bare_block();
        self.terminate(block, Op::Unreachable);
        block
    }

    fn terminate(&mut self, block: Block, op: Op) -> Value {
        let terminator = self.create(op, None, &[], &[]);
        self.function.link(terminator, block, None);
        terminator
    }

    /// Adds a block that branches to `target`, leaving the predecessor lists to the caller.
    fn add_forwarder(&mut self, target: Block) -> Block {
        let block = self.add_bare_block();
        self.terminate(block, Op::Branch);
        self.function.data_mut(block).succs.push(target);
        block
    }

    /// Moves `first` and all after it to a new block, which is returned. The old block branches to it.
    /// A selection's declaration moves with the terminator; a loop's stays.
    pub fn split_block(&mut self, first: Value) -> Block {
        let head = self.inst(first).block().expect("the instruction is in a block");
        if self.continue_of(head) == Some(head) {
            self.separate_continue_target(head);
        }
        let tail = self.add_bare_block();
        self.function.move_tail(first, tail);
        let jump = self.terminate(head, Op::Branch);
        self.record(jump).location = self.inst(first).location();
        for target in self.distinct_successors(head) {
            self.rename_predecessor(target, head, tail);
        }
        self.function.data_mut(tail).succs =
            std::mem::replace(&mut self.function.data_mut(head).succs, SmallVec::from_slice(&[tail]));
        self.function.data_mut(tail).preds.push(head);

        match self.header(head) {
            Some(header) if header.is_loop() => {
                let exits = [Some(header.merge), header.continue_target];
                if self.successors(tail).len() > 1
                    && !self.successors(tail).iter().any(|&target| exits.contains(&Some(target)))
                {
                    self.declare_selection_without_join(tail);
                }
            }
            Some(header) => {
                self.set_header(head, None);
                self.set_header(tail, Some(header));
            }
            None => {}
        }
        tail
    }

    /// Puts a new block on an edge, and returns it.
    pub fn split_edge(&mut self, from: Block, to: Block) -> Block {
        let middle = self.add_forwarder(to);
        self.retarget(from, to, middle);
        self.rename_predecessor(to, from, middle);
        self.function.data_mut(middle).preds.push(from);
        middle
    }

    /// Makes some predecessors of `block` reach it through one new block, which is returned. Phis are split to match.
    pub fn split_predecessors(&mut self, block: Block, preds: &[Block]) -> Block {
        let moved: FxHashSet<Block> = preds.iter().copied().collect();
        let edges: Vec<(usize, Block)> =
            self.predecessors(block).iter().copied().enumerate().filter(|edge| moved.contains(&edge.1)).collect();
        let join = self.add_forwarder(block);
        for &(_, pred) in &edges {
            self.retarget(pred, block, join);
            self.function.data_mut(join).preds.push(pred);
        }
        self.add_predecessor(block, join, |editor, phi| {
            let inst = editor.inst(phi);
            let inputs: SmallVec<[Value; 4]> = edges.iter().map(|edge| editor.resolve(inst.args()[edge.0])).collect();
            match (inst.ty(), inputs.as_slice()) {
                (_, [only, others @ ..]) if others.iter().all(|other| other == only) => *only,
                (Some(ty), [_, ..]) => {
                    let (notes, part) = (inst.notes(), editor.add_phi(join, ty, &inputs));
                    editor.set_notes(part, notes);
                    part
                }
                _ => editor.undef_like(phi),
            }
        });
        self.retain_predecessors(block, |pred| !moved.contains(&pred));
        join
    }

    /// Appends a block's only successor, which has no other predecessor, to it. The block takes over the successor's
    /// declaration and its part as a merge block or continue target; the caller has checked that it may.
    pub fn absorb_successor(&mut self, block: Block) {
        let next = self.successors(block)[0];
        debug_assert!(self.predecessors(next) == [block] && self.terminator(block).op() == Op::Branch);
        let was_untidy = self.function.is_untidy;
        self.reshape();
        self.remove(self.terminator(block).value());
        for phi in self.phi_values(next) {
            match *self.inst(phi).args() {
                [input] if self.marks(phi).contains(crate::Marks::NON_UNIFORM) => {
                    self.rewrite(phi, Op::CopyObject, &[input], &[])
                }
                [input] => self.replace(phi, input),
                _ => {}
            }
        }
        self.function.move_tail(self.first(next).expect("a block ends with a terminator"), block);
        for target in self.distinct_successors(next) {
            self.rename_predecessor(target, next, block);
        }
        self.function.data_mut(block).succs = std::mem::take(&mut self.function.data_mut(next).succs);

        if let Some(header) = self.header(next) {
            self.set_header(next, None);
            self.set_header(block, Some(header));
        }
        if let Some(owner) = self.merge_of(next) {
            self.set_merge(owner, block);
        }
        if let Some(owner) = self.continue_of(next) {
            self.set_continue_target(owner, block);
        }
        *self.function.data_mut(next) = BlockData { removed: true, ..BlockData::default() };
        self.function.is_untidy = was_untidy;
    }
}
