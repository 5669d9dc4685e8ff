//! GLSL.std.450.

use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use crate::stages::FRAGMENT;
use spvopt_format::{Capability, Glsl as G, StorageClass};

#[rustfmt::skip]
fn signature(op: G) -> Signature {
    const INTEGER: Pattern = INTS.like_result();
    match op {
        G::SAbs | G::SSign | G::UMin | G::SMin | G::UMax | G::SMax | G::UClamp | G::SClamp | G::FindILsb => {
            takes!(INTEGER, INTEGER, INTEGER => INTS)
        }
        G::FindSMsb | G::FindUMsb => takes!(INTEGER => INTS.width(32)),
        _ if (G::Radians..=G::Log2).contains(&op) => takes!(SAME, SAME => FLOATS.width(16).or_width(32).ieee()),
        G::Determinant => takes!(FLOAT.matrix() => FLOAT),
        G::MatrixInverse => takes!(SAME => FLOAT.matrix()),
        G::Modf | G::Frexp => takes!(SAME, POINTER => FLOATS),
        G::ModfStruct | G::FrexpStruct => takes!(FLOATS => STRUCT),
        G::Ldexp => takes!(SAME, INTS.per_lane() => FLOATS),
        G::PackSnorm4x8 | G::PackUnorm4x8 => takes!(F32.vec(4) => I32),
        G::PackSnorm2x16 | G::PackUnorm2x16 | G::PackHalf2x16 => takes!(F32.vec(2) => I32),
        G::PackDouble2x32 => takes!(I32.vec(2) => FLOAT.width(64)),
        G::UnpackSnorm4x8 | G::UnpackUnorm4x8 => takes!(I32 => F32.vec(4)),
        G::UnpackSnorm2x16 | G::UnpackUnorm2x16 | G::UnpackHalf2x16 => takes!(I32 => F32.vec(2)),
        G::UnpackDouble2x32 => takes!(FLOAT.width(64) => I32.vec(2)),
        G::Length | G::Distance => takes!(FLOATS, AS_FIRST => FLOAT.ieee()),
        G::Cross => takes!(SAME, SAME => FLOAT.vec(3)),
        G::Refract => takes!(SAME, SAME, FLOAT => FLOATS),
        // Before legalization the interpolant is a loaded value.
        G::InterpolateAtCentroid | G::InterpolateAtSample => takes!(VALUE, I32 => FLOATS.width(32).or_width(16)),
        G::InterpolateAtOffset => takes!(VALUE, F32.or_width(16).vec(2) => FLOATS.width(32).or_width(16)),
        _ => takes!(SAME, SAME, SAME => FLOATS.or_cooperative().ieee()),
    }
}

pub fn check(site: &Site<'_>, op: G) -> Result {
    let (cx, result) = (site.cx, site.ty);
    site.expect_signature(&op, signature(op))?;
    let is_exponent_of = |ty: Ty<'_>, value: Ty<'_>| ty.is(INTS.width(16).or_width(32)) && ty.has_lanes_of(value);
    match (op, site.operands) {
        (G::IMix, _) => fail!(site, "{op} is reserved"),
        (G::Length | G::Distance, [first, ..]) => site.expect_result_type(first.ty.component())?,
        (G::Determinant | G::MatrixInverse, [matrix]) => {
            require!(site, matrix.ty.count() == Some(matrix.ty.lanes), "{op} needs a square matrix, not {matrix:#}");
            site.expect_result_type(if op == G::Determinant { matrix.ty.component() } else { matrix.ty })?;
        }
        (G::Modf | G::Frexp, [_, other]) => {
            let fits = |ty| if op == G::Modf { ty == result } else { is_exponent_of(ty, result) };
            require!(site, other.ty.pointee().is_none_or(fits), "{op} cannot write a part of a {result} to {other:#}");
        }
        (G::ModfStruct | G::FrexpStruct, [value]) => {
            let fits = |ty| if op == G::ModfStruct { ty == value.ty } else { is_exponent_of(ty, value.ty) };
            let is_pair =
                matches!(*result.members(), [first, second] if cx.ty(first) == value.ty && fits(cx.ty(second)));
            require!(site, is_pair, "the result of {op} must be a struct of a {} and its other part", value.ty);
        }
        (G::InterpolateAtCentroid | G::InterpolateAtSample | G::InterpolateAtOffset, &[input, ..]) => {
            check_interpolation(site, op, input)?;
        }
        _ => {}
    }
    Ok(())
}

/// Checks the width of a derivative or an interpolation.
pub fn check_half_differences(site: &Site<'_>, op: &dyn std::fmt::Display) -> Result {
    let is_allowed = site.ty.width == 32 || site.cx.globals.has_extension("SPV_AMD_gpu_shader_half_float");
    require!(site, is_allowed, "{op} of 16-bit floats needs SPV_AMD_gpu_shader_half_float");
    Ok(())
}

fn check_interpolation(site: &Site<'_>, op: G, input: Def<'_>) -> Result {
    let cx = site.cx;
    check_half_differences(site, &op)?;
    require!(site, cx.has(Capability::InterpolationFunction), "{op} needs the capability InterpolationFunction");
    // HLSL front ends pass a value, and leave it to legalization to find the input that it came from.
    let awaits_legalization = cx.options.before_hlsl_legalization && input.ty == site.ty;
    let is_input = input.ty.storage() == StorageClass::Input && input.ty.pointee().is_none_or(|ty| ty == site.ty);
    require!(
        site,
        is_input || awaits_legalization,
        "{op} needs a pointer to an input of type {}, not {input:#}",
        site.ty
    );
    site.expect_stages(FRAGMENT)
}
