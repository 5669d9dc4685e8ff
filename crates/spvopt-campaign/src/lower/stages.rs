//! What differs between stages: the entry point, an invocation's number, and discards.

use super::Lowering;
use super::declarations::{Id, append};
use crate::tree::{Habit, Stage};
use crate::types::{FLOAT, UINT, VEC4};
use spvopt_format::binary::encode_string;
use spvopt_format::{BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

impl Lowering<'_> {
    /// `OpEntryPoint` and the execution modes.
    pub fn entry_point(&mut self, main: Id) -> Vec<u32> {
        let model = match self.dialect.stage {
            Stage::Kernel => ExecutionModel::Kernel,
            Stage::Compute => ExecutionModel::GLCompute,
            Stage::Vertex => ExecutionModel::Vertex,
            Stage::Fragment => ExecutionModel::Fragment,
        };
        let mut words = Vec::new();
        append(&mut words, Op::EntryPoint, &[model.0, main], &[&encode_string("main"), &self.interface[..]].concat());
        let mut add =
            |mode: ExecutionMode, operands: &[u32]| append(&mut words, Op::ExecutionMode, &[main, mode.0], operands);
        match self.dialect.stage {
            Stage::Kernel | Stage::Compute => add(ExecutionMode::LocalSize, &[self.dialect.invocations, 1, 1]),
            Stage::Fragment => add(ExecutionMode::OriginUpperLeft, &[]),
            Stage::Vertex => {}
        }
        if self.dialect.habits.has(Habit::Reconverges) {
            self.module.extend("SPV_KHR_maximal_reconvergence", None);
            add(ExecutionMode::MaximallyReconvergesKHR, &[]);
        }
        if self.dialect.habits.has(Habit::PreservesSpecialFloats) {
            self.module.extend("SPV_KHR_float_controls", Some(4));
            self.module.require(Capability::SignedZeroInfNanPreserve);
            add(ExecutionMode::SignedZeroInfNanPreserve, &[32]);
        }
        words
    }

    /// The invocation's number among those that run together: one workgroup, four vertices, or the quad at the origin.
    pub fn invocation(&mut self) -> Id {
        let (built_in, ty) = match self.dialect.stage {
            Stage::Kernel | Stage::Compute => (BuiltIn::LocalInvocationIndex, UINT),
            Stage::Vertex => (BuiltIn::VertexIndex, UINT),
            Stage::Fragment => (BuiltIn::FragCoord, VEC4),
        };
        let [uint, float, held] = [UINT, if ty == UINT { UINT } else { FLOAT }, ty].map(|ty| self.module.ty(ty));
        let variable = self.invocation.unwrap_or_else(|| {
            let variable = self.global_variable(StorageClass::Input, held, None);
            self.module.decorate(variable.id, Decoration::BuiltIn, &[built_in.0]);
            variable
        });
        self.invocation = Some(variable);
        let value = self.compute(Op::Load, held, &[variable.id]);
        if ty == UINT {
            return value;
        }
        let [x, y] = [0, 1].map(|axis| {
            let coordinate = self.compute(Op::CompositeExtract, float, &[value, axis]);
            self.compute(Op::ConvertFToU, uint, &[coordinate])
        });
        let row = self.compute(Op::IAdd, uint, &[y, y]);
        self.compute(Op::IAdd, uint, &[row, x])
    }

    pub fn discard(&mut self, op: Op) {
        if self.is_sealed() {
            return;
        }
        if op == Op::TerminateInvocation {
            self.module.extend("SPV_KHR_terminate_invocation", Some(6));
        }
        self.terminate(op, &[], &[]);
    }

    pub fn require_demotion(&mut self) {
        self.module.extend("SPV_EXT_demote_to_helper_invocation", None);
        self.module.require(Capability::DemoteToHelperInvocation);
    }
}
