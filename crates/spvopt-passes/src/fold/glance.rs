//! Telling at a glance that no rule applies, which is so for most instructions of the commonest opcodes.
//!
//! A debug build runs the rules all the same, and checks that they find nothing. A new rule for one of these opcodes may
//! need its arm narrowed.

use spvopt_format::{ExtSet, Glsl, Op};
use spvopt_ir::{Editor, Inst};

/// Whether an instruction with resolved operands is sure to stay as it is.
#[inline(always)]
pub fn is_plainly_irreducible(editor: &Editor<'_>, inst: Inst<'_>) -> bool {
    let is_opaque_float = |operand| !matches!(editor.local_op(operand), Op::FNegate | Op::CompositeConstruct);
    match (inst.op(), inst.args()) {
        (Op::Load | Op::Store, _) => true,
        (Op::FAdd | Op::FMul | Op::Dot, &[left, right]) => {
            left <= right && right.is_local() && is_opaque_float(left) & is_opaque_float(right)
        }
        (Op::FSub | Op::FDiv | Op::VectorTimesScalar, &[left, right]) => {
            left.is_local() & right.is_local() && is_opaque_float(left) & is_opaque_float(right)
        }
        (Op::CompositeExtract, &[composite]) => {
            composite.is_local()
                && !inst.literals().is_empty()
                && !matches!(
                    editor.local_op(composite),
                    Op::CompositeConstruct
                        | Op::CompositeExtract
                        | Op::CompositeInsert
                        | Op::VectorShuffle
                        | Op::CopyLogical
                )
        }
        (Op::AccessChain, [_base, indices @ ..]) => {
            !indices.is_empty()
                && inst.args().iter().all(|&operand| operand.is_global() || editor.local_op(operand) != Op::Bitcast)
        }
        (Op::ExtInst, &[import, first, ref rest @ ..]) => match (editor.globals.ext_set(import), inst.literals()) {
            (Some(ExtSet::Glsl), &[function]) if first.is_local() => match Glsl(function) {
                Glsl::FMin | Glsl::FMax | Glsl::FClamp | Glsl::FAbs | Glsl::Floor => {
                    rest.first() != Some(&first) && !matches!(editor.local_op(first), Op::ExtInst | Op::FNegate)
                }
                Glsl::Sin | Glsl::Cos | Glsl::Exp | Glsl::Exp2 | Glsl::Log | Glsl::Log2 | Glsl::Normalize => true,
                _ => false,
            },
            (set, _) => set.is_some_and(ExtSet::is_debug_info),
        },
        _ => false,
    }
}
