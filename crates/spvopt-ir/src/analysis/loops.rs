//! One declared loop, found by walking only its own blocks.

use super::order::postorder;
use crate::{Block, Body, Function, Query, Value};
use rustc_hash::FxHashSet;

/// A loop with an `OpLoopMerge`. It describes the function until the loop's own blocks are edited.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    pub merge: Block,
    pub continue_target: Block,
    /// The block that branches back to the header.
    pub latch: Block,
    /// The loop construct and then the continue construct, in the function's order.
    pub blocks: Vec<Block>,
    members: FxHashSet<Block>,
}

impl Loop {
    /// The loop that a block heads. In a kernel it must have one entry and one back edge, and end at its merge block.
    pub fn at(function: &Function, header: Block) -> Option<Self> {
        let declaration = function.header(header)?;
        let (merge, continue_target) = (declaration.merge, declaration.continue_target?);
        let (mut members, mut blocks) = (FxHashSet::default(), Vec::new());
        postorder(function, header, |block| block != merge && members.insert(block), &mut blocks);
        blocks.reverse();

        let mut latches = function.predecessors(header).iter().filter(|pred| members.contains(pred));
        let latch = *latches.next()?;
        let is_entered_only_at_header =
            || blocks[1..].iter().flat_map(|&block| function.predecessors(block)).all(|pred| members.contains(pred));
        (latches.next().is_none() && (function.is_structured() || is_entered_only_at_header())).then_some(Self {
            header,
            merge,
            continue_target,
            latch,
            blocks,
            members,
        })
    }

    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.members.contains(&block)
    }

    /// Whether a value is computed inside the loop.
    #[inline]
    pub fn defines(&self, code: &impl Query, value: Value) -> bool {
        code.inst(value).block().is_some_and(|block| self.contains(block))
    }

    /// The blocks that enter the loop.
    pub fn entries<'a>(&self, function: &'a Function) -> impl Iterator<Item = Block> + use<'a> {
        let latch = self.latch;
        function.predecessors(self.header).iter().copied().filter(move |&pred| pred != latch)
    }

    /// The value of a header phi in the first iteration, if every entry gives it the same.
    pub fn initial_value(&self, body: Body<'_>, phi: Value) -> Option<Value> {
        let mut inputs = self.entries(body.function).map(|entry| body.phi_input(phi, entry));
        let first = inputs.next()?;
        if inputs.all(|input| input == first) { first } else { None }
    }

    /// The number of instructions in the loop, debug information aside.
    pub fn size(&self, body: Body<'_>) -> usize {
        self.blocks.iter().map(|&block| body.block_size(block)).sum()
    }

    /// The blocks that can reach the latch without leaving the loop. The others are on their way out.
    pub fn cycle(&self, function: &Function) -> FxHashSet<Block> {
        let mut cycle: FxHashSet<Block> = [self.header, self.latch].into_iter().collect();
        let mut pending = if self.latch == self.header { Vec::new() } else { vec![self.latch] };
        while let Some(block) = pending.pop() {
            pending.extend(function.predecessors(block).iter().filter(|&&pred| cycle.insert(pred)));
        }
        cycle
    }

    /// The blocks that every iteration passes on its way to the latch, in order.
    pub fn spine(&self, function: &Function, cycle: &FxHashSet<Block>) -> Vec<Block> {
        // A block is unavoidable when no edge jumps over it in the order.
        let (mut spine, mut passed, mut awaited) = (Vec::new(), FxHashSet::default(), FxHashSet::<Block>::default());
        for &block in self.blocks.iter().filter(|block| cycle.contains(block)) {
            awaited.remove(&block);
            passed.insert(block);
            if awaited.is_empty() {
                spine.push(block);
            }
            if block == self.latch {
                break;
            }
            awaited.extend(
                function.successors(block).iter().filter(|next| cycle.contains(next) && !passed.contains(next)),
            );
        }
        spine
    }
}
