//! Loops over arrays, of the kinds that fusion, fission, peeling, unswitching and code motion look for.

use super::expressions::INTEGER_COMPARISONS;
use super::loops::Count;
use super::{Context, Generator, INPUT, WORDS};
use crate::tree::{Action, Expression, Home, Kind, Loop, Statement, Test, Variable};
use crate::types::{BOOL, INT, Type, UINT};
use spvopt_format::{LoopControl, Op, SelectionControl};

/// Counters stay from 0 to 8, so that these hold every subscript.
const ROW: Type = Type::Array(&UINT, 24);
const GRID: Type = Type::Array(&Type::Array(&UINT, 12), 12);

struct Nest {
    arrays: Vec<Expression>,
    /// Of the enclosing loops.
    counters: Vec<Expression>,
    /// Values that no loop changes.
    invariants: [Expression; 2],
}

impl Generator {
    pub fn nests(&mut self, out: &mut Vec<Statement>) {
        let invariants = [0; 2].map(|_| {
            let (local, input) = (self.new_local(UINT, false), self.input());
            out.push(Statement::assign(local.clone(), input));
            local
        });
        let mut nest = Nest { arrays: Vec::new(), counters: Vec::new(), invariants };
        let is_aliased = self.random.one_in(6);
        for index in 0..2 + self.random.below(3) as u32 {
            let array = match self.random.below(8) {
                0 => self.buffer(GRID, 3 + index, false),
                1..3 if is_aliased => self.buffer(ROW, 8, true),
                3 => self.declare(Variable { ty: WORDS, home: Home::Function, initial: Some(0), is_assignable: true }),
                _ => self.buffer(ROW, 3 + index, false),
            };
            nest.arrays.push(array);
        }
        for _ in 0..self.random.pick(&[1, 1, 1, 2]) {
            if self.random.one_in(8) {
                self.random_loop(out);
            } else {
                self.neighbours(out, &mut nest);
            }
        }
    }

    /// One to three loops in a row, which mostly have the same shape and count.
    fn neighbours(&mut self, out: &mut Vec<Statement>, nest: &mut Nest) {
        let mut plan = self.plan(nest);
        let has_inner = nest.counters.is_empty() && self.random.one_in(5);
        for index in 0..self.random.pick(&[1, 2, 2, 3]) {
            if index > 0 {
                if self.random.one_in(8) {
                    plan = self.plan(nest);
                } else if !self.random.one_in(4) {
                    plan.1.counter = self.new_local(plan.1.counter.ty, false);
                }
                if self.random.one_in(5) {
                    out.push(self.array_statement(nest, 0));
                }
            }
            let (shape, count) = plan.clone();
            let outer = self.context;
            let may_jump = shape.test != Test::AfterContinuingBody;
            self.context = Context {
                weight: outer.weight * 6,
                may_break: may_jump,
                may_continue: may_jump,
                depth: outer.depth + 1,
                ..Context::default()
            };
            nest.counters.push(count.counter.clone());
            let mut body: Vec<Statement> = (0..self.random.pick(&[1, 1, 2, 2, 3, 4]) - usize::from(has_inner))
                .map(|_| self.array_statement(nest, 2))
                .collect();
            if has_inner {
                self.neighbours(&mut body, nest);
            } else if self.random.one_in(6) {
                self.budget = 3;
                self.statement(&mut body);
                body.rotate_right(self.random.below(2));
            }
            nest.counters.pop();
            self.context = outer;
            self.counted_loop(out, shape, &count, None, [body, Vec::new()]);
        }
    }

    fn plan(&mut self, nest: &Nest) -> (Loop, Count) {
        let mut shape = self.loop_shape();
        if self.random.one_in(2) {
            shape = Loop {
                test: self.random.pick(&[Test::AfterHeader, Test::InHeader]),
                exits_on: false,
                control: LoopControl::None,
            };
        }
        let ty = if self.random.one_in(3) { self.integer_type() } else { self.random.pick(&[INT, UINT]) };
        let low = Expression::constant(ty, self.random.pick(&[0, 0, 0, 1, 2]));
        let high = match (self.random.below(8), nest.counters.last()) {
            (0..2, _) => nest.invariants[0].clone().with_constant(Op::BitwiseAnd, 7).convert(ty),
            (2, Some(outer)) => outer.clone().convert(ty),
            (3, _) if self.features.specialization => {
                Expression::new(ty, Kind::Specialized(3), []).with_constant(Op::BitwiseAnd, 7)
            }
            _ => Expression::constant(ty, self.random.pick(&[2, 3, 4, 4, 6, 7, 8])),
        };
        let (counter, amount) = (self.new_local(ty, false), self.random.pick(&[1, 1, 1, 1, 2, 3]));
        let (start, bound, op, comparison) = match self.random.below(8) {
            0 => (high, low, Op::ISub, self.random.pick(&[Op::SGreaterThan, Op::SGreaterThanEqual])),
            1 => (low, high, Op::IAdd, self.random.pick(&[Op::SLessThanEqual, Op::ULessThanEqual])),
            _ => (low, high, Op::IAdd, self.random.pick(&[Op::SLessThan, Op::ULessThan])),
        };
        (shape, Count { counter, start, step: (op, amount), comparison, bound, is_uniform: false })
    }

    fn array_statement(&mut self, nest: &Nest, depth: usize) -> Statement {
        match self.random.below(12) {
            0..3 if depth > 0 => {
                let condition = self.loop_condition(nest);
                let arms = [1, self.random.below(2)]
                    .map(|count| (0..count).map(|_| self.array_statement(nest, depth - 1)).collect());
                Statement::new(Action::If(SelectionControl::None), [condition]).holding(arms)
            }
            3..5 => {
                let sum = self
                    .choose_variable(|it| it.ty == UINT && it.is_assignable)
                    .unwrap_or_else(|| self.new_local(UINT, true));
                Statement::assign(sum.clone(), sum.with_constant(Op::IMul, 3).binary(Op::IAdd, self.term(nest)))
            }
            5 if self.features.atomics => {
                let operands = [self.subscripted(nest), self.term(nest)];
                Statement::new(Action::Evaluate, [Expression::new(UINT, Kind::Atomic(Op::AtomicIAdd), operands)])
            }
            _ => {
                let op = self.random.pick(&[Op::IAdd, Op::ISub, Op::BitwiseXor]);
                Statement::assign(self.subscripted(nest), self.term(nest).binary(op, self.term(nest)))
            }
        }
    }

    fn loop_condition(&mut self, nest: &Nest) -> Expression {
        let invariant = nest.invariants[self.random.below(2)].clone();
        match (self.random.below(8), self.random.choose(nest.counters.iter())) {
            (0..4, Some(counter)) => {
                let limit = match self.random.below(5) {
                    0 => invariant.with_constant(Op::BitwiseAnd, 7).convert(counter.ty),
                    _ => Expression::constant(counter.ty, self.random.pick(&[0, 0, 1, 2, 3, 5, 7])),
                };
                let value = if self.random.one_in(5) { self.affine(counter, 2) } else { counter.clone() };
                value.compare(self.random.pick(INTEGER_COMPARISONS), limit)
            }
            (4, _) => self.term(nest).with_constant(Op::BitwiseAnd, 1).convert(BOOL),
            (5, _) => self.condition(1),
            _ => invariant.with_constant(Op::BitwiseAnd, self.random.pick(&[1, 2])).convert(BOOL),
        }
    }

    fn term(&mut self, nest: &Nest) -> Expression {
        let [first, second] = nest.invariants.clone();
        match (self.random.below(12), self.random.choose(nest.counters.iter())) {
            (0, _) => first.binary(Op::IMul, second),
            (1, _) => first.binary(Op::UDiv, second.with_constant(Op::BitwiseOr, 1)),
            (2, _) => self.expression(UINT, 1),
            (3..5, Some(counter)) => {
                counter.clone().with_constant(Op::IMul, self.random.pick(&[1, 3, 4])).convert(UINT)
            }
            (5..7, Some(counter)) => self.global(INPUT).element(counter.clone()),
            _ => self.subscripted(nest),
        }
    }

    /// A multiple of a counter, up to `scale`, plus at most 3.
    fn affine(&mut self, counter: &Expression, scale: u64) -> Expression {
        let value = match self.random.below(10) {
            0 if scale > 1 => counter.clone().with_constant(Op::IMul, scale),
            1 => Expression::constant(counter.ty, 8).binary(Op::ISub, counter.clone()),
            _ => counter.clone(),
        };
        match self.random.pick(&[0, 0, 0, 1, 1, 2, 3]) {
            0 => value,
            distance => value.with_constant(Op::IAdd, distance),
        }
    }

    fn subscripted(&mut self, nest: &Nest) -> Expression {
        let mut place = nest.arrays[self.random.below(nest.arrays.len())].clone();
        while place.ty != UINT {
            let counter =
                if self.random.one_in(4) { self.random.choose(nest.counters.iter()) } else { nest.counters.last() };
            let Some(counter) = counter.filter(|_| !self.random.one_in(10)) else {
                place = place.part(self.random.below(6) as u32);
                continue;
            };
            let is_long = place.ty == ROW;
            let index = match self.random.below(10) {
                0 if is_long => self.affine(counter, 1).binary(Op::IAdd, nest.counters[0].clone().convert(counter.ty)),
                1 if is_long => {
                    let offset = nest.invariants[self.random.below(2)].clone().with_constant(Op::BitwiseAnd, 3);
                    self.affine(counter, 1).binary(Op::IAdd, offset.convert(counter.ty))
                }
                _ => self.affine(counter, if is_long { 2 } else { 1 }),
            };
            place = place.element(index);
        }
        place
    }
}
