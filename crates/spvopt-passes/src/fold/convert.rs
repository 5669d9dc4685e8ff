//! Chains of conversions and bit casts.

use super::evaluate::{Kind, Shape};
use super::glsl;
use super::licence::Licence;
use super::site::{Outcome, Site};
use spvopt_format::{Glsl, Op};
use spvopt_ir::analysis::Interval;
use spvopt_ir::integer::truncate;
use spvopt_ir::{Query, Type};

pub fn bitcast(site: &mut Site<'_, '_>) -> Outcome {
    let [source] = site.operands()?;
    if site.type_of(source) == Some(site.ty) {
        return site.gives(source);
    }
    if let Some([original]) = site.made_by(Op::Bitcast, source) {
        // Which casts between pointers and numbers exist depends on the environment.
        let is_pointer = |value| site.storage_class(value).is_some();
        let is_numeric = |value| site.shape_of(value).is_some();
        let chain = [original, source, site.value];
        let is_direct = chain.into_iter().all(is_pointer) || chain.into_iter().all(is_numeric);
        return is_direct.then(|| site.becomes(Op::Bitcast, &[original]))?;
    }
    // These operations give either signedness, so they can give the cast's.
    let shape = Shape::of(site, site.ty).filter(|shape| shape.kind == Kind::Int)?;
    (site.shape_of(source)? == shape).then_some(())?;
    // A count fits any precision, and GLSL ES gives it a lower one than its cast.
    if let Some([x]) = site.made_by(Op::BitCount, source) {
        return site.becomes(Op::BitCount, &[x]);
    }
    if let Some((function @ (Glsl::FindILsb | Glsl::FindUMsb | Glsl::FindSMsb), operands)) = glsl::call(site, source) {
        return glsl::becomes_call(site, function, &operands);
    }
    (site.marks(source) == site.marks).then_some(())?;
    match (site.parts(source), site.parts(source)) {
        (Some((op @ (Op::SConvert | Op::ConvertFToS | Op::SNegate | Op::Not), [x])), _) => site.becomes(op, &[x]),
        (
            _,
            Some((op @ (Op::IAdd | Op::ISub | Op::IMul | Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor), [x, y])),
        ) => site.becomes(op, &[x, y]),
        (_, Some((op @ (Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic), [x, y]))) => {
            site.becomes(op, &[x, y])
        }
        _ => None,
    }
}

/// `OpUConvert` and `OpSConvert`.
pub fn resize(site: &mut Site<'_, '_>) -> Outcome {
    let ([source], to) = (site.operands()?, site.width());
    let middle = site.shape_of(source)?.width;
    if let Some([x, mask]) = site.made_by(Op::BitwiseAnd, source) {
        return (to < middle && truncate(!site.bits(mask)?, to) == 0).then(|| site.becomes(site.op, &[x]))?;
    }
    let (first @ (Op::UConvert | Op::SConvert), [x]) = site.parts(source)? else { return None };
    let from = site.shape_of(x)?.width;
    let op = if to <= from.min(middle) {
        site.op
    } else if from < middle && (to < middle || first == site.op || first == Op::UConvert) {
        first
    } else if from > middle
        && from == to
        && Interval::full(middle, site.op == Op::SConvert).includes(site.known(x)?.interval(site.op == Op::SConvert))
    {
        site.op
    } else {
        return None;
    };
    let is_signed = matches!(site.ty(site.scalar_type(site.ty)), Type::Int { signed: true, .. });
    match op {
        _ if from == to => site.gives(x),
        Op::UConvert if is_signed => None,
        _ => site.becomes(op, &[x]),
    }
}

/// Widening is exact, so a conversion may start from the narrow value.
pub fn from_widened(site: &mut Site<'_, '_>) -> Outcome {
    let [source] = site.operands()?;
    let (first, [x]) = site.parts(source)?;
    let from = site.shape_of(x)?.width;
    if (first, site.op) == (Op::ConvertFToS, Op::ConvertSToF) {
        // A whole number comes back as it was, or the first conversion was undefined.
        let is_whole = glsl::call(site, x).is_some_and(|(function, _)| glsl::is_rounding(function));
        return (is_whole && site.allows(Licence::all()) && site.type_of(x) == Some(site.ty)).then(|| site.gives(x))?;
    }
    if from >= site.shape_of(source)?.width || site.is_storage_only(site.type_of(x)?) {
        return None;
    }
    // A module that only widens what it loads needs no capability for narrow arithmetic, and a device may lack it.
    if from < 32 && site.op(x) == Op::Load && site.op != Op::FConvert {
        return None;
    }
    let keeps_denormals = || site.allows(Licence::DENORMALS) && site.allows_at(source, Licence::DENORMALS);
    match (first, site.op) {
        (Op::FConvert, Op::FConvert) if from == site.width() && keeps_denormals() => site.gives(x),
        (Op::FConvert, Op::FConvert) if from != site.width() && keeps_denormals() => site.becomes(site.op, &[x]),
        (Op::FConvert, Op::ConvertFToS | Op::ConvertFToU) | (Op::SConvert, Op::ConvertSToF) => {
            site.becomes(site.op, &[x])
        }
        (Op::UConvert, Op::ConvertUToF | Op::ConvertSToF) => site.becomes(Op::ConvertUToF, &[x]),
        _ => None,
    }
}
