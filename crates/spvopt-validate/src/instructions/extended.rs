//! The extended instruction sets.

use crate::context::Site;
use crate::pattern::*;
use crate::report::Result;
use spvopt_format::{ExtSet, Glsl as G, Op, OpenCl};

pub fn check(site: &Site<'_>) -> Result {
    let ([import, operands @ ..], &[number, ..]) = (site.operands, site.literals) else { return Ok(()) };
    let Some(set) = site.cx.globals.ext_set(import.value()) else { return Ok(()) };
    let site = &Site { operands, ..*site };
    if set.is_non_semantic() || set.is_debug_info() {
        return if set.is_debug_info() { super::debug::check(site, set, number) } else { Ok(()) };
    }
    require!(site, site.function.is_some(), "only a non-semantic {} can be outside a function", Op::ExtInst);
    operands.iter().try_for_each(|&operand| site.expect("operand", operand, VALUE))?;
    match set {
        ExtSet::Glsl => site.expect_signature(&G(number), glsl(G(number))).and_then(|()| check_glsl(site, G(number))),
        ExtSet::OpenCl => site.expect_signature(&OpenCl(number), opencl(OpenCl(number))),
        _ => Ok(()),
    }
}

/// What GLSL.std.450 needs beyond its signatures.
fn check_glsl(site: &Site<'_>, op: G) -> Result {
    let cx = site.cx;
    match (op, site.operands) {
        (G::Length | G::Distance | G::Determinant, [first, ..]) => site.expect_result_type(first.ty.component())?,
        (G::Modf, [_, whole]) => {
            require!(
                site,
                whole.ty.pointee().is_none_or(|ty| ty == site.ty),
                "Modf cannot write a {} to {whole:#}",
                site.ty
            );
        }
        (G::ModfStruct | G::FrexpStruct, [value]) => {
            let fits = matches!(*site.ty.members(), [first, second] if cx.ty(first) == value.ty && cx.ty(second).has_lanes_of(value.ty));
            require!(site, fits, "the result of {op} must be a struct of a {} and its other part", value.ty);
        }
        (G::InterpolateAtCentroid | G::InterpolateAtSample | G::InterpolateAtOffset, [input, ..]) => {
            require!(
                site,
                cx.has(spvopt_format::Capability::InterpolationFunction),
                "{op} needs the capability InterpolationFunction"
            );
            let is_input = input.ty.storage() == spvopt_format::StorageClass::Input;
            require!(
                site,
                is_input || cx.options.before_hlsl_legalization,
                "{op} needs a pointer to an input, not {input:#}"
            );
            site.expect_stages(crate::stages::FRAGMENT)?;
        }
        _ => {}
    }
    Ok(())
}

#[rustfmt::skip]
fn glsl(op: G) -> Signature {
    const INTEGER: Pattern = INTS.like_result();
    match op {
        G::SAbs | G::SSign | G::UMin | G::SMin | G::UMax | G::SMax | G::UClamp | G::SClamp | G::FindILsb
        | G::FindSMsb | G::FindUMsb => takes!(INTEGER, INTEGER, INTEGER => INTS),
        _ if (G::Radians..=G::Log2).contains(&op) => takes!(SAME, SAME => FLOATS.width(16).or_width(32)),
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
        G::Length | G::Distance => takes!(FLOATS, AS_FIRST => FLOAT),
        G::Cross => takes!(SAME, SAME => FLOAT.vec(3)),
        G::Refract => takes!(SAME, SAME, FLOAT => FLOATS),
        // Before legalization the interpolant is a loaded value.
        G::InterpolateAtCentroid | G::InterpolateAtSample => takes!(VALUE, I32 => FLOATS),
        G::InterpolateAtOffset => takes!(VALUE, FLOAT.vec(2) => FLOATS),
        _ => takes!(SAME, SAME, SAME => FLOATS.or_cooperative()),
    }
}

#[rustfmt::skip]
fn opencl(op: OpenCl) -> Signature {
    match op {
        OpenCl::fract | OpenCl::frexp | OpenCl::lgamma_r | OpenCl::modf | OpenCl::sincos => takes!(SAME, POINTER => FLOATS),
        OpenCl::remquo => takes!(SAME, SAME, POINTER => FLOATS),
        OpenCl::ilogb => takes!(FLOATS.per_lane() => INTS),
        OpenCl::ldexp | OpenCl::pown | OpenCl::rootn => takes!(SAME, INTS.per_lane() => FLOATS),
        OpenCl::nan => takes!(INTS.like_result() => FLOATS),
        OpenCl::distance | OpenCl::length | OpenCl::fast_distance | OpenCl::fast_length => takes!(FLOATS, AS_FIRST => FLOAT),
        _ if op <= OpenCl::fast_normalize => takes!(SAME, SAME, SAME => FLOATS),
        OpenCl::u_upsample | OpenCl::s_upsample => takes!(INTS.per_lane(), AS_FIRST => INTS),
        _ if op < OpenCl::vloadn => takes!(SAME, SAME, SAME => INTS),
        OpenCl::vloadn | OpenCl::vload_half | OpenCl::vload_halfn | OpenCl::vloada_halfn => takes!(INT, POINTER => NUMBERS),
        _ if op <= OpenCl::vstorea_halfn_r => takes!(NUMBERS, INT, POINTER => VOID),
        OpenCl::printf => takes!(POINTER => I32),
        _ => &[],
    }
}
