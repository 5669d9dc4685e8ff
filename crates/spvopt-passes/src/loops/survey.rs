//! What loops hold, with the loops inside them.
//!
//! An innermost loop is simply walked. The first question about any other lists the answers for the whole sequence
//! that it is a span of, so no level of a nest walks the levels inside it again.

use rustc_hash::FxHashSet;
use spvopt_format::Op;
use spvopt_ir::analysis::{Effects, Lists, Loop, Move, Ties, effects, may_move};
use spvopt_ir::{Block, Body, Query, Value};
use std::{cell::OnceCell, ops::Range};

/// It serves one loop, or those of one nest.
pub struct Survey<'a> {
    pub body: Body<'a>,
    sizes: Totals,
    returns: Firsts<()>,
    stops: Firsts<()>,
    against_parting: Firsts<(Value, Ties)>,
    against_mixing: Firsts<(Value, Ties)>,
}

/// What a loop's first iteration is sure to reach of its own parts.
pub struct Certainty {
    parts: FxHashSet<Block>,
    /// What follows an instruction that may end the invocation, in the last of them.
    cut_off: FxHashSet<Value>,
}

impl<'a> Survey<'a> {
    pub fn new(body: Body<'a>) -> Self {
        let (sizes, returns, stops, against_parting, against_mixing) = Default::default();
        Self { body, sizes, returns, stops, against_parting, against_mixing }
    }

    /// The number of instructions in a loop, debug information aside.
    pub fn size(&self, of_loop: &Loop) -> usize {
        self.sizes.sum(of_loop, of_loop.span(), |block| self.body.block_size(block))
    }

    /// Whether it has a return or a discard.
    pub fn may_end_function(&self, of_loop: &Loop) -> bool {
        let body = self.body;
        let ends = |block| body.successors(block).is_empty() && body.terminator(block).op() != Op::Unreachable;
        self.returns.find(of_loop, of_loop.span(), |block| ends(block).then_some(())).is_some()
    }

    /// The first instruction in it that forbids [`Move::PART_LANES`], and why.
    pub fn against_parting_lanes(&self, of_loop: &Loop) -> Option<(Value, Ties)> {
        self.against_parting.find(of_loop, of_loop.span(), |block| self.first_tied(block, Move::PART_LANES))
    }

    /// The same for [`Move::MIX_ITERATIONS`].
    pub fn against_mixing_iterations(&self, of_loop: &Loop) -> Option<(Value, Ties)> {
        self.against_mixing.find(of_loop, of_loop.span(), |block| self.first_tied(block, Move::MIX_ITERATIONS))
    }

    fn first_tied(&self, block: Block, how: Move) -> Option<(Value, Ties)> {
        self.body.insts(block).find_map(|inst| Some((inst.value(), may_move(self.body, inst.value(), how).err()?)))
    }

    /// What entering a loop is sure to run.
    pub fn certainty(&self, of_loop: &Loop) -> Certainty {
        let stays_at_first = of_loop.closed_trip_count(self.body).filter(|trips| trips.is_exact && trips.stays > 0);
        self.certainty_past(of_loop, stays_at_first.map(|trips| trips.test))
    }

    /// The same, given that it stays at the exit test of one block.
    pub fn certainty_past(&self, of_loop: &Loop, passed: Option<Block>) -> Certainty {
        let body = self.body;
        let mut certainty = Certainty { parts: FxHashSet::default(), cut_off: FxHashSet::default() };
        let mut spine = of_loop.spine(&body).peekable();
        for part in of_loop.parts().iter().filter(|part| part.is_on_cycle) {
            certainty.parts.extend(spine.next_if(|next| next.block == part.block).map(|_| part.block));
            let may_stop = if part.is_loop {
                self.stops.find(of_loop, part.span.clone(), |block| self.may_stop_in(block).then_some(())).is_some()
            } else {
                let code = body.insts(part.block).map(|inst| inst.value());
                certainty.cut_off.extend(code.skip_while(|&value| !self.may_end_invocation(value)).skip(1));
                let leaves = |&next: &Block| !of_loop.is_on_cycle(next);
                !certainty.cut_off.is_empty()
                    || passed != Some(part.block) && body.successors(part.block).iter().any(leaves)
            };
            if may_stop {
                break;
            }
        }
        certainty
    }

    /// Whether control that comes to a block may never get beyond the loop around it.
    fn may_stop_in(&self, block: Block) -> bool {
        let body = self.body;
        let is_endless = body.header(block).is_some_and(|own| own.is_loop() && body.predecessors(own.merge).is_empty());
        is_endless
            || body.successors(block).is_empty() && !body.predecessors(block).is_empty()
            || body.insts(block).any(|inst| self.may_end_invocation(inst.value()))
    }

    /// A callee may.
    fn may_end_invocation(&self, value: Value) -> bool {
        effects(&self.body, value).contains(Effects::CLOBBERS) || self.body.op(value) == Op::DemoteToHelperInvocation
    }
}

impl Certainty {
    /// Whether an instruction in one of the loop's own blocks runs.
    pub fn runs(&self, body: Body<'_>, value: Value) -> bool {
        let inst = body.inst(value);
        inst.block().is_some_and(|home| self.parts.contains(&home)) && !self.cut_off.contains(&inst.value())
    }

    /// Whether a loop directly inside it is entered.
    pub fn enters(&self, header: Block) -> bool {
        self.parts.contains(&header)
    }
}

/// The sums of one measure of blocks, over spans of a loop's sequence.
#[derive(Default)]
pub struct Totals(OnceCell<Vec<usize>>);

impl Totals {
    pub fn sum(&self, of_loop: &Loop, span: Range<usize>, measure: impl Fn(Block) -> usize) -> usize {
        if !of_loop.has_inner_loop() {
            return of_loop.sequence()[span].iter().map(|&block| measure(block)).sum();
        }
        let before = self.0.get_or_init(|| {
            let mut totals = vec![0];
            of_loop.sequence().iter().for_each(|&block| totals.push(totals[totals.len() - 1] + measure(block)));
            totals
        });
        before[span.end] - before[span.start]
    }
}

/// The first of one kind of thing, in spans of a loop's sequence.
struct Firsts<T>(OnceCell<Lists<T>>);

impl<T> Default for Firsts<T> {
    fn default() -> Self {
        Self(OnceCell::new())
    }
}

impl<T: Copy> Firsts<T> {
    fn find(&self, of_loop: &Loop, span: Range<usize>, in_block: impl Fn(Block) -> Option<T>) -> Option<T> {
        if !of_loop.has_inner_loop() {
            return of_loop.sequence()[span].iter().find_map(|&block| in_block(block));
        }
        let all = self.0.get_or_init(|| of_loop.sequence().iter().map(|&block| in_block(block)).collect());
        all.joined(span).first().copied()
    }
}
