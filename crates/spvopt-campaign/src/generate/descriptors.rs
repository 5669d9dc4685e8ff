//! Indices into arrays of descriptors, and the loops that make them uniform.

use super::{Context, Generator};
use crate::tree::{Action, DESCRIPTORS, Expression, Home, Jump, Kind, Loop, Statement, Test};
use crate::types::{BOOL, UINT};
use spvopt_format::{Op, SelectionControl};

impl Generator {
    /// A valid descriptor index, which differs between lanes if there are several.
    pub fn lane_value(&mut self) -> Expression {
        let mut value = self.input();
        if self.dialect.invocations > 1 {
            let op = self.random.pick(&[Op::IAdd, Op::IAdd, Op::BitwiseXor, Op::IMul]);
            value = value.binary(op, Expression::new(UINT, Kind::Invocation, []));
        }
        value.with_constant(Op::BitwiseAnd, u64::from(DESCRIPTORS) - 1)
    }

    pub fn descriptor_index(&mut self) -> Expression {
        match (self.random.below(4), &self.agreed_index) {
            (0..3, Some(agreed)) => agreed.clone(),
            (0, None) => Expression::constant(UINT, self.random.below(DESCRIPTORS as usize) as u64),
            _ if self.dialect.invocations == 1 => self.lane_value(),
            _ => Expression::new(UINT, Kind::NonUniform, [self.lane_value()]),
        }
    }

    /// Serves the lanes that share the first lane's index, until none is left:
    /// `for (;;) { first = broadcast(own); if (first == own) { use(array[first]); break; } }`.
    pub fn waterfall(&mut self, out: &mut Vec<Statement>) {
        let (own, first) = (self.new_local(UINT, false), self.new_local(UINT, false));
        out.push(Statement::assign(own.clone(), self.lane_value()));
        let broadcast = Expression::new(UINT, Kind::Subgroup(Op::GroupNonUniformBroadcastFirst), [own.clone()]);
        let is_served = first.clone().compare(Op::IEqual, own);

        // What is made with the agreed index must not be repeated outside.
        let (outer, recent) = (self.agreed_index.replace(first.clone()), self.recent.clone());
        let context = Context { depth: self.context.depth, weight: self.context.weight, ..Context::default() };
        let mut served = self.block(context, 2);
        let access = match self.features.textures && self.random.one_in(2) {
            true => Some(self.sampled(UINT, 0)),
            false => self.place(UINT, 0, |it| matches!(it.home, Home::Buffer { is_array: true, .. })),
        };
        if let Some(access) = access {
            // A value that only leaves the loop tempts a pass to move its access out.
            served.push(match self.random.one_in(2) {
                true => Statement::assign(self.new_local(UINT, true), access),
                false => self.trace(access),
            });
        }
        (self.agreed_index, self.recent) = (outer, recent);

        let (test, exit) = match self.random.one_in(3) {
            true => (Test::AtBottom, is_served.clone()),
            false => {
                served.push(Statement::new(Action::Jump(Jump::Break), []));
                (Test::Nowhere, Expression::constant(BOOL, 0))
            }
        };
        let serve = Statement::new(Action::If(SelectionControl::None), [is_served]).holding([served, Vec::new()]);
        let shape = Loop { test, exits_on: true, ..self.loop_shape() };
        let body = vec![Statement::assign(first, broadcast), serve];
        out.push(Statement::new(Action::Loop(shape), [exit]).holding([body, Vec::new()]));
    }
}
