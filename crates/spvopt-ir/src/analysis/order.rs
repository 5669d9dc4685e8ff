//! Reverse postorder, arranged so that each construct's blocks stand together.

use crate::{Block, BlockMap, Function};

const ABSENT: u32 = u32::MAX;

/// The blocks that branches and merge declarations lead to from the entry. Each comes after its predecessors, back
/// edges aside. In a shader, a header is followed by its construct, then its continue construct, then its merge block.
/// So it is with a kernel's declared loops, if each is entered only at its header and left only to its merge block.
#[derive(Debug)]
pub struct Order {
    blocks: Vec<Block>,
    positions: BlockMap<u32>,
    keeps_loops_together: bool,
}

impl Order {
    pub(crate) fn new(function: &Function) -> Self {
        let order = Self::walk(function, true);
        if function.is_structured() || order.has_regular_loops(function) { order } else { Self::walk(function, false) }
    }

    fn walk(function: &Function, keeps_loops_together: bool) -> Self {
        let mut positions = function.block_map(ABSENT);
        let mut blocks = Vec::with_capacity(function.block_count());
        if function.has_body() {
            postorder(
                function,
                function.entry(),
                keeps_loops_together,
                |block| std::mem::replace(&mut positions[block], 0) == ABSENT,
                &mut blocks,
            );
        }
        blocks.reverse();
        for (position, &block) in blocks.iter().enumerate() {
            positions[block] = position as u32;
        }
        Self { blocks, positions, keeps_loops_together }
    }

    /// Whether the blocks from each loop's header to its merge block are entered only at the one and left only to the
    /// other, as a shader's are.
    fn has_regular_loops(&self, function: &Function) -> bool {
        if !self.blocks.iter().any(|&block| function.is_loop_header(block)) {
            return true;
        }
        // The header and the merge block of the loop around each block. A header is outside its own.
        let (mut around, mut open) = (function.block_map(None), Vec::<(Block, Block)>::new());
        let own_loop = |block| function.header(block).filter(|header| header.is_loop()).map(|it| (block, it.merge));
        for &block in &self.blocks {
            let closed = open.pop_if(|&mut (_, merge)| merge == block);
            let is_left =
                |(header, _)| function.predecessors(block).iter().any(|&it| it == header || around[it] == closed);
            if !closed.is_none_or(is_left) {
                return false;
            }
            around[block] = open.last().copied();
            open.extend(own_loop(block));
        }
        let keeps_to_its_loop = |&block: &Block| {
            let inside = own_loop(block).or(around[block]);
            let is_way =
                |&next: &Block| around[next] == inside || inside.is_some_and(|it| next == it.0 || next == it.1);
            function.successors(block).iter().all(is_way)
        };
        open.is_empty() && self.blocks.iter().all(keeps_to_its_loop)
    }

    /// Whether each declared loop is a span of it.
    #[inline]
    pub fn keeps_loops_together(&self) -> bool {
        self.keeps_loops_together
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
/// A shader's merge declarations are always followed, and those of a kernel's loops if it is to keep them `together`.
pub(super) fn postorder(
    function: &Function,
    start: Block,
    together: bool,
    mut enter: impl FnMut(Block) -> bool,
    out: &mut Vec<Block>,
) {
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
            if let Some(header) =
                function.header(block).filter(|it| function.is_structured() || together && it.is_loop())
            {
                if let Some(target) = next.replace(header.merge).filter(|&target| target != header.merge) {
                    stack.push((target, true));
                }
                if let Some(target) = header.continue_target.filter(|_| function.is_structured()) {
                    stack.push((target, true));
                }
            }
            let Some(next) = next else { break };
            block = next;
        }
    }
}
