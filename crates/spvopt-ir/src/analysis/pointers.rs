//! Which operands are pointers, and which variable each comes from.

use super::effects::CORE_OPCODES;
use crate::{Query, Value};
use spvopt_format::{Class, Op};

/// How many access chains are followed toward a variable.
pub(super) const MAX_CHAIN_DEPTH: usize = 64;

/// The variable that a pointer is derived from by access chains and copies, or else the first that is neither.
#[inline(always)]
pub fn root_of(code: &impl Query, mut pointer: Value) -> Value {
    for _ in 0..MAX_CHAIN_DEPTH {
        let inst = code.inst(pointer);
        match (inst.op(), inst.args()) {
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, &[base, ..]) => pointer = base,
            _ => return inst.value(),
        }
    }
    code.resolve(pointer)
}

/// The operands that an instruction may read or write through.
pub fn pointer_operands<'a>(code: &'a impl Query, value: Value) -> impl Iterator<Item = Value> + 'a {
    let inst = code.inst(value);
    let operands = if matches!(inst.op(), Op::Load | Op::Store) { &inst.args()[..1] } else { inst.args() };
    operands.iter().copied().filter(|&operand| code.storage_class(operand).is_some())
}

/// Whether no operand of an opcode can be a pointer, an image or a sampler. Searches for their uses skip it.
#[inline]
pub fn takes_only_data(op: Op) -> bool {
    static TABLE: [bool; CORE_OPCODES] = {
        let (mut table, mut number) = ([false; CORE_OPCODES], 0);
        while number < CORE_OPCODES {
            table[number] = match Op(number as u16) {
                Op::Select => false,
                Op::Branch | Op::BranchConditional | Op::Switch | Op::CompositeExtract | Op::VectorShuffle => true,
                Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF => true,
                Op::UConvert | Op::SConvert | Op::FConvert => true,
                op => matches!(op.class(), Class::Arithmetic | Class::Bit | Class::RelationalAndLogical),
            };
            number += 1;
        }
        table
    };
    TABLE.get(usize::from(op.0)) == Some(&true)
}
