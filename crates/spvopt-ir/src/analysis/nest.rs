//! The tree of a shader's loops.

use super::{Constructs, Order};
use crate::{Block, BlockMap, Function};
use std::{ops::Range, sync::Arc};

/// A snapshot of how loops nest. It knows nothing of blocks that are added later. In a kernel nothing is nested.
#[derive(Debug)]
pub struct LoopNest {
    order: Arc<Order>,
    constructs: Arc<Constructs>,
    headers: Vec<Block>,
    /// Where each loop's blocks stand in the order.
    spans: BlockMap<Range<usize>>,
    heights: BlockMap<u32>,
}

impl LoopNest {
    pub fn new(function: &Function) -> Self {
        let (order, constructs) = (function.order().clone(), function.constructs().clone());
        let (mut headers, mut spans, mut heights) = (Vec::new(), BlockMap::default(), BlockMap::<u32>::default());
        for (start, &block) in order.blocks().iter().enumerate() {
            let Some(header) = function.header(block).filter(|header| header.is_loop()) else { continue };
            headers.push(block);
            if function.is_structured() {
                spans[block] = start..order.position(header.merge).unwrap_or(order.blocks().len());
            }
        }
        for &inner in headers.iter().rev() {
            if let Some(outer) = constructs.around(inner).loop_header {
                heights[outer] = heights[outer].max(heights[inner] + 1);
            }
        }
        Self { order, constructs, headers, spans, heights }
    }

    /// The loops' headers in the function's order, so each before those inside it.
    pub fn headers(&self) -> &[Block] {
        &self.headers
    }

    pub fn constructs(&self) -> &Constructs {
        &self.constructs
    }

    /// The innermost loop that runs a block. A header is in its own loop.
    pub fn innermost(&self, block: Block) -> Option<Block> {
        if self.spans[block].is_empty() { self.parent(block) } else { Some(block) }
    }

    /// The loop around a loop.
    pub fn parent(&self, header: Block) -> Option<Block> {
        self.constructs.around(header).loop_header
    }

    pub fn has_inner_loop(&self, header: Block) -> bool {
        self.height(header) > 0
    }

    /// How many levels of loops are inside a loop.
    pub fn height(&self, header: Block) -> usize {
        self.heights[header] as usize
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.order.position(block).is_some_and(|position| self.spans[header].contains(&position))
    }

    /// A loop's blocks, in order.
    pub fn blocks(&self, header: Block) -> &[Block] {
        &self.order.blocks()[self.spans[header].clone()]
    }

    /// The greatest depth of constructs that a loop's blocks reach.
    pub fn deepest(&self, header: Block) -> u32 {
        self.blocks(header).iter().map(|&block| self.constructs.around(block).depth + 1).max().unwrap_or(0)
    }

    /// Asks `plan` about each loop, outer ones first, except those inside a loop that already has a plan.
    /// The loops that are returned share no block, so each can be edited without outdating the others.
    pub fn plan_disjoint<T>(&self, mut plan: impl FnMut(Block) -> Option<T>) -> Vec<T> {
        let (mut plans, mut last) = (Vec::new(), None);
        for &header in &self.headers {
            if !last.is_some_and(|outer| self.contains(outer, header))
                && let Some(found) = plan(header)
            {
                plans.push(found);
                last = Some(header);
            }
        }
        plans
    }
}
