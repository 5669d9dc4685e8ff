//! What the copies of a loop cost, and what they buy.
//!
//! In each copy the loop's counters are constants, and so is whatever is computed from them alone. That pays where a
//! constant can do what a variable cannot: turn an array into values, decide a branch, or be a texel offset.
//!
//! A loop's own blocks are walked. In the loops inside it, only the users of those constants are visited.

use super::survey::Totals;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Class, Op, StorageClass};
use spvopt_ir::analysis::{Loop, LoopNest, Part, TripCount, Uses, effects};
use spvopt_ir::{Block, Body, Form, Inst, Query, Value};
use std::{cell::OnceCell, ops::Range};

/// The constants in the copies of one loop.
pub struct Payoff<'a> {
    of_loop: &'a Loop,
    trips: TripCount,
    constants: Constants<'a>,
}

/// Weighs the loops of a nest, inner ones first.
pub struct Payoffs<'a> {
    body: Body<'a>,
    nest: &'a LoopNest,
    uses: OnceCell<Uses>,
    costs: Totals,
    /// The loops that will be unrolled, and those of them whose constants are not yet `settled`.
    going: FxHashSet<Block>,
    unsettled: Vec<Block>,
    settled: Known,
    /// The position of each settled loop, downward, with how many instructions have folded in it and those before.
    folded: Vec<(usize, usize)>,
}

/// Values that are constants in each copy, each with whether it differs between the copies.
type Known = FxHashMap<Value, bool>;

/// What unrolling one more loop adds to the settled constants.
struct Constants<'a> {
    body: Body<'a>,
    payoffs: &'a Payoffs<'a>,
    found: Known,
    /// The instructions that have been visited in inner loops.
    reached: Vec<Value>,
}

impl<'a> Payoffs<'a> {
    pub fn new(body: Body<'a>, nest: &'a LoopNest) -> Self {
        let (uses, costs, going, unsettled, settled, folded) = Default::default();
        Self { body, nest, uses, costs, going, unsettled, settled, folded }
    }

    /// Says that a loop will be unrolled.
    pub fn note_going(&mut self, header: Block) {
        self.going.insert(header);
        self.unsettled.push(header);
    }

    pub fn of<'s>(&'s mut self, of_loop: &'s Loop, trips: TripCount) -> Payoff<'s> {
        let (body, has_inner_loop) = (self.body, of_loop.has_inner_loop());
        if has_inner_loop {
            std::mem::take(&mut self.unsettled).into_iter().for_each(|header| self.settle(header));
        }
        let mut constants = Constants::new(self);
        for block in of_loop.own_blocks() {
            for inst in body.insts(block) {
                if constants.learn(inst, inst.op() == Op::Phi && block == of_loop.header) && has_inner_loop {
                    constants.spread(inst.value(), of_loop.header);
                }
            }
        }
        Payoff { of_loop, trips, constants }
    }

    /// What is left of an inner loop once the settled constants have folded.
    fn inner_size(&self, of_loop: &Loop, span: Range<usize>) -> usize {
        let folded_from = |start: usize| {
            let later = &self.folded[..self.folded.partition_point(|&(position, _)| position >= start)];
            later.last().map_or(0, |&(_, total)| total)
        };
        let folded = folded_from(span.start) - folded_from(span.end);
        self.costs.sum(of_loop, span, |block| cost(self.body, block, false, false)) - folded
    }

    /// Makes a loop's counters constants that are the same in all the copies of any loop around it.
    fn settle(&mut self, header: Block) {
        let mut constants = Constants::new(self);
        for phi in self.body.phis(header) {
            if constants.learn(phi, false) {
                constants.spread(phi.value(), header);
            }
        }
        let (count, found) = (constants.folding().count(), constants.found);
        self.settled.extend(found);
        self.folded.push((self.nest.span(header).start, self.folded.last().map_or(0, |last| last.1) + count));
    }
}

impl Payoff<'_> {
    /// Whether any instruction can do more with its constants than with variables.
    pub fn has_gain(&self) -> bool {
        let Self { of_loop, trips, constants } = self;
        let (body, test) = (constants.body, constants.body.terminator(trips.test).value());
        let is_own_phi = |inst: Inst<'_>| inst.op() == Op::Phi && inst.block() == Some(of_loop.header);
        let own_code = of_loop.own_blocks().flat_map(|block| body.insts(block));
        let mut visited = own_code.chain(constants.reached.iter().map(|&value| body.inst(value)));
        visited.any(|inst| inst.value() != test && !is_own_phi(inst) && constants.is_gain(inst))
    }

    /// An estimate of the code that the loop unrolls to, with the loops inside it as they are.
    pub fn unrolled_size(&self) -> usize {
        let Self { of_loop, trips, constants } = self;
        let test = of_loop.part(trips.test).map_or(0, |part| part.span.start);
        let runs = |part: &Part| u128::from(trips.stays) + u128::from(part.span.start <= test);
        let size = |part: &Part| match part.is_loop {
            true => constants.payoffs.inner_size(of_loop, part.span.clone()),
            false => cost(constants.body, part.block, part.block == of_loop.header, part.block == trips.test),
        };
        let copied: u128 = of_loop.parts().iter().map(|part| size(part) as u128 * runs(part)).sum();
        let folded: u128 = constants.folding().filter_map(|home| of_loop.part(home)).map(runs).sum();
        (copied - folded).try_into().unwrap_or(usize::MAX)
    }
}

/// The size of a copy of a block in which nothing folds. The loop's own phis, declaration and test go.
fn cost(body: Body<'_>, block: Block, is_own_header: bool, is_own_test: bool) -> usize {
    let of_instruction = |inst: Inst<'_>| match inst.op() {
        Op::Phi => usize::from(!is_own_header),
        Op::BranchConditional if !is_own_test => 2,
        op => usize::from(!op.is_terminator() && !body.globals.is_debug_inst(inst)),
    };
    let of_construct =
        body.header(block).filter(|_| !is_own_header).map_or(0, |_| 2 * body.successors(block).len() + 3);
    of_construct + body.insts(block).map(of_instruction).sum::<usize>()
}

impl<'a> Constants<'a> {
    fn new(payoffs: &'a Payoffs<'a>) -> Self {
        Self { body: payoffs.body, payoffs, found: Known::default(), reached: Vec::new() }
    }

    /// Adds an instruction's result if it is a constant, and returns whether that is news.
    fn learn(&mut self, inst: Inst<'_>, is_own_phi: bool) -> bool {
        let is_constant = match inst.op() {
            Op::Phi => {
                let is_going = inst.block().is_some_and(|home| self.payoffs.going.contains(&home));
                (is_own_phi || is_going) && self.is_counter(inst)
            }
            op => !op.is_terminator() && self.knows_all(inst.args()) && effects(&self.body, inst.value()).is_pure(),
        };
        let differs = is_constant.then(|| is_own_phi || self.any_differs(inst.args()));
        let news = differs.filter(|&differs| Some(differs) > self.get(inst.value()));
        news.inspect(|&differs| _ = self.found.insert(inst.value(), differs)).is_some()
    }

    /// Follows a new constant to its users in a loop, and so on.
    fn spread(&mut self, constant: Value, header: Block) {
        let (body, nest) = (self.body, self.payoffs.nest);
        let (uses, mut pending) = (self.payoffs.uses.get_or_init(|| Uses::new(body)), vec![constant]);
        while let Some(value) = pending.pop() {
            for user in uses.of(value).iter().map(|&user| body.inst(user)) {
                let is_carried = user.op() == Op::Phi && user.block() == Some(header);
                if !is_carried && user.block().is_some_and(|home| nest.contains(header, home)) {
                    self.reached.push(user.value());
                    pending.extend(self.learn(user, false).then_some(user.value()));
                }
            }
        }
    }

    /// The block of each instruction that goes because of them.
    fn folding(&self) -> impl Iterator<Item = Block> {
        let new = self.found.keys().filter(|value| !self.payoffs.settled.contains_key(value));
        new.map(|&value| self.body.inst(value)).filter(|inst| inst.op() != Op::Phi).filter_map(Inst::block)
    }

    /// Whether a header's phi starts as a constant and takes constant steps.
    fn is_counter(&self, phi: Inst<'_>) -> bool {
        let (body, is_known) = (self.body, |value: Value| self.knows_all(&[value]));
        let is_step = |input: Value| body.inst(input).args().iter().all(|&arg| arg == phi.value() || is_known(arg));
        let is_update = |input: Value| input.is_local() && !body.inst(input).args().is_empty() && is_step(input);
        phi.args().iter().any(|&input| is_known(input))
            && phi.args().iter().all(|&input| is_known(input) || is_update(input))
    }

    fn get(&self, value: Value) -> Option<bool> {
        self.found.get(&value).or_else(|| self.payoffs.settled.get(&value)).copied()
    }

    fn knows_all(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.body.is_constant(value) || self.get(value).is_some())
    }

    fn any_differs(&self, values: &[Value]) -> bool {
        values.iter().any(|&value| self.get(value) == Some(true))
    }

    /// Whether an instruction can do more with the constants that it gets than with variables.
    fn is_gain(&self, inst: Inst<'_>) -> bool {
        let body = self.body;
        let is_inner_counter = |&value: &Value| {
            body.op(value) == Op::Phi && body.inst(value).block().is_some_and(|home| body.is_loop_header(home))
        };
        match inst.form() {
            Form::Chain { base, indices, .. } => {
                matches!(body.storage_class(base), Some(StorageClass::Function | StorageClass::Private))
                    && self.any_differs(indices)
            }
            _ if !self.any_differs(inst.args()) => false,
            Form::BranchConditional { .. } | Form::Switch { .. } => true,
            // An inner loop's start or its bound, which may give it a count.
            Form::Phi { .. } => {
                is_inner_counter(&inst.value()) && inst.block().is_none_or(|home| !self.payoffs.going.contains(&home))
            }
            _ if inst.op().class() == Class::RelationalAndLogical => {
                inst.args().iter().any(|arg| self.get(*arg).is_none() && is_inner_counter(arg))
            }
            _ => {
                matches!(inst.op(), Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::FunctionCall)
                    || inst.op().class() == Class::Image && !inst.literals().is_empty()
            }
        }
    }
}
