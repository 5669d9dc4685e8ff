//! Which values are the same in all the invocations of a draw or a workgroup.

use super::{RegionFacts, effects, root_of};
use crate::{Block, Body, Cap, Form, Query, Value};
use spvopt_format::{BuiltIn, Op, StorageClass};

/// Whether a value is computed only from constants, push constants and buffers that nothing writes, under branches
/// that are too.
pub fn is_uniform(body: Body<'_>, value: Value) -> bool {
    let (mut sources, mut next) = (vec![value], 0);
    while let Some(&source) = sources.get(next) {
        let inst = body.inst(source);
        let mut operands = if inst.value().is_local() { inst.args().to_vec() } else { Vec::new() };
        let keeps_uniformity = match inst.form() {
            _ if !Cap::EXPRESSION.admits(sources.len(), &body) => false,
            Form::Variable { storage, .. } => {
                matches!(storage, StorageClass::PushConstant | StorageClass::Uniform | StorageClass::StorageBuffer)
                    || storage == StorageClass::UniformConstant
                    || matches!(
                        body.built_in_of(source),
                        Some(BuiltIn::WorkgroupId | BuiltIn::NumWorkgroups | BuiltIn::DrawIndex)
                    )
            }
            _ if inst.value().is_global() => !matches!(inst.op(), Op::Undef | Op::UntypedVariableKHR),
            Form::Load { pointer, .. } => {
                body.globals.memory().region(&body, root_of(&body, pointer)).1.contains(RegionFacts::CONSTANT)
            }
            Form::Phi { inputs } => {
                inputs.len() == 1 || inst.block().is_some_and(|join| add_conditions(body, join, &mut operands))
            }
            _ => inst.block().is_some() && inst.op() != Op::Undef && effects(&body, source).is_pure(),
        };
        if !keeps_uniformity {
            return false;
        }
        for operand in operands {
            if body.scalar(operand).is_none() && !sources.contains(&operand) {
                sources.push(operand);
            }
        }
        next += 1;
    }
    true
}

/// Adds the operands of the branches that decide by which edge a block is entered, and for a loop's header how often.
/// Returns whether it found them all.
fn add_conditions(body: Body<'_>, join: Block, conditions: &mut Vec<Value>) -> bool {
    let (top, mut blocks, mut next) = (body.dominators().parent(join), body.predecessors(join).to_vec(), 0);
    while let Some(&block) = blocks.get(next).filter(|_| Cap::EXPRESSION.admits(blocks.len(), &body)) {
        conditions.extend(body.terminator(block).args());
        for &pred in body.predecessors(block).iter().filter(|_| Some(block) != top).take(Cap::EXPRESSION.most + 1) {
            if !blocks.contains(&pred) {
                blocks.push(pred);
            }
        }
        next += 1;
    }
    next == blocks.len()
}
