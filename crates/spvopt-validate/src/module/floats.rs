//! The decorations of float instructions whose rules reach beyond their target.

use crate::context::{Context, Def};
use crate::pattern::*;
use crate::report::Result;
use crate::stages::{Calls, FAST_MATH_DEFAULT};
use spvopt_format::{Capability as C, Decoration, ExtSet, FPFastMathMode, Op, OpenCl, StorageClass as S};
use spvopt_ir::{Body, Query};

pub fn check<'a>(cx: &'a Context<'a>, calls: &Calls) -> Result {
    for (body, stages) in cx.module.bodies().zip(&calls.stages) {
        let all = || body.function.all_insts().map(|inst| cx.def(inst));
        if stages.meets(FAST_MATH_DEFAULT) {
            let constants = all().flat_map(|user| user.inst.args()).filter(|operand| operand.is_global());
            all().chain(constants.map(|&operand| cx.global(operand))).try_for_each(check_under_default)?;
        }
        if cx.has_rounding_modes.get() && cx.is_shader {
            all().try_for_each(|user| check_rounded_operands(user, body))?;
        }
    }
    Ok(())
}

fn check_under_default(def: Def<'_>) -> Result {
    let is_fast = def.word(Decoration::FPFastMathMode).is_some_and(|flags| flags & FPFastMathMode::Fast.0 != 0);
    let is_allowed = !is_fast && !def.has(Decoration::NoContraction);
    require!(def, is_allowed, "under the mode FPFastMathDefault, {def} can be neither NoContraction nor Fast");
    Ok(())
}

/// Checks what has the decoration `FPRoundingMode`.
pub fn check_rounded(at: usize, target: Def<'_>) -> Result {
    let (cx, op) = (target.ty.cx, target.op());
    cx.has_rounding_modes.set(true);
    let is_root = || {
        let set = target.inst.args().first().and_then(|&import| cx.globals.ext_set(import));
        op.is_extended() && set == Some(ExtSet::OpenCl) && target.literals() == [OpenCl::sqrt.0]
    };
    let fits = match op {
        Op::FConvert => true,
        _ if cx.is_shader => false,
        _ if op == Op::FDiv || is_root() => cx.has(C::RoundedDivideSqrtINTEL),
        _ => matches!(op, Op::ConvertFToU | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertUToF),
    };
    require!(at, fits, "FPRoundingMode cannot decorate {target}, an {op}, in this module");
    let storing = [C::StorageBuffer16BitAccess, C::StoragePushConstant16, C::StorageInputOutput16];
    require!(at, !cx.is_vulkan || cx.has_any(&storing), "FPRoundingMode needs a capability for 16-bit storage");
    Ok(())
}

/// A shader rounds only on the way to memory that others see.
fn check_rounded_operands<'a>(user: Def<'a>, body: Body<'a>) -> Result {
    let operands = || user.inst.args().iter().map(|&operand| user.ty.cx.def(body.loaded(operand)));
    let Some(rounded) = operands().find(|operand| operand.has(Decoration::FPRoundingMode)) else { return Ok(()) };
    let is_shared = |storage| {
        matches!(
            storage,
            S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform | S::PushConstant | S::Input | S::Output
        )
    };
    let is_allowed = match user.op() {
        Op::Store => {
            rounded.ty.is(FLOATS.width(16)) && operands().next().is_some_and(|pointer| is_shared(pointer.ty.storage()))
        }
        op => op == Op::FConvert || body.extended(user.value()).is_some_and(|(set, ..)| set.is_non_semantic()),
    };
    require!(
        user,
        is_allowed,
        "{rounded} has an FPRoundingMode, and so can only be stored, as 16 bits, in a buffer or an output"
    );
    Ok(())
}
