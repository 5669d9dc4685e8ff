//! Expressions become instructions.

use super::Lowering;
use super::blocks::NONE;
use super::declarations::{Constancy, Id};
use super::places::Pointer;
use crate::tree::{Expression, Habit, Home, Kind};
use crate::types::{BOOL, Scalar, Type, UINT};
use spvopt_format::{Capability, Glsl, GroupOperation, Op, Scope, StorageClass};

/// What `OpSpecConstantOp` may hold, of the operations that are generated.
#[rustfmt::skip]
const SPECIALIZABLE: &[Op] = &[
    Op::IAdd, Op::ISub, Op::IMul, Op::UDiv, Op::SDiv, Op::UMod, Op::SRem, Op::SMod, Op::SNegate, Op::Not,
    Op::ShiftLeftLogical, Op::ShiftRightLogical, Op::ShiftRightArithmetic, Op::BitwiseAnd, Op::BitwiseOr,
    Op::BitwiseXor, Op::LogicalAnd, Op::LogicalOr, Op::LogicalNot, Op::LogicalEqual, Op::LogicalNotEqual, Op::IEqual,
    Op::INotEqual, Op::ULessThan, Op::SLessThan, Op::UGreaterThanEqual, Op::SGreaterThanEqual, Op::SConvert,
];

impl Lowering<'_> {
    pub fn value(&mut self, expression: &Expression) -> Id {
        let ty = expression.ty;
        if let Some(pointer) = self.address(expression) {
            return self.load(pointer, ty);
        }
        match (expression.kind, &expression.operands[..]) {
            (Kind::Constant(bits), _) => self.module.constant(ty, bits),
            (Kind::Specialized(default), _) => self.module.specialized(ty, default),
            (Kind::Invocation, _) => self.invocation(),
            (Kind::Local(local), _) if self.blocks.slots[local] != NONE => self.blocks.slots[local],
            (Kind::Local(_) | Kind::Global(_) | Kind::Neighbour(_) | Kind::EitherPlace { .. }, _) => {
                self.module.constant(ty, 1)
            }
            (Kind::Part(index), [whole]) => {
                let whole = self.value(whole);
                self.apply(Op::CompositeExtract, ty, &[whole, index])
            }
            (Kind::Element, [whole, index]) => {
                let (value, index) = (self.value(whole), self.value(index));
                if let Type::Vector(..) = whole.ty {
                    return self.apply(Op::VectorExtractDynamic, ty, &[value, index]);
                }
                let variable = self.spill(whole.ty, value);
                let element = self.chain(variable, ty, &[index]);
                self.load(element, ty)
            }
            (Kind::Convert, [operand]) => {
                let value = self.value(operand);
                self.convert(value, operand.ty, ty)
            }
            (Kind::Digest, [operand]) => {
                let value = self.value(operand);
                self.digest(value, operand.ty)
            }
            (Kind::Conditional, [condition, arms @ ..]) => {
                let (condition, type_id) = (self.value(condition), self.module.ty(ty));
                let skips =
                    arms[1].operands.is_empty() && (ty == BOOL || self.dialect.habits.has(Habit::DirectBranches));
                self.choose(condition, type_id, |this, index| this.value(&arms[index]), skips)
            }
            (Kind::Call(callee), arguments) => self.call(callee, arguments),
            (Kind::Atomic(op), [place, operand]) => self.atomic(op, place, operand),
            (Kind::Sample(op, texture), [index, coordinate, extra]) => {
                self.sample(op, texture, [index, coordinate, extra])
            }
            (Kind::Texel { op, view }, [column, value]) => self.texel(op, view, column, value),
            (Kind::NonUniform, [index]) => {
                let index = self.value(index);
                self.non_uniform(index)
            }
            (kind, operands) => {
                let values = operands.iter().map(|operand| self.value(operand)).collect();
                self.operation(kind, ty, values)
            }
        }
    }

    fn operation(&mut self, kind: Kind, ty: Type, mut operands: Vec<Id>) -> Id {
        let op = match kind {
            Kind::Op(op @ Op::IsHelperInvocationEXT) => {
                self.require_demotion();
                op
            }
            Kind::Op(op) => op,
            Kind::Replace(index) => {
                operands.push(index);
                Op::CompositeInsert
            }
            Kind::Shuffle(lanes) => {
                operands.extend(&lanes[..ty.count() as usize]);
                Op::VectorShuffle
            }
            Kind::Glsl(op) => {
                operands.splice(..0, [self.module.import("GLSL.std.450"), op.0]);
                Op::ExtInst
            }
            Kind::Subgroup(op) => {
                let (capability, scan) = match op {
                    Op::GroupNonUniformBroadcastFirst => (Capability::GroupNonUniformBallot, None),
                    Op::GroupNonUniformAny | Op::GroupNonUniformAll => (Capability::GroupNonUniformVote, None),
                    Op::GroupNonUniformIAdd => {
                        (Capability::GroupNonUniformArithmetic, Some(GroupOperation::InclusiveScan.0))
                    }
                    _ => (Capability::GroupNonUniformArithmetic, Some(GroupOperation::Reduce.0)),
                };
                self.module.require(capability);
                operands.splice(..0, [self.module.word(Scope::Subgroup.0)].into_iter().chain(scan));
                op
            }
            _ => unreachable!("malformed expression {kind:?}"),
        };
        self.apply(op, ty, &operands)
    }

    pub fn apply(&mut self, op: Op, ty: Type, operands: &[u32]) -> Id {
        let type_id = self.module.ty(ty);
        if self.dialect.habits.has(Habit::SpecConstantOps)
            && SPECIALIZABLE.contains(&op)
            && self.module.constancy(operands) <= Constancy::Specialized
        {
            return self.module.specialized_op(op, type_id, operands);
        }
        let result = self.compute(op, type_id, operands);
        self.decorate_result(result, op, ty);
        result
    }

    fn convert(&mut self, value: Id, from: Type, to: Type) -> Id {
        use Scalar::*;
        let (Some(source), Some(target)) = (from.scalar(), to.scalar()) else { return value };
        if self.module.ty(from) == self.module.ty(to) {
            return value;
        }
        let op = match (source, target) {
            (Bool, _) => {
                let [one, zero] = [1, 0].map(|bits| self.module.constant(to, bits));
                return self.apply(Op::Select, to, &[value, one, zero]);
            }
            (_, Bool) => {
                let zero = self.module.constant(from, 0);
                return self.apply(
                    if let Float(_) = source { Op::FOrdNotEqual } else { Op::INotEqual },
                    to,
                    &[value, zero],
                );
            }
            (Float(_), Float(_)) => Op::FConvert,
            (Float(_), _) => {
                // Only a float in range has an integer.
                let [low, high] = [0, 120].map(|quarters| self.module.constant(from, quarters));
                let clamped = self.operation(Kind::Glsl(Glsl::NClamp), from, vec![value, low, high]);
                return self.apply(
                    if let Signed(_) = target { Op::ConvertFToS } else { Op::ConvertFToU },
                    to,
                    &[clamped],
                );
            }
            (Signed(_), Float(_)) => Op::ConvertSToF,
            (_, Float(_)) => Op::ConvertUToF,
            _ if source.width() == target.width() => Op::Bitcast,
            (Unsigned(_), Unsigned(_)) => Op::UConvert,
            _ => Op::SConvert,
        };
        self.apply(op, to, &[value])
    }

    fn digest(&mut self, value: Id, ty: Type) -> Id {
        if let Type::Scalar(_) = ty {
            return self.convert(value, ty, UINT);
        }
        let mut sum = NONE;
        for index in 0..ty.count() {
            let part = self.apply(Op::CompositeExtract, ty.part(index), &[value, index]);
            let part = self.digest(part, ty.part(index));
            sum = if index == 0 {
                part
            } else {
                self.apply([Op::BitwiseXor, Op::ISub][index as usize % 2], UINT, &[part, sum])
            };
        }
        sum
    }

    fn atomic(&mut self, op: Op, place: &Expression, operand: &Expression) -> Id {
        let is_shared = |pointer: &Pointer| !matches!(pointer.storage, StorageClass::Function | StorageClass::Private);
        let (pointer, value) = (self.address(place).filter(is_shared), self.value(operand));
        let Some(pointer) = pointer else { return value };
        let scope = if self.dialect.is_graphics() { Scope::Device } else { Scope::Workgroup };
        let [scope, relaxed] = [scope.0, 0].map(|word| self.module.word(word));
        let operands = [pointer.id, scope, relaxed, value];
        match op {
            Op::AtomicLoad => self.apply(op, place.ty, &operands[..3]),
            Op::AtomicStore => {
                self.emit(op, &operands);
                value
            }
            _ => self.apply(op, place.ty, &operands),
        }
    }

    /// A pointer argument is a whole variable if it can be, and otherwise a copy that is written back.
    fn call(&mut self, index: usize, arguments: &[Expression]) -> Id {
        let callee = &self.program.functions[index];
        let (mut operands, mut copies) = (vec![self.functions[index]], Vec::new());
        for (argument, parameter) in arguments.iter().zip(&callee.locals) {
            if parameter.home == Home::Register {
                operands.push(self.value(argument));
                continue;
            }
            let variable = match argument.kind {
                Kind::Local(local) => self.locals[local],
                Kind::Global(global) => self.globals[global],
                _ => None,
            };
            let storage = self.storage(parameter.home);
            let is_direct = |variable: &Pointer| {
                let is_apart = !operands.contains(&variable.id) && !self.function.is_aliased;
                variable.storage == storage && (callee.is_aliased || is_apart)
            };
            let pointer = variable.filter(is_direct).unwrap_or_else(|| {
                let place = self.address(argument);
                let value = match place {
                    Some(place) => self.load(place, argument.ty),
                    None => self.value(argument),
                };
                let copy = match parameter.home {
                    Home::Function => self.function_variable(argument.ty, None),
                    _ => {
                        let ty = self.module.ty(argument.ty);
                        self.global_variable(storage, ty, None)
                    }
                };
                self.store(copy, argument.ty, value);
                copies.push((argument, place, copy));
                copy
            });
            operands.push(pointer.id);
        }
        operands.extend(self.kernel_arguments().iter().filter_map(|&global| Some(self.globals[global]?.id)));
        let ty = self.result_type(callee);
        let result = self.compute(Op::FunctionCall, ty, &operands);
        for (argument, place, copy) in copies {
            let value = self.load(copy, argument.ty);
            match place {
                Some(place) => self.store(place, argument.ty, value),
                None => self.assign_register(argument, value),
            }
        }
        if callee.result.is_some() { result } else { self.module.word(0) }
    }
}
