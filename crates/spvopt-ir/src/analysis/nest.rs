//! The tree of a shader's loops.

use super::loops::Sequence;
use super::{Ancestry, Constructs, Loop};
use crate::{Block, Function};
use std::{ops::Range, sync::Arc};

/// A snapshot of how loops nest. It knows nothing of blocks that are added later. In a kernel nothing is nested.
///
/// No question costs more than the logarithm of the nest's height.
#[derive(Debug)]
pub struct LoopNest {
    sequence: Sequence,
    constructs: Arc<Constructs>,
    /// The loops are numbered by their places here.
    headers: Vec<Block>,
    nodes: Vec<Node>,
    ancestry: Ancestry,
    /// The number of the innermost loop at each position of the sequence.
    innermost: Vec<Option<u32>>,
}

#[derive(Debug)]
struct Node {
    span: Range<usize>,
    deepest: u32,
}

impl LoopNest {
    pub fn new(function: &Function) -> Self {
        let (sequence, constructs) = (Sequence::OfFunction(function.order().clone()), function.constructs().clone());
        let blocks = sequence.blocks();
        let headers: Vec<Block> = blocks.iter().copied().filter(|&block| function.is_loop_header(block)).collect();
        let (mut ancestry, mut nodes, mut innermost) = (Ancestry::new(headers.len()), Vec::<Node>::new(), Vec::new());
        let mut current: Option<usize> = None;
        for (position, &block) in blocks.iter().enumerate().filter(|_| function.is_structured() && !headers.is_empty())
        {
            while let Some(ended) = current.filter(|&number| nodes[number].span.end <= position) {
                current = ancestry.parent(ended);
            }
            if let Some(header) = function.header(block).filter(|header| header.is_loop()) {
                let limit = current.map_or(blocks.len(), |outer| nodes[outer].span.end);
                current.replace(nodes.len()).inspect(|&outer| ancestry.attach(nodes.len(), outer));
                nodes.push(Node { span: sequence.loop_span(position, header.merge, limit), deepest: 0 });
            }
            if let Some(node) = current.map(|number| &mut nodes[number]) {
                node.deepest = node.deepest.max(constructs.around(block).depth + 1);
            }
            innermost.push(current.map(|number| number as u32));
        }
        for (inner, outer) in (0..nodes.len()).rev().filter_map(|inner| Some((inner, ancestry.parent(inner)?))) {
            nodes[outer].deepest = nodes[outer].deepest.max(nodes[inner].deepest);
        }
        Self { sequence, constructs, headers, nodes, ancestry, innermost }
    }

    /// A nest of just one of a kernel's loops, which has been [walked](Loop::walk).
    pub fn of_one(of_loop: &Loop) -> Self {
        Self {
            sequence: of_loop.sequence.clone(),
            constructs: Arc::default(),
            headers: vec![of_loop.header],
            nodes: vec![Node { span: of_loop.span(), deepest: 0 }],
            ancestry: Ancestry::new(1),
            innermost: vec![Some(0); of_loop.span().end],
        }
    }

    /// The loops' headers in the function's order, so each before those inside it.
    pub fn headers(&self) -> &[Block] {
        &self.headers
    }

    pub fn constructs(&self) -> &Constructs {
        &self.constructs
    }

    /// The blocks that the loops are spans of.
    pub fn sequence(&self) -> &[Block] {
        self.sequence.blocks()
    }

    /// The blocks that are in loops, in order, each with its position in the sequence and its innermost loop.
    pub fn looped_blocks(&self) -> impl Iterator<Item = (usize, Block, Block)> {
        let blocks = self.sequence().iter().zip(&self.innermost).enumerate();
        blocks.filter_map(|(position, (&block, &number))| Some((position, block, self.headers[number? as usize])))
    }

    /// The loop that a block heads, at the cost of its [parts](Loop::parts).
    pub fn at(&self, function: &Function, header: Block) -> Option<Loop> {
        match self.node(header) {
            Some(node) => Loop::spanning(function, self.sequence.clone(), node.span.clone()),
            None if function.is_structured() => None,
            None => Loop::walk(function, header),
        }
    }

    /// The innermost loop that runs a block. A header is in its own loop.
    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.number_around(block).map(|number| self.headers[number])
    }

    /// The loop around a loop.
    pub fn parent(&self, header: Block) -> Option<Block> {
        self.ancestry.parent(self.number_around(header)?).map(|number| self.headers[number])
    }

    /// The outermost loop around a block of which something holds, given that it then holds of those inside too.
    pub fn outermost_where(&self, block: Block, mut holds: impl FnMut(Block) -> bool) -> Option<Block> {
        let found = self.ancestry.highest(self.number_around(block)?, |number| holds(self.headers[number]));
        found.map(|number| self.headers[number])
    }

    /// The innermost loop around a block of which something holds, given that it then holds of those outside too.
    pub fn innermost_where(&self, block: Block, mut holds: impl FnMut(Block) -> bool) -> Option<Block> {
        self.outermost_where(block, |header| !holds(header)).map_or(self.innermost(block), |last| self.parent(last))
    }

    /// The innermost loop that runs two blocks.
    pub fn common(&self, first: Block, second: Block) -> Option<Block> {
        self.innermost_where(first, |header| self.contains(header, second))
    }

    pub fn has_inner_loop(&self, header: Block) -> bool {
        let next = self.number_around(header).and_then(|number| self.headers.get(number + 1));
        next.is_some_and(|&next| self.contains(header, next))
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        self.sequence.position(block).is_some_and(|position| self.span(header).contains(&position))
    }

    /// Where a loop's blocks stand in the sequence.
    pub fn span(&self, header: Block) -> Range<usize> {
        self.node(header).map_or(0..0, |node| node.span.clone())
    }

    /// A loop's blocks, in order.
    pub fn blocks(&self, header: Block) -> &[Block] {
        &self.sequence()[self.span(header)]
    }

    /// The greatest depth of constructs that a loop's blocks reach.
    pub fn deepest(&self, header: Block) -> u32 {
        self.node(header).map_or(0, |node| node.deepest)
    }

    /// Each loop that is inside another, with that one. It comes after all that are inside it, so this is the order
    /// in which to add up what loops hold.
    pub fn bottom_up(&self) -> impl Iterator<Item = (Block, Block)> {
        self.headers.iter().rev().filter_map(|&inner| Some((inner, self.parent(inner)?)))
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

    #[inline]
    fn number_around(&self, block: Block) -> Option<usize> {
        self.innermost.get(self.sequence.position(block)?)?.map(|number| number as usize)
    }

    #[inline]
    fn node(&self, header: Block) -> Option<&Node> {
        self.number_around(header).filter(|&number| self.headers[number] == header).map(|number| &self.nodes[number])
    }
}
