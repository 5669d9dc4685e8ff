//! What it costs to run an instruction where the program might not have.

use spvopt_format::{Glsl, Op, StorageClass};
use spvopt_ir::analysis::{Move, Ties, may_move};
use spvopt_ir::{Body, Form, Query, Value};

/// The cost of a division, a matrix product or a transcendental function, in simple instructions.
const COSTLY: u32 = 4;

/// A shared value holds a register from its definition to its last use, which further off than this many instructions
/// costs more than it saves.
pub const MAX_SHARING_DISTANCE: u32 = 96;

/// The cost in simple instructions, or else what keeps it under its guard.
pub fn speculation_cost(body: Body<'_>, value: Value) -> Result<u32, Ties> {
    may_move(body, value, Move::SPECULATE)?;
    let inst = body.inst(value);
    // A push constant is in a register. Any other load may be what the branch is there to avoid.
    let if_pushed = |pointer, cost| {
        (body.storage_class(pointer) == Some(StorageClass::PushConstant)).then_some(cost).ok_or(Ties::GUARDED)
    };
    match inst.form() {
        Form::Chain { .. } => return if_pushed(value, 0),
        Form::Load { pointer, .. } => return if_pushed(pointer, 1),
        Form::Extract { .. }
        | Form::Insert { .. }
        | Form::Construct { .. }
        | Form::Shuffle { .. }
        | Form::Copy { .. } => return Ok(0),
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
                | Glsl::Round
                | Glsl::RoundEven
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
    Ok(if is_costly { COSTLY } else { 1 })
}
