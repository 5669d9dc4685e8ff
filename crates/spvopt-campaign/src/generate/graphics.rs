//! Images, derivatives and discards.

use super::Generator;
use crate::tree::{Action, Expression, Kind, Stage, Statement, Texture};
use crate::types::{FLOAT, IVEC2, Type, UINT, VEC2, VEC4};
use spvopt_format::Op;

/// Sixteen, in quarters. Samples lie between zero and one, and would all become the same integer.
const SAMPLE_SCALE: u64 = 64;

impl Generator {
    /// Whether to use the rest of the quad here. That is sometimes done where only the inputs keep it together.
    fn relies_on_quad(&mut self) -> bool {
        self.dialect.stage == Stage::Fragment && (self.context.is_converged || self.random.one_in(5))
    }

    pub fn sample(&mut self, depth: usize) -> Expression {
        let is_array = self.features.descriptor_arrays && !self.random.one_in(4);
        let index = if is_array { self.descriptor_index() } else { Expression::constant(UINT, 0) };
        let op = match self.relies_on_quad() {
            true => Op::ImageSampleImplicitLod,
            false => self.random.pick(&[Op::ImageSampleExplicitLod, Op::ImageFetch, Op::ImageGather]),
        };
        let coordinate = match op {
            Op::ImageFetch => self.expression(IVEC2, depth).with_constant(Op::BitwiseAnd, 7),
            _ => self.expression(VEC2, depth),
        };
        let extra = match op {
            Op::ImageFetch | Op::ImageGather => self.operand(IVEC2, 0).with_constant(Op::BitwiseAnd, 3),
            _ => self.operand(FLOAT, depth),
        };
        let texture = Texture { is_array, is_separate: self.random.one_in(3) };
        Expression::new(VEC4, Kind::Sample(op, texture), [index, coordinate, extra])
    }

    /// A scalar or a colour that comes from a texture.
    pub fn sampled(&mut self, ty: Type, depth: usize) -> Expression {
        let sample = self.sample(depth);
        let channel = self.random.below(4) as u32;
        match ty {
            VEC4 => sample,
            FLOAT => sample.part(channel),
            _ => sample.part(channel).with_constant(Op::FMul, SAMPLE_SCALE).convert(ty),
        }
    }

    /// A scalar, or a vector of floats, that comes from a derivative.
    pub fn derivative(&mut self, ty: Type, depth: usize) -> Option<Expression> {
        let op = self.random.pick(&[Op::DPdx, Op::DPdy, Op::Fwidth]);
        let floats = ty.with(FLOAT.scalar()?);
        self.relies_on_quad()
            .then(|| Expression::new(floats, Kind::Op(op), [self.expression(floats, depth)]).convert(ty))
    }

    /// Puts a value in a new variable. Its uses are then often behind a branch or a discard, where it must not follow.
    pub fn keep_for_later(&mut self, make: impl Fn(&mut Self, Type) -> Option<Expression>) -> Option<Statement> {
        let ty = self.random.pick(&[UINT, FLOAT, FLOAT, VEC4]);
        let value = make(self, ty)?;
        let value = self.remember(value);
        Some(Statement::assign(self.new_local(ty, true), value))
    }

    pub fn texel(&mut self, depth: usize) -> Expression {
        let op = self.random.pick(&[Op::ImageRead, Op::ImageRead, Op::ImageWrite]);
        let kind = Kind::Texel { op, view: self.random.below(2) as u32 };
        let column = self.operand(UINT, 0).with_constant(Op::BitwiseAnd, 1);
        Expression::new(UINT, kind, [column, self.expression(UINT, depth)])
    }

    pub fn discard(&mut self) -> Statement {
        let action = match self.random.below(3) {
            0 => Action::Discard(Op::Kill),
            1 => Action::Discard(Op::TerminateInvocation),
            _ => Action::Demote,
        };
        let discard = Statement::new(action, []);
        if !self.context.is_converged && self.random.one_in(4) {
            return discard;
        }
        // Mostly some of the quad lives on, and has results to compare.
        let condition = match self.random.below(3) {
            0 => self.condition(1),
            _ => self.lane_value().compare(Op::IEqual, Expression::constant(UINT, 0)),
        };
        self.jump_if(condition, discard)
    }
}
