//! The steps that let a run check the rules between lanes.

use super::Lowering;
use crate::Scalar;
use crate::program::{Collective, Register, Step, Team};
use crate::refusal::Result;
use crate::types::Kind;
use spvopt_format::{Class, Decoration, Op, StorageClass};

impl Lowering<'_> {
    /// Marks each operand through which an instruction reaches a resource, and that is not `NonUniform`.
    pub(super) fn require_uniform_descriptors(&mut self, op: Op, operands: &[u32]) -> Result<()> {
        let count = match op {
            _ if !self.has_descriptor_arrays => return Ok(()),
            Op::SampledImage | Op::Image | Op::ImageSparseTexelsResident => 0,
            Op::CopyMemory | Op::CopyMemorySized => 2,
            Op::Load | Op::Store | Op::ArrayLength => 1,
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => 1,
            _ => usize::from(matches!(op.class(), Class::Image | Class::Atomic)),
        };
        for &id in operands.iter().take(count) {
            let Ok(value) = self.value(id) else { continue };
            let is_resource = match self.types[value.ty].kind {
                Kind::Pointer { storage, .. } => {
                    matches!(storage, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::Image)
                }
                _ => value.scalar == Scalar::Handle,
            };
            if is_resource && self.module.decoration(id, Decoration::NonUniform).is_none() {
                for address in value.registers() {
                    if self.known(address).is_none() {
                        self.emit(Step::Descriptor(address));
                        self.program.checks_descriptors = true;
                    }
                }
            }
        }
        self.spend(0)
    }

    /// Derivatives, and the implicit levels of detail that rest on them, need the neighbours to come along.
    pub(super) fn zero_if_quad_is_whole(&mut self) -> Register {
        self.produce(|to| Step::Collective(Team::Subgroup, Collective::Quad { to }))
    }

    /// Marks the start of a loop's header or of a merge block, where lanes that run in step wait for each other.
    pub(super) fn meeting_place(&mut self, is_header: bool) {
        if self.module.may_poll {
            self.emit(Step::Meet);
            self.program.may_wait |= is_header;
        }
    }
}
