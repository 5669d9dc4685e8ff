//! What arithmetic, conversions and selection need beyond their signatures.

use super::narrow;
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{Capability, Op, StorageClass};
use spvopt_ir::Type;

#[inline]
pub fn check(site: &Site<'_>) -> Result {
    let (cx, op, result) = (site.cx, site.op, site.ty);
    let is_allowed = !result.is_storage_only
        || matches!(op, Op::UConvert | Op::SConvert | Op::FConvert)
        || op.class() != spvopt_format::Class::Conversion;
    require!(site, is_allowed, "{op} to {result} needs the capability Int8, Int16 or Float16");
    if result.is_cooperative() && op < super::FIRST_EXTENSION && op != Op::Select {
        super::cooperative::check_elementwise(site)?;
    }
    match (op, site.operands) {
        (Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct, &[left, right]) => {
            check_product(site, left, right)?;
        }
        (Op::Dot, &[vector, _]) => {
            site.expect_result_type(vector.ty.component())?;
            narrow::check_float_dot(site, vector)?;
        }
        (Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended, &[first, _]) => {
            let is_pair = matches!(*result.members(), [low, high] if low == high && cx.ty(low) == first.ty);
            require!(site, is_pair, "the result of {op} must be a struct of two {}", first.ty);
        }
        (
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract | Op::BitReverse | Op::BitCount,
            [base, ..],
        ) => {
            let is_allowed = base.ty.width == 32 || !cx.is_vulkan || cx.options.allow_any_bitwise_width;
            require!(site, is_allowed, ["RuntimeSpirv-None-10824"] "{op} needs a 32-bit base, not {base:#}");
        }
        (Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat, &[left, right, ..]) => {
            check_integer_dot(site, left, right)?;
            narrow::check_integer_dot_input(site, left)?;
        }
        (Op::Select, &[condition, ..]) => check_select(site, condition)?,
        (Op::UConvert | Op::SConvert | Op::FConvert, &[source]) => {
            let encoding = |ty: Ty<'_>| matches!(ty.component().view(), Type::Float { encoding: Some(_), .. });
            let differs = source.ty.width != result.width
                || source.ty.component() != result.component() && (encoding(source.ty) || encoding(result));
            require!(site, differs, "{op} must change the width, but converts {source:#} to {result}");
            narrow::check_conversion(site, source)?;
        }
        (Op::ConvertFToU | Op::ConvertFToS | Op::ConvertUToF | Op::ConvertSToF, &[source]) => {
            narrow::check_conversion(site, source)?;
        }
        (Op::Bitcast, &[source]) => check_bitcast(site, source)?,
        (Op::ConvertPtrToU, &[pointer]) => check_address(site, pointer.ty, result)?,
        (Op::ConvertUToPtr, &[address]) => check_address(site, result, address.ty)?,
        (Op::PtrCastToGeneric, &[pointer]) => check_generic_cast(site, result, pointer.ty)?,
        (Op::GenericCastToPtr | Op::GenericCastToPtrExplicit, &[pointer]) => {
            check_generic_cast(site, pointer.ty, result)?;
            let is_as_named =
                site.literals.iter().all(|&storage| StorageClass(storage) == result.component().storage());
            require!(site, is_as_named, "{op} names a storage class other than that of {result}");
        }
        _ => {}
    }
    Ok(())
}

fn check_product(site: &Site<'_>, left: Def<'_>, right: Def<'_>) -> Result {
    let (op, result) = (site.op, site.ty);
    // Rows and columns, with a vector as a column.
    let size = |ty: Ty<'_>| (ty.lanes, if ty.is_vector() { 1 } else { ty.count().unwrap_or(0) });
    let transposed = |ty| (size(ty).1, size(ty).0);
    let ((rows, inner), (right_rows, columns), expected) = match op {
        Op::VectorTimesMatrix => (transposed(left.ty), size(right.ty), transposed(result)),
        Op::OuterProduct => (size(left.ty), transposed(right.ty), size(result)),
        _ => (size(left.ty), size(right.ty), size(result)),
    };
    let fits = inner == right_rows && (rows, columns) == expected;
    let is_uniform = left.ty.component() == result.component() && right.ty.component() == result.component();
    require!(site, fits && is_uniform, "{op} of {left:#} and {right:#} cannot give {result}");
    Ok(())
}

fn check_integer_dot(site: &Site<'_>, left: Def<'_>, right: Def<'_>) -> Result {
    let op = site.op;
    if !left.ty.is_vector() {
        let is_packed = left.ty.width == 32 && !site.literals.is_empty();
        require!(site, is_packed, "{op} of scalars needs 32-bit ones and a packed vector format");
        return Ok(());
    }
    require!(site, left.ty.width <= site.ty.width, "the result of {op} cannot be narrower than {left:#}");
    match op {
        Op::UDot | Op::UDotAccSat => {
            site.expect("first vector", left, UINTS).and_then(|()| site.expect("second vector", right, UINTS))
        }
        Op::SUDot | Op::SUDotAccSat => site.expect("second vector", right, UINTS),
        _ => Ok(()),
    }
}

fn check_select(site: &Site<'_>, condition: Def<'_>) -> Result {
    let (cx, result) = (site.cx, site.ty);
    if result.is_pointer() {
        super::pointers::check_is_data(site, result)?;
    } else if result.is(IMAGE.or(SAMPLER).or(SAMPLED_IMAGE)) {
        let is_allowed = cx.has(Capability::BindlessTextureNV) || cx.options.before_hlsl_legalization;
        require!(site, is_allowed, "OpSelect of images or samplers needs the capability BindlessTextureNV");
    } else if !result.is(SCALARS) {
        require!(site, cx.is_at_least(4), "OpSelect of {result} needs SPIR-V 1.4");
    }
    let is_whole = condition.ty.is(BOOL) && cx.is_at_least(4);
    if is_whole { Ok(()) } else { site.expect("condition", condition, BOOLS.per_lane()) }
}

fn check_bitcast(site: &Site<'_>, source: Def<'_>) -> Result {
    let (cx, from, to) = (site.cx, source.ty, site.ty);
    let holds_address = |ty: Ty<'_>| {
        ty.is(INT)
            || ty.is(INTS.width(32))
                && (cx.is_at_least(5) || cx.globals.has_extension("SPV_KHR_physical_storage_buffer"))
            || ty.is(INTS) && cx.has(Capability::MaskedGatherScatterINTEL)
    };
    for pointer in [from, to].into_iter().filter(|ty| ty.is_pointer()) {
        let is_allowed = !cx.is_logical(pointer.storage()) || cx.relaxes_pointers();
        require!(site, is_allowed, "OpBitcast cannot take or give the logical {pointer}");
    }
    let is_allowed = match (from.is(POINTER.or_vector()), to.is(POINTER.or_vector())) {
        (true, true) => true,
        (true, false) => holds_address(to),
        (false, true) => holds_address(from),
        _ if from.lanes == 0 || to.lanes == 0 => from.is_cooperative() == to.is_cooperative(),
        _ => u64::from(from.width) * u64::from(from.lanes) == u64::from(to.width) * u64::from(to.lanes),
    };
    require!(site, is_allowed, "OpBitcast cannot turn {source:#} into {to}: their bits differ in number or kind");
    Ok(())
}

fn check_address(site: &Site<'_>, pointer: Ty<'_>, address: Ty<'_>) -> Result {
    let (cx, op) = (site.cx, site.op);
    require!(site, !cx.is_logical(pointer.component().storage()), "{op} needs a physical pointer, not {pointer}");
    let is_alike =
        pointer.has_lanes_of(address) || cx.has(Capability::MaskedGatherScatterINTEL) && !site.ty.is_vector();
    require!(site, is_alike, "{op} cannot convert between {pointer} and {address}");
    let is_wide = address.width == 64 || !cx.is_vulkan;
    require!(site, is_wide, ["PhysicalStorageBuffer64-04710"] "{op} needs a 64-bit integer, not {address}");
    Ok(())
}

fn check_generic_cast(site: &Site<'_>, generic: Ty<'_>, specific: Ty<'_>) -> Result {
    let (generic, specific) = (generic.component(), specific.component());
    let is_cast = generic.storage() == StorageClass::Generic
        && (generic.part() == specific.part() || generic.op != specific.op)
        && matches!(
            specific.storage(),
            StorageClass::Workgroup
                | StorageClass::CrossWorkgroup
                | StorageClass::Function
                | StorageClass::CodeSectionINTEL
        );
    require!(site, is_cast, "{} cannot cast between {generic} and {specific}", site.op);
    Ok(())
}
