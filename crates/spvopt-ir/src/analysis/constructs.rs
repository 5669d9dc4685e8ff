//! The tree of structured constructs.

use crate::{Block, BlockMap, Function};
use spvopt_format::Op;

/// The constructs around a block. A header counts as outside its own construct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Nesting {
    /// The header of the innermost construct.
    pub header: Option<Block>,
    /// The header of the innermost loop.
    pub loop_header: Option<Block>,
    /// The header of the innermost loop or switch: what a `break` leaves.
    pub breakable: Option<Block>,
    /// Whether it is in the continue construct of the innermost loop.
    pub in_continue: bool,
    /// Whether it is in the continue construct of any loop.
    pub under_continue: bool,
    pub depth: u32,
}

impl Nesting {
    /// Whether a branch to `target` is a `break` or a `continue`.
    pub fn is_left_by(self, function: &Function, target: Block) -> bool {
        let owner = function.merge_of(target).or(function.continue_of(target));
        owner.is_some() && (owner == self.loop_header || owner == self.breakable)
    }
}

/// Each block's [`Nesting`], in a function that keeps the structured rules. In a kernel nothing is nested.
#[derive(Debug, Default)]
pub struct Constructs {
    nesting: BlockMap<Nesting>,
}

impl Constructs {
    pub(crate) fn new(function: &Function) -> Self {
        let mut tree = Self { nesting: function.block_map(Nesting::default()) };
        let order = function.order();
        for &block in order.blocks().iter().filter(|_| function.is_structured()) {
            let earlier = |other: &Block| order.is_forward(*other, block);
            tree.nesting[block] = if let Some(header) = function.merge_of(block).filter(earlier) {
                tree.nesting[header]
            } else if let Some(header) = function.continue_of(block).filter(earlier) {
                Nesting { in_continue: true, under_continue: true, ..tree.inside(function, header) }
            } else {
                let pred = function.predecessors(block).iter().copied().find(earlier);
                pred.map(|pred| tree.inside(function, pred)).unwrap_or_default()
            };
        }
        tree
    }

    #[inline]
    pub fn around(&self, block: Block) -> Nesting {
        self.nesting[block]
    }

    /// The nesting at a block's terminator, where a header is inside its own construct.
    #[inline]
    pub fn inside(&self, function: &Function, block: Block) -> Nesting {
        let outer = self.nesting[block];
        let Some(header) = function.header(block).filter(|_| function.is_structured()) else { return outer };
        let mut inner = Nesting { header: Some(block), depth: outer.depth + 1, ..outer };
        if header.is_loop() {
            inner.in_continue = header.continue_target == Some(block);
            inner.under_continue |= inner.in_continue;
            (inner.loop_header, inner.breakable) = (Some(block), Some(block));
        } else if function.terminator(block).op() == Op::Switch {
            inner.breakable = Some(block);
        }
        inner
    }
}
