//! The tree of a function's declared loops.

use super::loops::Sequence;
use super::{Ancestry, Constructs, Loop};
use crate::{Block, Function};
use std::{ops::Range, sync::Arc, sync::OnceLock};

/// A snapshot of how loops nest. It knows nothing of blocks that are added later. In a kernel whose order
/// does not [keep loops together](super::Order::keeps_loops_together), nothing is nested.
///
/// No question costs more than the logarithm of the nest's height.
#[derive(Debug)]
pub struct LoopNest {
    sequence: Sequence,
    constructs: Arc<Constructs>,
    /// The loops are numbered by their places here.
    headers: Vec<Block>,
    spans: Vec<Range<usize>>,
    ancestry: Ancestry,
    /// The number of the innermost loop at each position of the sequence.
    innermost: Vec<Option<u32>>,
    deepest: OnceLock<Vec<u32>>,
}

impl LoopNest {
    pub fn new(function: &Function) -> Self {
        let (order, constructs) = (function.order(), function.constructs().clone());
        let (sequence, length) = (Sequence::OfFunction(order.clone()), order.blocks().len());
        let headers: Vec<Block> =
            order.blocks().iter().copied().filter(|&block| function.is_loop_header(block)).collect();
        let ancestry = Ancestry::new(headers.len());
        let (spans, innermost, deepest) = (Vec::with_capacity(headers.len()), Vec::new(), OnceLock::new());
        let mut nest = Self { sequence, constructs, headers, spans, ancestry, innermost, deepest };
        if !order.keeps_loops_together() || nest.headers.is_empty() {
            return nest;
        }

        nest.innermost.reserve(length);
        let mut current = None;
        for number in 0..nest.headers.len() {
            let header = nest.headers[number];
            let (start, merge) =
                (order.position(header).unwrap_or(0), function.header(header).map_or(header, |it| it.merge));
            let outer = nest.fill_innermost(current, start);
            outer.inspect(|&outer| nest.ancestry.attach(number, outer));
            nest.spans.push(nest.sequence.loop_span(start, merge, outer.map_or(length, |outer| nest.spans[outer].end)));
            current = Some(number);
        }
        nest.fill_innermost(current, length);
        nest
    }

    /// Goes on from inside one loop to a position, entering no other. Returns the loop that it is in then.
    fn fill_innermost(&mut self, mut current: Option<usize>, position: usize) -> Option<usize> {
        while let Some(ended) = current.filter(|&number| self.spans[number].end <= position) {
            self.innermost.resize(self.spans[ended].end, Some(ended as u32));
            current = self.ancestry.parent(ended);
        }
        self.innermost.resize(position, current.map(|number| number as u32));
        current
    }

    /// A nest of just one of a kernel's loops, which has been [walked](Loop::walk).
    pub fn of_one(of_loop: &Loop) -> Self {
        Self {
            sequence: of_loop.sequence.clone(),
            constructs: Arc::default(),
            headers: vec![of_loop.header],
            spans: vec![of_loop.span()],
            ancestry: Ancestry::new(1),
            innermost: vec![Some(0); of_loop.span().end],
            deepest: OnceLock::new(),
        }
    }

    /// Whether it knows the blocks of all its loops.
    pub fn is_complete(&self) -> bool {
        self.spans.len() == self.headers.len()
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
        match self.number(header) {
            Some(number) => Loop::spanning(function, self.sequence.clone(), self.spans[number].clone()),
            None if self.is_complete() => None,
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
        self.number(header).map_or(0..0, |number| self.spans[number].clone())
    }

    /// A loop's blocks, in order.
    pub fn blocks(&self, header: Block) -> &[Block] {
        &self.sequence()[self.span(header)]
    }

    /// The greatest depth of constructs that a loop's blocks reach.
    pub fn deepest(&self, header: Block) -> u32 {
        let all = self.deepest.get_or_init(|| {
            let mut all = vec![0; self.spans.len()];
            // Backward, a loop's header comes last, and hands the result on to the loop around it.
            for (&block, &number) in self.sequence().iter().zip(&self.innermost).rev() {
                let Some(number) = number.map(|number| number as usize) else { continue };
                all[number] = all[number].max(self.constructs.around(block).depth + 1);
                if let Some(outer) = self.ancestry.parent(number).filter(|_| self.headers[number] == block) {
                    all[outer] = all[outer].max(all[number]);
                }
            }
            all
        });
        self.number(header).map_or(0, |number| all[number])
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
    fn number(&self, header: Block) -> Option<usize> {
        self.number_around(header).filter(|&number| self.headers[number] == header)
    }
}
