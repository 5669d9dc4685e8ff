//! Uber-shaders: a large function that branches on its parameters, and many calls of it with arguments that are mostly
//! constant. Only these are large enough for inlining to defer calls and prune their copies.

use super::{Context, Generator};
use crate::tree::{Action, Expression, Function, Home, Kind, Statement, Variable};
use crate::types::{BOOL, Type, UINT};
use spvopt_format::{FunctionControl, Op, SelectionControl};

/// The function grows until it has this many expressions.
const SIZE: usize = 330;
const CALLS: usize = 12;
/// What is set aside of the greatest weight, for the calls.
const WEIGHT: usize = 12;

fn when(condition: Expression, body: Vec<Statement>) -> Statement {
    Statement::new(Action::If(SelectionControl::None), [condition]).holding([body, Vec::new()])
}

impl Generator {
    pub fn dispatcher(&mut self) {
        let (parameters, is_aliased) = (2 + self.random.below(3), self.random.one_in(2));
        let mut ty = UINT;
        for _ in 0..parameters {
            // Pointers to one type may alias.
            if self.random.one_in(2) {
                ty = self.any_type();
            }
            let home = self.random.pick(&[Home::Function, Home::Function, Home::Register]);
            let is_assignable = self.random.one_in(2);
            self.declare(Variable { ty, home, initial: None, is_assignable });
        }
        self.result = (!self.random.one_in(3)).then(|| self.any_type());
        self.context = Context { weight: WEIGHT, may_return: true, ..Context::default() };
        let (mut body, mut size) = (self.begin(0), 0);
        self.keys = parameters;
        while size < SIZE {
            let start = body.len();
            self.budget = 5;
            self.statement(&mut body);
            // A conditional write is not forwarded, so later tests still load the parameter.
            let (key, value) = (self.key(), self.input());
            let is_written = self.variable_of(&key).is_some_and(|it| it.is_assignable) && self.random.one_in(2);
            let (condition, guarded) = if is_written {
                (value.convert(BOOL), Statement::assign(key.clone(), self.small_constant(key.ty)))
            } else {
                (self.key_condition(), self.trace(value))
            };
            body.push(when(condition, vec![guarded]));
            for statement in &body[start..] {
                statement.walk(&mut |it| it.operands.iter().for_each(|operand| operand.walk(&mut |_| size += 1)));
            }
        }
        let result = self.result.map(|ty| self.expression(ty, 2));
        (self.keys, self.weight) = (0, self.weight.div_ceil(WEIGHT));
        let control = FunctionControl::None;
        self.end(Function { locals: Vec::new(), parameters, is_aliased, control, body, result });
    }

    /// A scalar in one of the parameters.
    pub fn key(&mut self) -> Expression {
        let index = self.random.below(self.keys);
        let mut key = Expression::new(self.locals[index].ty, Kind::Local(index), []);
        while key.ty.count() > 0 {
            let part = self.random.below(key.ty.count() as usize);
            key = key.part(part as u32);
        }
        key
    }

    /// A condition that the arguments decide, wholly or in part.
    pub fn key_condition(&mut self) -> Expression {
        let key = self.key();
        let test = if key.ty == BOOL {
            key
        } else {
            let (op, bound) = (self.comparison(key.ty), self.small_constant(key.ty));
            key.compare(op, bound)
        };
        match self.random.below(10) {
            0 => test.not(),
            1..3 => test.binary(self.random.pick(&[Op::LogicalAnd, Op::LogicalOr]), self.condition(1)),
            3 => {
                let kind = self.random.pick(&[Kind::Conditional, Kind::Op(Op::Select)]);
                Expression::new(BOOL, kind, [self.condition(1), test, self.condition(1)])
            }
            _ => test,
        }
    }

    /// Calls the newest function many times, among other statements.
    pub fn dispatches(&mut self, out: &mut Vec<Statement>) {
        let callee = self.functions.len() - 1;
        for _ in 0..CALLS {
            let mut body = Vec::new();
            let parameters = self.functions[callee].locals[..self.functions[callee].parameters].to_vec();
            let arguments: Vec<_> = parameters.iter().map(|parameter| self.argument(parameter, &mut body)).collect();
            let ty = self.functions[callee].result.as_ref().map_or(UINT, |result| result.ty);
            body.push(self.trace(Expression::new(ty, Kind::Call(callee), arguments)));
            if self.random.one_in(3) {
                out.append(&mut body);
            } else {
                out.push(when(self.condition(1), body));
            }
            if self.budget > 0 && self.random.one_in(3) {
                self.statement(out);
            }
        }
    }

    /// For a pointer, it may be a variable that `out` sets, and perhaps changes again.
    fn argument(&mut self, parameter: &Variable, out: &mut Vec<Statement>) -> Expression {
        let (ty, value) = (parameter.ty, self.mostly_constant(parameter.ty));
        if parameter.home == Home::Register || self.random.one_in(3) {
            return Expression::new(ty, Kind::Op(Op::CopyObject), [value]);
        }
        let known = self.choose_variable(|it| it.home == Home::Function && it.ty == ty && it.is_assignable);
        let variable =
            known.unwrap_or_else(|| self.declare(Variable { initial: Some(0), is_assignable: true, ..*parameter }));
        out.push(Statement::assign(variable.clone(), value));
        match self.random.below(8) {
            0 => out.push(self.assignment()),
            1..4 if ty.count() > 0 => {
                out.push(Statement::assign(variable.clone().part(0), self.mostly_constant(ty.part(0))));
            }
            _ => {}
        }
        variable
    }

    fn mostly_constant(&mut self, ty: Type) -> Expression {
        match (self.random.below(8), ty) {
            (0, _) => self.expression(ty, 1),
            (1, _) => self.constant(ty),
            (2..5, _) | (_, Type::Scalar(_) | Type::SpecializedArray(_)) => self.small_constant(ty),
            (5, _) => {
                let index = self.random.below(ty.count() as usize) as u32;
                let operands = [self.mostly_constant(ty.part(index)), self.mostly_constant(ty)];
                Expression::new(ty, Kind::Replace(index), operands)
            }
            _ => {
                let parts: Vec<_> = (0..ty.count()).map(|index| self.mostly_constant(ty.part(index))).collect();
                Expression::new(ty, Kind::Op(Op::CompositeConstruct), parts)
            }
        }
    }

    fn small_constant(&mut self, ty: Type) -> Expression {
        Expression::constant(ty, self.random.below(4) as u64)
    }
}
