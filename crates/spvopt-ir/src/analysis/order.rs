//! Reverse postorder, arranged so that each construct's blocks stand together.

use crate::{Block, BlockMap, Function};

const ABSENT: u32 = u32::MAX;

/// The blocks that branches and merge declarations lead to from the entry. Each comes after its predecessors, back
/// edges aside. In a shader, a header is followed by its construct, then its continue construct, then its merge block.
#[derive(Debug)]
pub struct Order {
    blocks: Vec<Block>,
    positions: BlockMap<u32>,
}

impl Order {
    pub(crate) fn new(function: &Function) -> Self {
        let mut positions = function.block_map(ABSENT);
        let mut blocks = Vec::with_capacity(function.block_count());
        if function.has_body() {
            postorder(
                function,
                function.entry(),
                |block| std::mem::replace(&mut positions[block], 0) == ABSENT,
                &mut blocks,
            );
        }
        blocks.reverse();
        for (position, &block) in blocks.iter().enumerate() {
            positions[block] = position as u32;
        }
        Self { blocks, positions }
    }

    #[inline]
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    #[inline]
    pub fn position(&self, block: Block) -> Option<usize> {
        Some(self.positions[block]).filter(|&position| position != ABSENT).map(|position| position as usize)
    }

    /// Whether an edge leads to a later block. One from a block outside the order does not.
    #[inline]
    pub fn is_forward(&self, from: Block, to: Block) -> bool {
        self.positions[from] < self.positions[to]
    }
}

/// Appends the blocks reached from `start` in postorder. `enter` says whether to visit a block, and must say so once.
pub(super) fn postorder(function: &Function, start: Block, mut enter: impl FnMut(Block) -> bool, out: &mut Vec<Block>) {
    /// A block to enter, or else to leave.
    type Step = (Block, bool);

    let mut stack: Vec<Step> = Vec::with_capacity(64);
    stack.push((start, true));
    while let Some((mut block, is_entry)) = stack.pop() {
        if !is_entry {
            out.push(block);
            continue;
        }
        // What is entered first is finished first, and so ends up last in reverse postorder.
        while enter(block) {
            stack.push((block, false));
            let mut next = match *function.successors(block) {
                [] => None,
                [only] => Some(only),
                [first, second] => {
                    stack.push((first, true));
                    Some(second)
                }
                [default, ref cases @ ..] => {
                    stack.extend(cases.iter().map(|&case| (case, true)));
                    Some(default)
                }
            };
            if let Some(header) = function.header(block).filter(|_| function.is_structured()) {
                if let Some(target) = next.replace(header.merge).filter(|&target| target != header.merge) {
                    stack.push((target, true));
                }
                if let Some(target) = header.continue_target {
                    stack.push((target, true));
                }
            }
            let Some(next) = next else { break };
            block = next;
        }
    }
}
