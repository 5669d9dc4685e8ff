//! Products and conversions of the floats that IEEE 754 lacks, and of packed integers.

use crate::context::{Def, Site};
use crate::holdings::Holdings;
use crate::pattern::*;
use crate::report::Result;
use spvopt_format::{Capability as C, Op};

const HALF: Pattern = FLOAT.width(16);

fn signature(op: Op) -> Signature {
    match op {
        Op::FDot2MixAcc32VALVE => takes!(HALF.vec(2), AS_FIRST, SAME => F32),
        Op::FDot2MixAcc16VALVE => takes!(HALF.vec(2), AS_FIRST, SAME => HALF),
        Op::FDot4MixAcc32VALVE => takes!(FLOAT.width(8).vec(4), FLOAT.width(8).vec(4), SAME => F32),
        Op::BitcastExtractEXT => takes!(NUMBERS.per_lane(), INT => NUMBERS),
        _ => &[],
    }
}

/// Checks the instructions that extensions add.
pub fn check(site: &Site<'_>) -> Result {
    let (cx, op, result) = (site.cx, site.op, site.ty);
    site.expect_signature(&op, signature(op))?;
    match (op, site.operands) {
        (Op::FDot2MixAcc32VALVE | Op::FDot2MixAcc16VALVE, &[vector, ..]) => {
            let needed = match op {
                _ if !vector.ty.component().is(HALF.ieee()) => C::DotProductBFloat16AccVALVE,
                Op::FDot2MixAcc32VALVE => C::DotProductFloat16AccFloat32VALVE,
                _ => C::DotProductFloat16AccFloat16VALVE,
            };
            expect_capability(site, vector, needed)?;
            if op == Op::FDot2MixAcc16VALVE {
                site.expect_result_type(vector.ty.component())?;
            }
        }
        (Op::BitcastExtractEXT, &[base, _]) => {
            require!(site, base.ty.width > result.width, "{op} needs a base that is wider than {result}, not {base:#}");
            require!(site, !cx.is_vulkan || result.has(Holdings::SUB_BYTE), ["Result-12468"]
                "{op} can only give floats of 4 or 6 bits, not {result}");
            require!(site, !cx.is_vulkan || base.ty.is(INTS), ["Base-12469"] "{op} needs integers, not {base:#}");
        }
        _ => {}
    }
    Ok(())
}

pub fn check_float_dot(site: &Site<'_>, vector: Def<'_>) -> Result {
    match site.ty {
        ty if ty.is(FLOAT.ieee()) => Ok(()),
        ty if ty.is(HALF) => expect_capability(site, vector, C::BFloat16DotProductKHR),
        _ => site.expect_result(FLOAT.ieee()),
    }
}

pub fn check_integer_dot_input(site: &Site<'_>, input: Def<'_>) -> Result {
    let needed = match input.ty {
        ty if !ty.is_vector() => C::DotProductInput4x8BitPacked,
        ty if ty.is(INT.width(8).vec(4)) && !site.cx.has(C::DotProductInputAll) => C::DotProductInput4x8Bit,
        _ => C::DotProductInputAll,
    };
    expect_capability(site, input, needed)
}

fn expect_capability(site: &Site<'_>, input: Def<'_>, needed: C) -> Result {
    require!(site, site.cx.has(needed), "{} of {input:#} needs the capability {needed}", site.op);
    Ok(())
}

/// Vulkan only reads microscaling formats, and only into other floats.
pub fn check_conversion(site: &Site<'_>, source: Def<'_>) -> Result {
    let (op, makes_one) = (site.op, site.ty.has(Holdings::MICROSCALING));
    let is_allowed = !site.cx.is_vulkan || !makes_one && (op == Op::FConvert || !source.ty.has(Holdings::MICROSCALING));
    let vuid = if op == Op::FConvert { "OpFConvert-12466" } else { "OpConvertFToU-12465" };
    require!(site, is_allowed, [vuid] "Vulkan has no {op} from {} to {}", source.ty, site.ty);
    Ok(())
}
