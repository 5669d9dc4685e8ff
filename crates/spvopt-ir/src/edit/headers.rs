//! Declaring constructs. Each merge block and continue target also records the header that declares it.

use super::Editor;
use crate::{Block, Header};
use smallvec::SmallVec;
use spvopt_format::SelectionControl;

impl Editor<'_> {
    /// Sets or removes a block's merge declaration.
    pub fn set_header(&mut self, block: Block, header: Option<Header>) {
        self.reshape();
        self.function.is_untidy = true;
        let old = std::mem::replace(&mut self.function.data_mut(block).header, header);
        for (declaration, owner) in [(old, None), (header, Some(block))] {
            let Some(Header { merge, continue_target, .. }) = declaration else { continue };
            let claim = |slot: &mut Option<Block>| {
                if owner.is_some() || *slot == Some(block) {
                    *slot = owner;
                }
            };
            claim(&mut self.function.data_mut(merge).merge_of);
            if let Some(target) = continue_target {
                claim(&mut self.function.data_mut(target).continue_of);
            }
        }
    }

    /// Makes a block the header of a selection that has no hint.
    pub fn declare_selection(&mut self, block: Block, merge: Block) {
        self.set_header(block, Some(Header::selection(merge, SelectionControl::None)));
    }

    /// Makes a conditional branch a selection whose merge block is never reached, which any branch may be.
    pub fn declare_selection_without_join(&mut self, block: Block) {
        if self.is_structured() {
            let merge = self.add_block();
            self.declare_selection(block, merge);
        }
    }

    /// Gives a construct another merge block. No edge changes.
    pub fn set_merge(&mut self, header: Block, merge: Block) {
        self.set_header(header, self.header(header).map(|old| Header { merge, ..old }));
    }

    /// Gives a loop another continue target. No edge changes.
    pub fn set_continue_target(&mut self, header: Block, target: Block) {
        self.set_header(header, self.header(header).map(|old| Header { continue_target: Some(target), ..old }));
    }

    /// Gives a construct a new merge block, which only `exits` lead to and which branches to the old one.
    pub fn split_merge(&mut self, header: Block, exits: &[Block]) -> Block {
        let old = self.header(header).expect("the block is a header").merge;
        let merge = self.split_predecessors(old, exits);
        self.set_merge(header, merge);
        merge
    }

    /// Gives a construct a new merge block, which branches to the old one.
    pub fn interpose_merge(&mut self, header: Block) -> Block {
        let old = self.header(header).expect("the block is a header").merge;
        // The old one may head a loop, whose back edge is no exit.
        let latch = self.latch(old);
        let exits: SmallVec<[Block; 4]> =
            self.predecessors(old).iter().copied().filter(|&pred| Some(pred) != latch).collect();
        self.split_merge(header, &exits)
    }
}
