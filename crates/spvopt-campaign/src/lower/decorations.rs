//! The decorations of results: `NonUniform` where it is needed, and others here and there.

use super::Lowering;
use super::declarations::Id;
use crate::tree::Habit;
use crate::types::{Type, UINT};
use spvopt_format::{Capability, Decoration, Op};

/// One id in this many has the decoration. Equal expressions then often differ in it.
const RELAXED_INTERVAL: Id = 3;
const PRECISE_INTERVAL: Id = 2;

impl Lowering<'_> {
    /// A copy that is `NonUniform`, as glslang makes.
    pub fn non_uniform(&mut self, index: Id) -> Id {
        self.module.extend("SPV_EXT_descriptor_indexing", Some(5));
        self.module.require(Capability::ShaderNonUniform);
        let uint = self.module.ty(UINT);
        let copy = self.compute(Op::CopyObject, uint, &[index]);
        self.mark_non_uniform(copy);
        copy
    }

    /// Computes a pointer or a handle, which is `NonUniform` if an operand is.
    pub fn derive(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        let result = self.compute(op, ty, operands);
        if operands.iter().any(|operand| self.non_uniform.contains(operand)) {
            self.mark_non_uniform(result);
        }
        result
    }

    fn mark_non_uniform(&mut self, id: Id) {
        self.non_uniform.insert(id);
        self.module.decorate(id, Decoration::NonUniform, &[]);
    }

    pub fn maybe_relax(&mut self, id: Id, ty: Type) {
        let is_word = ty.scalar().is_some_and(|scalar| scalar.width() == 32);
        if self.dialect.habits.has(Habit::Relaxed) && is_word && id.is_multiple_of(RELAXED_INTERVAL) {
            self.module.decorate(id, Decoration::RelaxedPrecision, &[]);
        }
    }

    pub fn decorate_result(&mut self, id: Id, op: Op, ty: Type) {
        self.maybe_relax(id, ty);
        let is_arithmetic = matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Dot | Op::VectorTimesScalar);
        if self.dialect.habits.has(Habit::Precise) && is_arithmetic && id.is_multiple_of(PRECISE_INTERVAL) {
            self.module.decorate(id, Decoration::NoContraction, &[]);
        }
    }
}
