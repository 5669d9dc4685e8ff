//! One declared loop.
//!
//! Its blocks are a span of a sequence, and a loop inside it counts as one [`Part`]. So a question about a loop costs
//! no more for what is nested in it.

use super::order::postorder;
use super::{Comparison, Order};
use crate::{Block, Body, Form, Function, Query, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::Op;
use std::{ops::Range, sync::Arc};

/// A loop with an `OpLoopMerge`. It describes the function until the loop's own blocks are edited.
#[derive(Clone, Debug)]
pub struct Loop {
    pub header: Block,
    pub merge: Block,
    pub continue_target: Block,
    /// The block that branches back to the header.
    pub latch: Block,
    pub(super) sequence: Sequence,
    span: Range<usize>,
    parts: Vec<Part>,
}

/// One of a loop's own blocks, or a whole loop directly inside it if its sequence keeps that together.
#[derive(Clone, Debug)]
pub struct Part {
    /// The block, or the inner loop's header.
    pub block: Block,
    /// Where its blocks stand in the loop's [sequence](Loop::sequence).
    pub span: Range<usize>,
    pub is_loop: bool,
    /// Whether it can reach the latch without leaving the loop. The others are on their way out.
    pub is_on_cycle: bool,
}

/// The blocks of a function, or of one loop, in order.
#[derive(Clone, Debug)]
pub(super) enum Sequence {
    OfFunction(Arc<Order>),
    OfLoop(Arc<(Vec<Block>, FxHashMap<Block, u32>)>),
}

impl Sequence {
    #[inline]
    pub fn blocks(&self) -> &[Block] {
        match self {
            Self::OfFunction(order) => order.blocks(),
            Self::OfLoop(walked) => &walked.0,
        }
    }

    #[inline]
    pub fn position(&self, block: Block) -> Option<usize> {
        match self {
            Self::OfFunction(order) => order.position(block),
            Self::OfLoop(walked) => walked.1.get(&block).map(|&position| position as usize),
        }
    }

    fn keeps_loops_together(&self, function: &Function) -> bool {
        match self {
            Self::OfFunction(order) => order.keeps_loops_together(),
            Self::OfLoop(_) => function.is_structured(),
        }
    }

    /// The span of the loop whose header stands at `start`. In valid code it ends before `limit`.
    pub fn loop_span(&self, start: usize, merge: Block, limit: usize) -> Range<usize> {
        start..self.position(merge).unwrap_or(limit).clamp(start + 1, limit)
    }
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
    /// The loop that a block heads, found by walking all of it and nothing else. That suits a loop that has been
    /// edited, or will be copied; [`LoopNest::at`](super::LoopNest::at) does not walk the loops inside.
    ///
    /// In a kernel it must have one entry and one back edge, and end at its merge block.
    pub fn walk(function: &Function, header: Block) -> Option<Self> {
        let merge = function.header(header).filter(|declaration| declaration.is_loop())?.merge;
        let (mut positions, mut blocks) = (FxHashMap::default(), Vec::new());
        postorder(function, header, false, |block| block != merge && positions.insert(block, 0).is_none(), &mut blocks);
        blocks.reverse();
        positions.extend(blocks.iter().copied().zip(0..));

        let mut sources = blocks.iter().skip(1).flat_map(|&block| function.predecessors(block));
        if !function.is_structured() && !sources.all(|source| positions.contains_key(source)) {
            return None;
        }
        let span = 0..blocks.len();
        Self::spanning(function, Sequence::OfLoop(Arc::new((blocks, positions))), span)
    }

    /// The same from the function's order, which is worth it if that is at hand or several loops are wanted.
    pub fn found(function: &Function, header: Block) -> Option<Self> {
        if !function.order().keeps_loops_together() {
            return Self::walk(function, header);
        }
        let (sequence, merge) = (Sequence::OfFunction(function.order().clone()), function.header(header)?.merge);
        let span = sequence.loop_span(sequence.position(header)?, merge, sequence.blocks().len());
        Self::spanning(function, sequence, span)
    }

    pub(super) fn spanning(function: &Function, sequence: Sequence, span: Range<usize>) -> Option<Self> {
        let header = *sequence.blocks().get(span.start)?;
        let declaration = function.header(header)?;
        let (merge, continue_target) = (declaration.merge, declaration.continue_target?);
        let is_member = |&block: &Block| sequence.position(block).is_some_and(|position| span.contains(&position));
        let mut latches = function.predecessors(header).iter().copied().filter(is_member);
        let latch = latches.next().filter(|_| latches.next().is_none())?;

        let (mut parts, mut start) = (Vec::<Part>::new(), span.start);
        while start < span.end {
            let block = sequence.blocks()[start];
            let inner =
                function.header(block).filter(|inner| inner.is_loop() && sequence.keeps_loops_together(function));
            let inner = inner.filter(|_| block != header).map(|inner| sequence.loop_span(start, inner.merge, span.end));
            let (is_loop, span) = (inner.is_some(), inner.unwrap_or(start..start + 1));
            start = span.end;
            parts.push(Part { block, span, is_loop, is_on_cycle: block == header });
        }
        let mut found = Self { header, merge, continue_target, latch, sequence, span, parts };

        let mut pending = SmallVec::<[Block; 16]>::from_slice(&[latch]);
        while let Some(block) = pending.pop() {
            if let Some(part) = found.part_number(block).map(|number| &mut found.parts[number])
                && !std::mem::replace(&mut part.is_on_cycle, true)
            {
                pending.extend_from_slice(function.predecessors(part.block));
            }
        }
        Some(found)
    }

    /// The loop construct and then the continue construct, in the function's order.
    pub fn blocks(&self) -> &[Block] {
        &self.sequence()[self.span()]
    }

    /// The blocks that it is a span of. All the loops of a nest share them.
    pub fn sequence(&self) -> &[Block] {
        self.sequence.blocks()
    }

    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    /// Its parts, in order.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// Its blocks that are in no inner loop.
    pub fn own_blocks(&self) -> impl Iterator<Item = Block> {
        self.parts.iter().filter(|part| !part.is_loop).map(|part| part.block)
    }

    /// The headers of the loops directly inside it.
    pub fn inner_loops(&self) -> impl Iterator<Item = Block> {
        self.parts.iter().filter(|part| part.is_loop).map(|part| part.block)
    }

    pub fn has_inner_loop(&self) -> bool {
        self.inner_loops().next().is_some()
    }

    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.position(block).is_some()
    }

    #[inline]
    fn position(&self, block: Block) -> Option<usize> {
        self.sequence.position(block).filter(|position| self.span.contains(position))
    }

    /// The part that holds a block.
    #[inline]
    pub fn part(&self, block: Block) -> Option<&Part> {
        self.part_number(block).map(|number| &self.parts[number])
    }

    #[inline]
    fn part_number(&self, block: Block) -> Option<usize> {
        let position = self.position(block)?;
        Some(match self.parts.len() == self.span.len() {
            true => position - self.span.start,
            false => self.parts.partition_point(|part| part.span.end <= position),
        })
    }

    /// Whether a block's part can reach the latch without leaving the loop.
    #[inline]
    pub fn is_on_cycle(&self, block: Block) -> bool {
        self.part(block).is_some_and(|part| part.is_on_cycle)
    }

    /// Whether a block runs only in the iterations in which the exit test of another block stays.
    pub fn is_past(&self, test: Block, block: Block) -> bool {
        self.is_on_cycle(block) && self.position(test) < self.position(block)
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

    /// The exit tests, in the order that an iteration meets them.
    pub fn exit_tests(&self, body: Body<'_>) -> Vec<ExitTest> {
        let as_test = |&Part { block, .. }| {
            let (Form::BranchConditional { condition }, &[if_true, if_false]) =
                (body.terminator(block).form(), body.successors(block))
            else {
                return None;
            };
            let stays_on = self.is_on_cycle(if_true);
            let (stay, leave) = if stays_on { (if_true, if_false) } else { (if_false, if_true) };
            (!self.is_on_cycle(leave)).then_some(ExitTest { block, stay, leave, condition, stays_on })
        };
        self.spine(body.function).filter(|part| !part.is_loop).filter_map(as_test).collect()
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

    /// The blocks from the header to another, if control goes straight through them.
    pub fn straight_head(&self, body: Body<'_>, end: Block) -> Option<Vec<Block>> {
        let mut head = vec![self.header];
        while let Some(&last) = head.last().filter(|&&last| last != end) {
            let (Op::Branch, &[next]) = (body.terminator(last).op(), body.successors(last)) else {
                return None;
            };
            if body.predecessors(next) != [last] || body.has_phis(next) {
                return None;
            }
            head.push(next);
        }
        Some(head)
    }

    /// The parts that every iteration passes on its way to the latch, in order.
    pub fn spine(&self, function: &Function) -> impl Iterator<Item = &Part> {
        // A part is unavoidable when no edge jumps over it in the order. An inner loop leads to the part after it.
        let mut furthest = 0;
        let end = self.position(self.latch).unwrap_or(0);
        let on_cycle = self.parts.iter().take_while(move |part| part.span.start <= end).filter(|part| part.is_on_cycle);
        on_cycle.filter(move |part| {
            let is_unavoidable = furthest <= part.span.start;
            let targets = function.successors(part.block).iter().filter_map(|&next| self.part(next));
            furthest = targets.filter(|next| next.is_on_cycle).map(|next| next.span.start).fold(furthest, usize::max);
            is_unavoidable
        })
    }
}
