//! What is safe to run where the program might not have, and what that costs.

use spvopt_format::{Glsl, Op, StorageClass};
use spvopt_ir::analysis::{effects, is_in_bounds};
use spvopt_ir::{Body, ChainKind, Form, Marks, Query, Type, Value};

/// The cost of a division, a matrix product or a transcendental function, in simple instructions.
const COSTLY: u32 = 4;

/// What it costs to run an instruction where the program might not have, if that is safe.
pub fn speculation_cost(body: Body<'_>, value: Value) -> Option<u32> {
    let inst = body.inst(value);
    if inst.op() == Op::Phi || body.marks(value).contains(Marks::OTHER) {
        return None;
    }
    match inst.form() {
        Form::Chain { kind: ChainKind::Plain, .. } => return is_push_constant(body, value).then_some(0),
        Form::Load { pointer, .. } => {
            return (effects(&body, value).is_plain_load() && is_push_constant(body, pointer)).then_some(1);
        }
        _ if !effects(&body, value).is_speculatable() => return None,
        Form::Extract { .. }
        | Form::Insert { .. }
        | Form::Construct { .. }
        | Form::Shuffle { .. }
        | Form::Copy { .. } => return Some(0),
        _ => {}
    }
    let is_costly = match body.glsl(value) {
        Some((op, _)) => !matches!(
            op,
            Glsl::FAbs
                | Glsl::SAbs
                | Glsl::FMin
                | Glsl::FMax
                | Glsl::UMin
                | Glsl::UMax
                | Glsl::SMin
                | Glsl::SMax
                | Glsl::NMin
                | Glsl::NMax
                | Glsl::FClamp
                | Glsl::UClamp
                | Glsl::SClamp
                | Glsl::Floor
                | Glsl::Ceil
                | Glsl::Trunc
                | Glsl::Fract
                | Glsl::Fma
                | Glsl::FMix
                | Glsl::FSign
                | Glsl::Step
        ),
        None => matches!(
            inst.op(),
            Op::FDiv
                | Op::FRem
                | Op::FMod
                | Op::ExtInst
                | Op::MatrixTimesVector
                | Op::VectorTimesMatrix
                | Op::MatrixTimesMatrix
                | Op::OuterProduct
        ),
    };
    Some(if is_costly { COSTLY } else { 1 })
}

/// Whether a pointer names a fixed member of the push constants, which no condition can be guarding.
fn is_push_constant(body: Body<'_>, pointer: Value) -> bool {
    body.storage_class(pointer) == Some(StorageClass::PushConstant) && is_always_there(body, pointer)
}

/// Whether a pointer can be read even where the program would not have read it.
pub fn is_always_there(body: Body<'_>, pointer: Value) -> bool {
    let is_small =
        body.pointee(pointer).is_some_and(|ty| !matches!(body.ty(ty), Type::Struct { .. } | Type::Array { .. }));
    let needs_no_descriptor = matches!(
        body.storage_class(pointer),
        Some(StorageClass::PushConstant | StorageClass::Input | StorageClass::Private | StorageClass::Function)
    );
    is_small && needs_no_descriptor && is_in_bounds(&body, pointer)
}
