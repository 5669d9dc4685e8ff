//! Random expressions.

use super::{Generator, MAX_WEIGHT};
use crate::tree::{Expression, Home, Kind};
use crate::types::{BOOL, FLOAT, Scalar, Type, UINT, VEC2, VEC4};
use spvopt_format::{Glsl, Op};

#[rustfmt::skip]
pub const INTEGER_COMPARISONS: &[Op] = &[
    Op::IEqual, Op::INotEqual, Op::ULessThan, Op::ULessThanEqual, Op::UGreaterThan, Op::UGreaterThanEqual,
    Op::SLessThan, Op::SLessThanEqual, Op::SGreaterThan, Op::SGreaterThanEqual,
];

#[rustfmt::skip]
const FLOAT_COMPARISONS: &[Op] = &[
    Op::FOrdEqual, Op::FUnordNotEqual, Op::FOrdLessThan, Op::FUnordLessThan, Op::FOrdGreaterThanEqual,
    Op::FOrdGreaterThan, Op::FUnordLessThanEqual,
];

#[rustfmt::skip]
const ATOMICS: &[Op] = &[
    Op::AtomicIAdd, Op::AtomicExchange, Op::AtomicUMax, Op::AtomicXor, Op::AtomicLoad, Op::AtomicStore,
];

/// With only a few expressions to repeat, each comes up often.
const MAX_RECENT: usize = 6;

impl Generator {
    pub fn remember(&mut self, expression: Expression) -> Expression {
        if self.recent.len() < MAX_RECENT {
            self.recent.push(expression.clone());
        } else if self.random.one_in(2) {
            self.recent[self.random.below(MAX_RECENT)] = expression.clone();
        }
        expression
    }

    pub fn constant(&mut self, ty: Type) -> Expression {
        let top = 1u64 << (ty.scalar().map_or(32, Scalar::width) - 1);
        let bits = match self.random.below(8) {
            0 => self.random.pick(&[u64::MAX, u64::MAX - 1, top, top - 1, 127, 128, 255]),
            1 => self.random.bits() >> self.random.below(64),
            2 => self.random.pick(&[4, 8, 16, 4u64.wrapping_neg()]),
            _ => self.random.below(6) as u64,
        };
        let is_specialized = self.features.specialization && self.random.one_in(4);
        Expression::new(ty, if is_specialized { Kind::Specialized(bits % 4) } else { Kind::Constant(bits) }, [])
    }

    /// A condition that is likely to go both ways, or now and then a constant.
    pub fn condition(&mut self, depth: usize) -> Expression {
        match self.random.below(16) {
            0 => self.constant(BOOL),
            5.. if self.keys > 0 => self.key_condition(),
            1..7 => {
                let bits = self.expression(UINT, 0).with_constant(Op::BitwiseAnd, self.random.pick(&[1, 1, 2, 3]));
                let condition =
                    bits.compare(self.random.pick(&[Op::IEqual, Op::INotEqual]), Expression::constant(UINT, 0));
                self.remember(condition)
            }
            _ => self.expression(BOOL, depth),
        }
    }

    pub fn expression(&mut self, ty: Type, depth: usize) -> Expression {
        if depth == 0 || self.random.one_in(5) {
            return self.leaf(ty, depth);
        }
        if self.random.one_in(6)
            && let Some(recent) = self.random.choose(self.recent.iter().filter(|recent| recent.ty == ty))
        {
            return recent.clone();
        }
        let depth = depth - 1;
        let expression = self.special(ty, depth).unwrap_or_else(|| match ty.scalar() {
            Some(_) if ty.count() > 0 && self.random.one_in(2) => self.composite(ty, depth),
            Some(Scalar::Bool) => self.logic(ty, depth),
            Some(Scalar::Float(_)) => self.float(ty, depth),
            Some(_) => self.integer(ty, depth),
            None => self.composite(ty, depth),
        });
        if depth == 0 { self.remember(expression) } else { expression }
    }

    fn leaf(&mut self, ty: Type, depth: usize) -> Expression {
        if self.random.one_in(6) {
            return self.constant(ty);
        } else if ty == UINT && self.dialect.invocations > 1 && self.random.one_in(6) {
            return Expression::new(UINT, Kind::Invocation, []);
        }
        let depth = usize::from(depth > 0 || self.random.one_in(2));
        if let Some(place) = self.place(ty, depth, |_| true) {
            return self.or_another_place(place, false);
        }
        match ty {
            Type::Scalar(Scalar::Bool) => self.input().with_constant(Op::BitwiseAnd, 1).convert(ty),
            Type::Scalar(_) => self.input().convert(ty),
            _ => self.composite(ty, 0),
        }
    }

    fn operation<const N: usize>(&mut self, kind: Kind, ty: Type, operands: [Type; N], depth: usize) -> Expression {
        Expression::new(ty, kind, operands.map(|operand| self.expression(operand, depth)))
    }

    pub fn operand(&mut self, ty: Type, depth: usize) -> Expression {
        if self.random.one_in(2) { self.constant(ty) } else { self.expression(ty, depth) }
    }

    /// Now and then, an operation that works on many types.
    fn special(&mut self, ty: Type, depth: usize) -> Option<Expression> {
        let is_scalar = matches!(ty, Type::Scalar(_));
        match self.random.below(40) {
            0..2 => Some(self.conditional(ty, depth)),
            2..4 if ty.count() == 0 || self.dialect.version >= 4 => {
                Some(self.operation(Kind::Op(Op::Select), ty, [BOOL, ty, ty], depth))
            }
            4 if ty.scalar().is_some() => {
                Some(self.operation(Kind::Op(Op::Select), ty, [ty.with(Scalar::Bool), ty, ty], depth))
            }
            5 => Some(self.operation(Kind::Op(Op::CopyObject), ty, [ty], depth)),
            6..11 => {
                let call = self.call(depth, |result| result == Some(ty) || result.is_some() && ty.count() == 0)?;
                Some(if call.ty == ty { call } else { Expression::new(UINT, Kind::Digest, [call]).convert(ty) })
            }
            11..13 if ty.scalar().is_some() => {
                let from = ty.with(self.number_type().scalar()?);
                Some(self.expression(from, depth).convert(ty))
            }
            13..16 => {
                let whole = self.any_type();
                let index = self.random.choose((0..whole.count()).filter(|&index| whole.part(index) == ty))?;
                Some(self.expression(whole, depth + 1).part(index))
            }
            16..20 if self.features.atomics && ty == UINT => {
                let place = self.place(UINT, 1, |it| {
                    it.is_assignable && matches!(it.home, Home::Buffer { .. } | Home::Workgroup)
                })?;
                Some(Expression::new(ty, Kind::Atomic(self.random.pick(ATOMICS)), [place, self.expression(ty, depth)]))
            }
            20..24 if self.dialect.has_subgroups() && (ty == UINT || ty == BOOL) => {
                let ops: &[Op] = match ty {
                    BOOL => &[Op::GroupNonUniformAny, Op::GroupNonUniformAll],
                    _ => &[Op::GroupNonUniformIAdd, Op::GroupNonUniformUMax, Op::GroupNonUniformBroadcastFirst],
                };
                let kind = Kind::Subgroup(self.random.pick(ops));
                Some(self.operation(kind, ty, [ty], depth))
            }
            24..29 if self.features.textures && (is_scalar || ty == VEC4) => Some(self.sampled(ty, depth)),
            29..33 if self.features.floats && (is_scalar || ty == VEC2 || ty == VEC4) => self.derivative(ty, depth),
            33..38 if self.features.texels && ty == UINT => Some(self.texel(depth)),
            38.. if self.features.discards && ty == BOOL => {
                Some(Expression::new(ty, Kind::Op(Op::IsHelperInvocationEXT), []))
            }
            _ => None,
        }
    }

    fn conditional(&mut self, ty: Type, depth: usize) -> Expression {
        let array = self.choose_variable(|it| matches!(it.ty, Type::Array(element, _) if *element == ty));
        // A guard that matters: without it, the division or the index would be undefined.
        let (condition, guarded) = match (self.random.below(4), array) {
            (0, _) if ty == UINT => {
                let divisor = self.input().with_constant(Op::BitwiseAnd, 3);
                let quotient =
                    self.expression(ty, depth).binary(self.random.pick(&[Op::UDiv, Op::UMod]), divisor.clone());
                (divisor.convert(BOOL), quotient)
            }
            (1, Some(array)) => {
                let (index, length) = (self.input(), Expression::constant(UINT, array.ty.count().into()));
                (index.clone().compare(Op::ULessThan, length), array.element(index))
            }
            _ => (self.condition(depth), self.expression(ty, depth)),
        };
        let otherwise = self.operand(ty, depth);
        Expression::new(ty, Kind::Conditional, [condition, guarded, otherwise])
    }

    pub fn call(&mut self, depth: usize, fits: impl Fn(Option<Type>) -> bool) -> Option<Expression> {
        let result = |index: usize| self.functions[index].result.as_ref().map(|result| result.ty);
        let is_affordable = |index: usize| self.weights[index] * self.context.weight <= MAX_WEIGHT;
        let index = self
            .random
            .choose((0..self.functions.len()).filter(|&index| fits(result(index)) && is_affordable(index)))?;
        let ty = result(index).unwrap_or(UINT);
        self.weight = self.weight.max(self.weights[index] * self.context.weight);
        let parameters = self.functions[index].parameters;
        let argument = |position: usize| {
            let parameter = self.functions[index].locals[position];
            let place = match parameter.home {
                Home::Register => None,
                Home::Private => self.choose_variable(|it| it.home == Home::Private && it.ty == parameter.ty),
                _ => self.place(parameter.ty, 0, |it| it.is_assignable && (it.ty == parameter.ty || position == 1)),
            };
            // A copy is no place, so that nothing is written back to it.
            place.unwrap_or_else(|| match self.operand(parameter.ty, depth) {
                value if parameter.home == Home::Register => value,
                value => Expression::new(value.ty, Kind::Op(Op::CopyObject), [value]),
            })
        };
        let arguments: Vec<Expression> = (0..parameters).map(argument).collect();
        Some(Expression::new(ty, Kind::Call(index), arguments))
    }

    fn composite(&mut self, ty: Type, depth: usize) -> Expression {
        let index = self.random.below(ty.count() as usize) as u32;
        match (self.random.below(4), ty) {
            (_, Type::SpecializedArray(_)) => Expression::new(
                ty,
                Kind::Replace(index),
                [self.expression(ty.part(0), depth), Expression::constant(ty, 0)],
            ),
            (0, _) => self.operation(Kind::Replace(index), ty, [ty.part(index), ty], depth),
            (1, Type::Vector(scalar, _)) => {
                let sources = [0; 2].map(|_| Type::Vector(scalar, self.random.pick(&[ty.count(), 2, 4])));
                let lanes =
                    [0; 4].map(|_| self.random.below((sources[0].count() + sources[1].count()) as usize) as u32);
                self.operation(Kind::Shuffle(lanes), ty, sources, depth)
            }
            (2, Type::Vector(scalar, lanes @ 3..)) => self.operation(
                Kind::Op(Op::CompositeConstruct),
                ty,
                [ty.part(0), Type::Vector(scalar, lanes - 1)],
                depth,
            ),
            _ => {
                let parts: Vec<Expression> =
                    (0..ty.count()).map(|index| self.operand(ty.part(index), depth.min(1))).collect();
                Expression::new(ty, Kind::Op(Op::CompositeConstruct), parts)
            }
        }
    }

    fn logic(&mut self, ty: Type, depth: usize) -> Expression {
        match self.random.below(12) {
            0 => self.operation(Kind::Op(Op::LogicalNot), ty, [ty], depth + 1),
            1..3 => {
                let op = self.random.pick(&[Op::LogicalAnd, Op::LogicalOr, Op::LogicalEqual, Op::LogicalNotEqual]);
                self.operation(Kind::Op(op), ty, [ty, ty], depth.max(1))
            }
            3 if ty == BOOL => {
                let (first, second, is_or) = (self.condition(depth), self.condition(depth), self.random.one_in(2));
                let first = if is_or { first.not() } else { first };
                Expression::new(ty, Kind::Conditional, [first, second, Expression::constant(ty, is_or.into())])
            }
            4 if ty == BOOL && self.features.vectors => {
                let op = self.random.pick(&[Op::Any, Op::All]);
                self.operation(Kind::Op(op), ty, [Type::Vector(Scalar::Bool, 2)], depth + 1)
            }
            _ => {
                let scalar = self.number_type().scalar().unwrap_or(Scalar::Bool);
                let op = self.comparison(Type::Scalar(scalar));
                self.expression(ty.with(scalar), depth).compare(op, self.operand(ty.with(scalar), depth))
            }
        }
    }

    pub fn comparison(&mut self, ty: Type) -> Op {
        self.random.pick(if let Some(Scalar::Float(_)) = ty.scalar() { FLOAT_COMPARISONS } else { INTEGER_COMPARISONS })
    }

    fn integer(&mut self, ty: Type, depth: usize) -> Expression {
        let first = self.expression(ty, depth);
        match self.random.below(16) {
            0 => Expression::new(ty, Kind::Op(self.random.pick(&[Op::Not, Op::SNegate])), [first]),
            1..3 => {
                let op = self.random.pick(&[Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic]);
                first.binary(op, self.bounded(ty, depth))
            }
            3 => {
                let is_unsigned = matches!(ty.scalar(), Some(Scalar::Unsigned(_)));
                let divisor = self.bounded(ty, depth).with_constant(Op::IAdd, 1);
                match self.random.pick(if is_unsigned {
                    &[Op::UDiv, Op::UMod, Op::SDiv]
                } else {
                    &[Op::SDiv, Op::SRem, Op::SMod]
                }) {
                    // Vulkan leaves the remainder of a negative number undefined.
                    op @ (Op::SRem | Op::SMod) => first.with_constant(Op::BitwiseAnd, 63).binary(op, divisor),
                    op => first.binary(op, divisor),
                }
            }
            4 if !self.dialect.is_kernel() => {
                let op = self.random.pick(&[Glsl::UMin, Glsl::UMax, Glsl::SMin, Glsl::SMax]);
                Expression::new(ty, Kind::Glsl(op), [first, self.operand(ty, depth)])
            }
            _ => {
                let op = self.random.pick(&[
                    Op::IAdd,
                    Op::IAdd,
                    Op::ISub,
                    Op::IMul,
                    Op::BitwiseXor,
                    Op::BitwiseOr,
                    Op::BitwiseAnd,
                ]);
                let second = self.operand(ty, depth);
                if self.random.one_in(4) { second.binary(op, first) } else { first.binary(op, second) }
            }
        }
    }

    /// An integer below 8.
    fn bounded(&mut self, ty: Type, depth: usize) -> Expression {
        if self.random.one_in(3) {
            self.expression(ty, depth).with_constant(Op::BitwiseAnd, 7)
        } else {
            Expression::constant(ty, self.random.pick(&[0, 1, 2, 3, 4, 7]))
        }
    }

    fn float(&mut self, ty: Type, depth: usize) -> Expression {
        let first = self.expression(ty, depth);
        match self.random.below(14) {
            0 => Expression::new(ty, Kind::Op(Op::FNegate), [first]),
            1 => Expression::new(ty, Kind::Glsl(self.random.pick(&[Glsl::FAbs, Glsl::Floor, Glsl::Trunc])), [first]),
            2 => Expression::new(
                ty,
                Kind::Glsl(self.random.pick(&[Glsl::NMin, Glsl::NMax, Glsl::FMin, Glsl::FMax])),
                [first, self.operand(ty, depth)],
            ),
            3 if ty.count() > 0 => first.binary(Op::VectorTimesScalar, self.operand(ty.part(0), depth)),
            4 => first.with_constant(Op::FDiv, self.random.pick(&[2, 4, 8, 12])),
            5 => {
                let function = self.random.pick(&[Glsl::FMix, Glsl::Fma]);
                Expression::new(ty, Kind::Glsl(function), [first, self.operand(ty, depth), self.operand(ty, depth)])
            }
            6 => {
                let [low, high] =
                    [[0, 1], [4, 10]].map(|quarters| Expression::constant(ty, self.random.pick(&quarters)));
                Expression::new(ty, Kind::Glsl(Glsl::FClamp), [first, low, high])
            }
            7 if ty == FLOAT => {
                Expression::new(ty, Kind::Op(Op::Dot), [self.expression(VEC2, depth), self.operand(VEC2, depth)])
            }
            _ => first.binary(self.random.pick(&[Op::FAdd, Op::FSub, Op::FMul]), self.operand(ty, depth)),
        }
    }
}
