//! One declared loop, found by walking only its own blocks.

use super::order::postorder;
use super::{Comparison, Move, Ties, may_move};
use crate::{Block, Body, Form, Function, Query, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Most loops fit tables of this size, which then never grow.
const USUAL_BLOCKS: usize = 24;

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
    /// For each of them, whether it can reach the latch without leaving the loop. The others are on their way out.
    is_on_cycle: Vec<bool>,
    positions: FxHashMap<Block, u32>,
}

/// A conditional branch that every iteration passes, and that either goes on or leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExitTest {
    pub block: Block,
    /// The target that leads to the next iteration, and the one that leads out.
    pub stay: Block,
    pub leave: Block,
    pub condition: Value,
    /// The condition's value when the loop goes on.
    pub stays_on: bool,
}

impl ExitTest {
    /// The comparison that holds while the loop goes on.
    pub fn comparison(self, body: Body<'_>, of_loop: &Loop) -> Option<Comparison> {
        Comparison::of(body, of_loop, self.condition, self.stays_on)
    }
}

impl Loop {
    /// The loop that a block heads. In a kernel it must have one entry and one back edge, and end at its merge block.
    pub fn at(function: &Function, header: Block) -> Option<Self> {
        let declaration = function.header(header)?;
        let (merge, continue_target) = (declaration.merge, declaration.continue_target?);
        let (mut positions, mut blocks) =
            (FxHashMap::with_capacity_and_hasher(USUAL_BLOCKS, FxBuildHasher), Vec::with_capacity(USUAL_BLOCKS));
        postorder(function, header, |block| block != merge && positions.insert(block, 0).is_none(), &mut blocks);
        blocks.reverse();
        positions.extend(blocks.iter().copied().zip(0..));

        let is_member = |block: &Block| positions.contains_key(block);
        let mut latches = function.predecessors(header).iter().copied().filter(is_member);
        let latch = latches.next().filter(|_| latches.next().is_none())?;
        if !function.is_structured()
            && !blocks[1..].iter().flat_map(|&block| function.predecessors(block)).all(is_member)
        {
            return None;
        }

        let mut is_on_cycle = vec![false; blocks.len()];
        is_on_cycle[0] = true;
        let mut pending = SmallVec::<[Block; 16]>::from_slice(&[latch]);
        while let Some(block) = pending.pop() {
            if positions.get(&block).is_some_and(|&place| !std::mem::replace(&mut is_on_cycle[place as usize], true)) {
                pending.extend_from_slice(function.predecessors(block));
            }
        }
        Some(Self { header, merge, continue_target, latch, blocks, is_on_cycle, positions })
    }

    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.positions.contains_key(&block)
    }

    /// Whether a block can reach the latch without leaving the loop.
    #[inline]
    pub fn is_on_cycle(&self, block: Block) -> bool {
        self.position_on_cycle(block).is_some()
    }

    #[inline]
    fn position_on_cycle(&self, block: Block) -> Option<usize> {
        self.positions.get(&block).map(|&position| position as usize).filter(|&position| self.is_on_cycle[position])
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

    /// The first instruction in it that may not be moved in this way, and why.
    pub fn first_tied(&self, body: Body<'_>, how: Move) -> Option<(Value, Ties)> {
        let mut code = self.blocks.iter().flat_map(|&block| body.insts(block));
        code.find_map(|inst| Some((inst.value(), may_move(body, inst.value(), how).err()?)))
    }

    /// The exit tests, in the order that an iteration meets them.
    pub fn exit_tests(&self, body: Body<'_>) -> Vec<ExitTest> {
        let as_test = |block| {
            let (Form::BranchConditional { condition }, &[if_true, if_false]) =
                (body.terminator(block).form(), body.successors(block))
            else {
                return None;
            };
            let stays_on = self.is_on_cycle(if_true);
            let (stay, leave) = if stays_on { (if_true, if_false) } else { (if_false, if_true) };
            (!self.is_on_cycle(leave)).then_some(ExitTest { block, stay, leave, condition, stays_on })
        };
        self.spine(body.function).filter_map(as_test).collect()
    }

    /// The test that alone leads to the merge block, at once or through an empty block.
    pub fn only_exit(&self, body: Body<'_>) -> Option<ExitTest> {
        let &[exit] = body.predecessors(self.merge) else { return None };
        self.exit_tests(body).into_iter().find(|test| {
            test.leave == self.merge
                || test.leave == exit
                    && body.is_empty_block(exit)
                    && body.predecessors(exit) == [test.block]
                    && body.successors(exit) == [self.merge]
        })
    }

    /// The blocks that run only in the iterations in which an exit test stays.
    pub fn blocks_past(&self, test: Block) -> FxHashSet<Block> {
        let later = self.blocks.iter().copied().skip_while(|&block| block != test).skip(1);
        later.filter(|&block| self.is_on_cycle(block)).collect()
    }

    /// The blocks that every iteration passes on its way to the latch, in order.
    pub fn spine(&self, function: &Function) -> impl Iterator<Item = Block> {
        // A block is unavoidable when no edge jumps over it in the order.
        let mut furthest = 0;
        let end = self.positions[&self.latch] as usize;
        (0..=end).filter(|&position| self.is_on_cycle[position]).filter_map(move |position| {
            let (block, is_unavoidable) = (self.blocks[position], furthest <= position);
            let targets = function.successors(block).iter().filter_map(|&next| self.position_on_cycle(next));
            furthest = targets.fold(furthest, usize::max);
            is_unavoidable.then_some(block)
        })
    }
}
