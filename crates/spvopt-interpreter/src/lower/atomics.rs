//! Atomic operations, and the ordering that they give.

use super::arithmetic::{float_operation, integer_operation};
use super::glsl::{self, integer_function};
use super::{Lowering, MALFORMED, NOT_MODELLED, Registers};
use crate::program::{Register, Step};
use crate::refusal::Result;
use crate::types::Leaf;
use spvopt_format::{Glsl, MemorySemantics, Op};

impl Lowering<'_> {
    /// No other invocation runs between two steps, so an atomic is a load, an operation and a store.
    pub(super) fn atomic(&mut self, op: Op, operands: &[u32]) -> Result<Registers> {
        let &[pointer, _scope, semantics, ref rest @ ..] = operands else { return Err(MALFORMED) };
        let pointer = self.value(pointer)?;
        let value_type = match (op, rest) {
            (Op::AtomicStore, &[value]) => self.value(value)?.ty,
            _ => self.result_type()?,
        };
        let leaves = self.leaves(self.accessed_type(pointer, value_type)?)?;
        let pointer = pointer.first;
        let mut originals = Registers::new();
        for (component, leaf @ Leaf { offset, scalar }) in (0..).zip(leaves) {
            let store = |from| Step::Store { from, pointer, offset, scalar, atomic: true };
            let operand = |this: &Self, id| this.value(id)?.registers().nth(component).ok_or(MALFORMED);
            if let (Op::AtomicStore, &[value]) = (op, rest) {
                self.emit(store(operand(self, value)?));
                continue;
            }
            let original = self.produce(|to| Step::Load { to, pointer, offset, scalar, atomic: true });
            originals.push(original);
            let updated = match (op, rest) {
                (Op::AtomicLoad, _) => continue,
                (Op::AtomicExchange, &[value]) => operand(self, value)?,
                (Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak, &[_unequal, value, comparator]) => {
                    let matches = self.equal(original, operand(self, comparator)?);
                    self.select(matches, operand(self, value)?, original)
                }
                (Op::AtomicIIncrement | Op::AtomicIDecrement, _) => {
                    let change = if op == Op::AtomicIIncrement { 1 } else { u64::MAX };
                    self.integer_by(scalar.width(), original, change, |a, b, _| Some(a.wrapping_add(b)))
                }
                (_, &[value]) => self.atomic_update(op, leaf, [original, operand(self, value)?]).ok_or(NOT_MODELLED)?,
                _ => return Err(NOT_MODELLED),
            };
            self.emit(store(updated));
        }
        self.acquire(semantics);
        Ok(originals)
    }

    fn atomic_update(&mut self, op: Op, Leaf { scalar, .. }: Leaf, operands: [Register; 2]) -> Option<Register> {
        if let crate::Scalar::Float(format) = scalar {
            let function = match op {
                Op::AtomicFAddEXT => float_operation(Op::FAdd, format)?,
                Op::AtomicFMinEXT => glsl::float_function(Glsl::NMin, format)?,
                Op::AtomicFMaxEXT => glsl::float_function(Glsl::NMax, format)?,
                _ => return None,
            };
            return Some(self.float(format, operands, function));
        }
        let operation = match op {
            Op::AtomicIAdd => integer_operation(Op::IAdd)?,
            Op::AtomicISub => integer_operation(Op::ISub)?,
            Op::AtomicAnd => integer_operation(Op::BitwiseAnd)?,
            Op::AtomicOr => integer_operation(Op::BitwiseOr)?,
            Op::AtomicXor => integer_operation(Op::BitwiseXor)?,
            Op::AtomicSMin => integer_function(Glsl::SMin)?,
            Op::AtomicUMin => integer_function(Glsl::UMin)?,
            Op::AtomicSMax => integer_function(Glsl::SMax)?,
            Op::AtomicUMax => integer_function(Glsl::UMax)?,
            _ => return None,
        };
        Some(self.integer_with(operation, [scalar.width(); 2], operands))
    }

    pub(super) fn acquire(&mut self, semantics: u32) {
        use MemorySemantics as Semantics;
        let acquiring = Semantics::Acquire | Semantics::AcquireRelease | Semantics::SequentiallyConsistent;
        if self.constant_operand(semantics).map_or(true, |bits| Semantics(bits as u32).intersects(acquiring)) {
            self.emit(Step::Acquire);
        }
    }
}
