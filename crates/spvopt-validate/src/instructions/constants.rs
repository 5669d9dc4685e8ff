//! Constants, specialization constants and undefined values.

use super::composites;
use crate::context::Site;
use crate::holdings::Holdings;
use crate::pattern::*;
use crate::report::Result;
use spvopt_format::{Capability, Decoration, Op};

pub fn check(site: &Site<'_>) -> Result {
    let (op, ty) = (site.op, site.ty);
    match op {
        Op::Constant | Op::SpecConstant => check_literal(site)?,
        Op::ConstantComposite | Op::SpecConstantComposite => {
            check_operands_are_constant(site)?;
            composites::check_parts(site)?;
        }
        Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT => {
            check_operands_are_constant(site)?;
            site.operands.iter().try_for_each(|&part| composites::check_replicated(site, part))?;
        }
        Op::ConstantNull => {
            require!(site, !ty.has(Holdings::NEVER_NULL), "{ty} has no null value");
            if ty.is_pointer() {
                super::pointers::check_is_data(site, ty)?;
            }
        }
        Op::ConstantDataKHR | Op::SpecConstantDataKHR => return check_data(site),
        Op::SpecConstantOp => check_operation(site)?,
        Op::Undef => {}
        _ => return Ok(()),
    }
    require!(site, !ty.is_storage_only, "an {op} of {ty} needs the capability Int8, Int16 or Float16");
    Ok(())
}

fn check_literal(site: &Site<'_>) -> Result {
    let (ty, words) = (site.ty, site.ty.width.div_ceil(32) as usize);
    require!(site, site.literals.len() == words, "a constant of {ty} takes {words} words");
    if let (&[word], unused @ 1..32) = (site.literals, 32u32.saturating_sub(ty.width)) {
        let is_signed = ty.is(INT) && !ty.is(UINT);
        let extended = if is_signed { ((word << unused) as i32 >> unused) as u32 } else { word << unused >> unused };
        require!(site, word == extended, "the constant {word:#x} does not fit in {ty}");
    }
    Ok(())
}

fn check_data(site: &Site<'_>) -> Result {
    let (op, ty, given) = (site.op, site.ty, site.literals.len() as u64);
    let is_packed = ty.declaration().is_some_and(|array| !array.has(Decoration::ArrayStride));
    let is_list = ty.op == Op::TypeArray && ty.part().is(INT) && is_packed;
    require!(site, is_list, "{op} must give an array of integers without a stride, not {ty}");
    let words = ty.count().map(|count| (u64::from(count) * u64::from(ty.part().width)).div_ceil(32));
    require!(site, words.map_or(given != 0, |words| words == given), "{given} words of data do not make {ty}");
    Ok(())
}

fn check_operands_are_constant(site: &Site<'_>) -> Result {
    for operand in site.operands {
        let is_special = matches!(
            operand.op(),
            Op::SpecConstant
                | Op::SpecConstantTrue
                | Op::SpecConstantFalse
                | Op::SpecConstantComposite
                | Op::SpecConstantOp
                | Op::SpecConstantDataKHR
        );
        require!(
            site,
            !is_special || !matches!(site.op, Op::ConstantComposite | Op::ConstantCompositeReplicateEXT),
            "{} cannot hold the specialization constant {operand}",
            site.op
        );
        // A kernel's constants may hold the addresses of its global variables.
        let is_constant = operand.is_constant()
            || matches!(operand.op(), Op::Undef | Op::PoisonKHR)
            || operand.is_variable() && !site.cx.is_shader;
        require!(site, is_constant, "the operands of {} must be constants, unlike {operand:#}", site.def.op());
    }
    Ok(())
}

fn check_operation(site: &Site<'_>) -> Result {
    let (cx, [op, literals @ ..]) = (site.cx, site.literals) else { return Ok(()) };
    let op = Op(*op as u16);
    let is_allowed = match op {
        Op::SConvert | Op::FConvert | Op::SNegate | Op::Not | Op::IAdd | Op::ISub | Op::IMul | Op::UDiv | Op::SDiv => {
            true
        }
        Op::UMod | Op::SRem | Op::SMod | Op::VectorShuffle | Op::CompositeExtract | Op::CompositeInsert => true,
        _ if (Op::ShiftRightLogical..=Op::BitwiseAnd).contains(&op) => true,
        _ if (Op::LogicalEqual..=Op::SLessThanEqual).contains(&op) => true,
        Op::CooperativeMatrixLengthKHR | Op::CooperativeMatrixLengthNV => return Ok(()),
        Op::UConvert => {
            cx.is_at_least(4) || cx.has(Capability::Kernel) || cx.globals.has_extension("SPV_AMD_gpu_shader_int16")
        }
        Op::QuantizeToF16 => cx.is_shader,
        Op::ConvertFToS
        | Op::ConvertSToF
        | Op::ConvertFToU
        | Op::ConvertUToF
        | Op::Bitcast
        | Op::FNegate
        | Op::FAdd
        | Op::FSub
        | Op::FMul
        | Op::FDiv
        | Op::FRem
        | Op::FMod
        | Op::ConvertPtrToU
        | Op::ConvertUToPtr
        | Op::GenericCastToPtr
        | Op::PtrCastToGeneric
        | Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR => {
            require!(site, cx.has(Capability::Kernel), "OpSpecConstantOp can do {op} only in a kernel");
            if !(Op::FNegate..=Op::FMod).contains(&op) {
                return Ok(());
            }
            true
        }
        _ => false,
    };
    require!(site, is_allowed, "OpSpecConstantOp cannot do {op} in this module");
    super::check(&Site { op, literals, ..*site })
}
