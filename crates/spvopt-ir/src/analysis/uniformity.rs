//! Which values are the same in all the invocations of a draw or a dispatch.

use super::{Memory, RegionFacts, effects};
use crate::{Body, Form, Query, Value};
use spvopt_format::{Op, StorageClass};

/// The most instructions that are looked into.
const MAX_SOURCES: usize = 64;

/// Whether a value is computed only from constants, push constants and buffers that nothing writes.
pub fn is_uniform(body: Body<'_>, memory: &Memory<'_>, value: Value) -> bool {
    let (mut sources, mut next) = (vec![value], 0);
    while let Some(&source) = sources.get(next) {
        let inst = body.inst(source);
        let keeps_uniformity = match inst.form() {
            _ if inst.op() == Op::Undef || next == MAX_SOURCES => false,
            Form::Variable { storage, .. } => {
                matches!(storage, StorageClass::PushConstant | StorageClass::Uniform | StorageClass::StorageBuffer)
            }
            _ if inst.value().is_global() => inst.op() != Op::UntypedVariableKHR,
            Form::Load { pointer, .. } => memory.place(&body, pointer).facts.contains(RegionFacts::CONSTANT),
            Form::Phi { inputs } => inputs.len() == 1,
            _ => inst.block().is_some() && effects(&body, source).is_pure(),
        };
        if !keeps_uniformity {
            return false;
        }
        for &arg in inst.args().iter().filter(|_| inst.value().is_local()) {
            if !sources.contains(&arg) {
                sources.push(arg);
            }
        }
        next += 1;
    }
    true
}
