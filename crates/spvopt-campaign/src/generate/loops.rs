//! Random loops, wrappers that only look like loops, and unstructured cycles.

use super::expressions::INTEGER_COMPARISONS;
use super::{Context, Generator, UVEC2};
use crate::tree::{Action, Expression, Jump, Kind, Loop, Statement, Test};
use crate::types::{BOOL, Scalar, UINT};
use spvopt_format::{LoopControl, Op};

const MAX_TRIPS: usize = 9;

/// What makes a loop end.
#[derive(Clone)]
pub struct Count {
    pub counter: Expression,
    pub start: Expression,
    /// The operation and the amount that advance the counter.
    pub step: (Op, u64),
    /// The comparison of the counter with the bound that keeps the loop going.
    pub comparison: Op,
    pub bound: Expression,
    pub is_uniform: bool,
}

impl Count {
    pub fn advance(&self) -> Statement {
        Statement::assign(self.counter.clone(), self.counter.clone().with_constant(self.step.0, self.step.1))
    }
}

/// A comparison's result, its opposite, and itself with the operands exchanged.
fn comparison(op: Op, scalar: Scalar, a: u64, b: u64) -> (bool, Op, Op) {
    let (unsigned, signed) =
        (scalar.truncate(a).cmp(&scalar.truncate(b)), scalar.sign_extend(a).cmp(&scalar.sign_extend(b)));
    match op {
        Op::IEqual => (unsigned.is_eq(), Op::INotEqual, op),
        Op::ULessThan => (unsigned.is_lt(), Op::UGreaterThanEqual, Op::UGreaterThan),
        Op::ULessThanEqual => (unsigned.is_le(), Op::UGreaterThan, Op::UGreaterThanEqual),
        Op::UGreaterThan => (unsigned.is_gt(), Op::ULessThanEqual, Op::ULessThan),
        Op::UGreaterThanEqual => (unsigned.is_ge(), Op::ULessThan, Op::ULessThanEqual),
        Op::SLessThan => (signed.is_lt(), Op::SGreaterThanEqual, Op::SGreaterThan),
        Op::SLessThanEqual => (signed.is_le(), Op::SGreaterThan, Op::SGreaterThanEqual),
        Op::SGreaterThan => (signed.is_gt(), Op::SLessThanEqual, Op::SLessThan),
        Op::SGreaterThanEqual => (signed.is_ge(), Op::SLessThan, Op::SLessThanEqual),
        _ => (unsigned.is_ne(), Op::IEqual, op),
    }
}

fn advanced(scalar: Scalar, value: u64, (op, amount): (Op, u64)) -> u64 {
    match op {
        Op::IAdd => value.wrapping_add(amount),
        Op::ISub => value.wrapping_sub(amount),
        Op::IMul => value.wrapping_mul(amount),
        Op::ShiftLeftLogical => value << amount,
        _ => scalar.truncate(value) >> amount,
    }
}

impl Generator {
    pub fn loop_shape(&mut self) -> Loop {
        use Test::*;
        let test =
            self.random.pick(&[AfterHeader, AfterHeader, InHeader, InHeader, AtBottom, AfterContinuingBody, Nowhere]);
        let control = match self.random.below(10) {
            0..4 => LoopControl::Unroll,
            4 => LoopControl::DontUnroll,
            5 if self.dialect.version >= 4 => LoopControl::PartialCount,
            _ => LoopControl::None,
        };
        Loop { test, exits_on: self.random.one_in(4), control }
    }

    /// A count with constant bounds, found by trying until one ends soon.
    fn constant_count(&mut self, counter: Expression, is_tested_first: bool) -> Count {
        let scalar = counter.ty.scalar().unwrap_or(Scalar::Bool);
        let top = 1u64 << (scalar.width() - 1);
        loop {
            let start = self.random.pick(&[0, 0, 0, 0, 1, 2, 7, u64::MAX - 2, top - 2, top + 1]);
            let step = match self.random.below(12) {
                0..5 => (Op::IAdd, 1),
                5..10 => (self.random.pick(&[Op::IAdd, Op::ISub]), self.random.pick(&[1, 2, 3, u64::MAX, top / 2 + 1])),
                _ => self.random.pick(&[(Op::IMul, 3), (Op::ShiftLeftLogical, 1), (Op::ShiftRightLogical, 1)]),
            };
            let values = std::iter::successors(Some(start), |&value| Some(advanced(scalar, value, step)));
            let end = values.clone().nth(self.random.pick(&[0, 1, 2, 2, 3, 3, 4, 5])).unwrap_or(start);
            let (bound, op) =
                (end.wrapping_add(self.random.pick(&[0, 0, 0, 1, u64::MAX])), self.random.pick(INTEGER_COMPARISONS));
            let trips = values
                .take(MAX_TRIPS)
                .skip(usize::from(!is_tested_first))
                .position(|value| !comparison(op, scalar, value, bound).0);
            if trips.is_some_and(|trips| trips > 0 || self.random.one_in(8)) {
                let [start, bound] = [start, bound].map(|bits| Expression::constant(counter.ty, bits));
                return Count { counter, start, step, comparison: op, bound, is_uniform: true };
            }
        }
    }

    /// A count that starts or ends at a value below four, which may be an outer loop's counter.
    fn variable_count(&mut self, counter: Expression) -> Count {
        let ty = counter.ty;
        let limit = match self.choose_variable(|it| !it.is_assignable && it.ty == ty).filter(|_| self.random.one_in(2))
        {
            Some(outer) => outer,
            None => self.expression(ty, 1),
        };
        let limit = limit.with_constant(Op::BitwiseAnd, 3);
        let fixed = Expression::constant(ty, self.random.pick(&[0, 0, 1, 4]));
        let (start, bound) = if self.random.one_in(3) { (limit, fixed) } else { (fixed, limit) };
        let (op, comparison) = self.random.pick(&[
            (Op::IAdd, Op::ULessThan),
            (Op::IAdd, Op::SLessThan),
            (Op::IAdd, Op::ULessThanEqual),
            (Op::ISub, Op::SGreaterThan),
            (Op::ISub, Op::SGreaterThanEqual),
        ]);
        Count { counter, start, step: (op, self.random.pick(&[1, 1, 2])), comparison, bound, is_uniform: false }
    }

    pub fn random_count(&mut self, shape: Loop) -> Count {
        let ty = self.integer_type();
        let counter = self.new_local(ty, false);
        let is_tested_first = !matches!(shape.test, Test::AtBottom | Test::AfterContinuingBody);
        if self.random.one_in(3) { self.variable_count(counter) } else { self.constant_count(counter, is_tested_first) }
    }

    pub fn random_loop(&mut self, out: &mut Vec<Statement>) {
        let shape = self.loop_shape();
        let count = self.random_count(shape);
        let is_converged =
            self.context.is_converged && self.dialect.invocations > 1 && count.is_uniform && self.random.one_in(2);
        let sealed =
            Context { depth: self.context.depth, weight: self.context.weight * 4, is_converged, ..Context::default() };
        let open = Context { may_break: true, may_continue: true, may_return: self.context.may_return, ..sealed };
        let mut body = if self.random.one_in(8) { self.watchdog(out) } else { Vec::new() };
        body.extend(self.block(if is_converged || shape.test == Test::AfterContinuingBody { sealed } else { open }, 4));
        let continuing = if self.random.one_in(4) { self.block(sealed, 2) } else { Vec::new() };
        let also = (!is_converged && self.random.one_in(6)).then(|| self.condition(2));
        self.counted_loop(out, shape, &count, also, [body, continuing]);
    }

    /// Sets a counter of two words, as naga does, and returns what a loop's body then begins with. One in four starts
    /// so near its end that it does break the loop.
    fn watchdog(&mut self, out: &mut Vec<Statement>) -> Vec<Statement> {
        let (counter, word) = (self.new_local(UVEC2, false), |bits| Expression::constant(UINT, bits));
        let pair = |parts: [Expression; 2]| Expression::new(UVEC2, Kind::Op(Op::CompositeConstruct), parts);
        let (op, end) = self.random.pick(&[(Op::ISub, 0), (Op::IAdd, u64::MAX)]);
        let start = if self.random.one_in(4) { [end, end ^ 2] } else { [!end; 2] };
        out.push(Statement::assign(counter.clone(), pair(start.map(word))));

        let ends = counter.clone().compare(Op::IEqual, Expression::constant(UVEC2, end));
        let alarm = Expression::new(BOOL, Kind::Op(Op::All), [ends]);
        let wraps = counter.clone().part(1).compare(Op::IEqual, word(end));
        let carry = Expression::new(UINT, Kind::Op(Op::Select), [wraps, word(1), word(0)]);
        let step = Statement::assign(counter.clone(), counter.binary(op, pair([carry, word(1)])));
        vec![self.jump_if(alarm, Statement::new(Action::Jump(Jump::Break), [])), step]
    }

    /// Builds a loop that also ends once `also` is false.
    pub fn counted_loop(
        &mut self,
        out: &mut Vec<Statement>,
        mut shape: Loop,
        count: &Count,
        also: Option<Expression>,
        [mut body, mut continuing]: [Vec<Statement>; 2],
    ) {
        shape.exits_on |= shape.test == Test::Nowhere;
        let facts = |op| comparison(op, Scalar::Bool, 0, 0);
        let op = if shape.exits_on { facts(count.comparison).1 } else { count.comparison };
        let (counter, bound) = (count.counter.clone(), count.bound.clone());
        // The operands mostly keep their order, so that neighbouring loops test alike.
        let mut test = if shape.control == LoopControl::None && count.step.1.is_multiple_of(2) || self.random.one_in(12)
        {
            bound.compare(facts(op).2, counter)
        } else {
            counter.compare(op, bound)
        };
        if let Some(also) = also {
            test = match (shape.exits_on, self.random.one_in(2)) {
                (true, _) => test.binary(Op::LogicalOr, also.not()),
                (false, true) => also.binary(Op::LogicalAnd, test),
                (false, false) => Expression::new(BOOL, Kind::Conditional, [test, also, Expression::constant(BOOL, 0)]),
            };
        }
        if shape.test == Test::Nowhere {
            body.insert(0, self.jump_if(test, Statement::new(Action::Jump(Jump::Break), [])));
            test = Expression::constant(BOOL, 0);
        }
        continuing.push(count.advance());
        out.push(Statement::assign(count.counter.clone(), count.start.clone()));
        out.push(Statement::new(Action::Loop(shape), [test]).holding([body, continuing]));
    }

    /// `switch (0)`, `do {} while (false)`, or a loop that ends in a break.
    pub fn wrapper(&mut self) -> Statement {
        let context = Context { may_break: true, is_in_if: false, is_converged: false, ..self.context };
        let (never, control) = (Expression::constant(BOOL, 0), LoopControl::None);
        match self.random.below(4) {
            0..2 => {
                let switch = Action::Switch { labels: vec![Vec::new()], default: Some(0) };
                Statement::new(switch, [Expression::constant(UINT, 0)]).holding([self.block(context, 4)])
            }
            2 => {
                let body = self.block(Context { may_continue: true, ..context }, 4);
                Statement::new(Action::Loop(Loop { test: Test::AtBottom, exits_on: false, control }), [never])
                    .holding([body, Vec::new()])
            }
            _ => {
                let mut body = self.block(Context { may_continue: false, ..context }, 4);
                body.push(Statement::new(Action::Jump(Jump::Break), []));
                Statement::new(Action::Loop(Loop { test: Test::Nowhere, exits_on: true, control }), [never])
                    .holding([body, Vec::new()])
            }
        }
    }

    /// Blocks that branch to one another at will, backwards for as long as fuel lasts.
    pub fn graph(&mut self, out: &mut Vec<Statement>) {
        let (spent, count) = (self.new_local(UINT, false), 2 + self.random.below(4));
        let context = Context { depth: self.context.depth + 1, weight: self.context.weight * 4, ..Context::default() };
        let (mut targets, mut operands, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..count {
            let target = self.random.choose((0..=count).filter(|&target| target != index + 1)).unwrap_or(0);
            let (mut body, mut condition) = (self.block(context, 1), self.condition(1));
            if target <= index {
                body.push(Statement::assign(spent.clone(), spent.clone().with_constant(Op::IAdd, 1)));
                let has_fuel = spent.clone().compare(Op::ULessThan, Expression::constant(UINT, 4));
                condition = if self.random.one_in(2) { has_fuel } else { has_fuel.binary(Op::LogicalAnd, condition) };
            }
            targets.push(target);
            operands.push(condition);
            bodies.push(body);
        }
        out.push(Statement::assign(spent, Expression::constant(UINT, 0)));
        out.push(Statement { action: Action::Graph(targets), operands, bodies });
    }
}
