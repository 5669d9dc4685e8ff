//! OpenCL.std.

use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{OpenCl as C, StorageClass};

#[rustfmt::skip]
fn signature(op: C) -> Signature {
    const WIDE: Pattern = F32.or_width(64);
    const INTS_32: Pattern = INTS.width(32);
    match op {
        C::fract | C::frexp | C::lgamma_r | C::modf | C::sincos => takes!(SAME, POINTER => FLOATS),
        C::remquo => takes!(SAME, SAME, POINTER => FLOATS),
        C::ilogb => takes!(FLOATS.per_lane() => INTS_32),
        C::ldexp | C::pown | C::rootn => takes!(SAME, INTS_32.per_lane() => FLOATS),
        C::nan => takes!(INTS.like_result() => FLOATS),
        C::cross => takes!(SAME, SAME => FLOAT.vec(3).or(FLOAT.vec(4))),
        C::distance | C::length | C::fast_distance | C::fast_length => takes!(FLOATS, AS_FIRST => FLOAT),
        _ if op <= C::fast_normalize => takes!(SAME, SAME, SAME => FLOATS.ieee()),
        C::u_upsample | C::s_upsample => takes!(INTS.per_lane(), AS_FIRST => INTS),
        C::s_mad24 | C::u_mad24 | C::s_mul24 | C::u_mul24 => takes!(SAME, SAME, SAME => INTS_32),
        C::vloadn => takes!(INT, POINTER => NUMBER.vector()),
        C::vload_half => takes!(INT, POINTER => FLOAT),
        C::vload_halfn | C::vloada_halfn => takes!(INT, POINTER => FLOAT.vector()),
        C::vstoren => takes!(NUMBER.vector(), INT, POINTER => VOID),
        C::vstore_half | C::vstore_half_r => takes!(WIDE, INT, POINTER => VOID),
        C::vstore_halfn | C::vstore_halfn_r | C::vstorea_halfn | C::vstorea_halfn_r => {
            takes!(WIDE.vector(), INT, POINTER => VOID)
        }
        C::shuffle => takes!(NUMBER.vector(), INT.vector().like_result() => NUMBER.vector()),
        C::shuffle2 => takes!(NUMBER.vector(), AS_FIRST, INT.vector().like_result() => NUMBER.vector()),
        C::printf => takes!(POINTER => I32),
        C::prefetch => takes!(POINTER, INT => VOID),
        C::bitselect => takes!(SAME, SAME, SAME => NUMBERS),
        C::select => takes!(SAME, SAME, INTS.like_result() => NUMBERS),
        _ => takes!(SAME, SAME, SAME => INTS),
    }
}

pub fn check(site: &Site<'_>, op: C) -> Result {
    let result = site.ty;
    site.expect_signature(&op, signature(op))?;
    match (op, site.operands) {
        (C::fract | C::modf | C::sincos, &[_, pointer]) => check_pointee(site, op, pointer, |ty| ty == result)?,
        (C::frexp | C::lgamma_r | C::remquo, &[.., pointer]) => {
            check_pointee(site, op, pointer, |ty| ty.is(INTS.width(32)) && ty.has_lanes_of(result))?;
        }
        (C::distance | C::length | C::fast_distance | C::fast_length, [first, ..]) => {
            site.expect_result_type(first.ty.component())?;
        }
        (C::u_upsample | C::s_upsample, [high, _]) => {
            require!(site, high.ty.width == result.width / 2, "{op} of {high:#} cannot give {result}");
        }
        (C::shuffle | C::shuffle2, [source, ..]) => {
            let fits = source.ty.part() == result.part() && source.ty.lanes != 3 && result.lanes != 3;
            require!(site, fits, "{op} keeps the component type, and takes and gives 2, 4, 8 or 16 components");
        }
        (C::printf, &[format, ..]) => check_storage(site, op, format, StorageClass::UniformConstant)?,
        (C::prefetch, &[pointer, count]) => {
            site.expect("count", count, site.cx.size_type())?;
            check_storage(site, op, pointer, StorageClass::CrossWorkgroup)?;
            check_pointee(site, op, pointer, |ty| ty.is(NUMBERS))?;
        }
        (_, &[ref data @ .., offset, pointer]) if (C::vloadn..=C::vstorea_halfn_r).contains(&op) => {
            let moved = data.first().map_or(result, |data| data.ty);
            site.expect("offset", offset, site.cx.size_type())?;
            let is_plain = matches!(op, C::vloadn | C::vstoren);
            check_pointee(site, op, pointer, |ty| if is_plain { ty == moved.part() } else { ty.is(FLOAT.width(16)) })?;
            if let (&[], &[_, lanes]) = (data, site.literals) {
                require!(site, lanes == result.lanes, "{op} of {lanes} components cannot give {result}");
            }
        }
        _ => {}
    }
    Ok(())
}

fn check_pointee<'a>(site: &Site<'_>, op: C, pointer: Def<'a>, fits: impl FnOnce(Ty<'a>) -> bool) -> Result {
    require!(site, pointer.ty.pointee().is_none_or(fits), "{pointer:#} points to the wrong type for this {op}");
    Ok(())
}

fn check_storage(site: &Site<'_>, op: C, pointer: Def<'_>, storage: StorageClass) -> Result {
    let is_relaxed = op == C::printf && site.cx.globals.has_extension("SPV_EXT_relaxed_printf_string_address_space");
    require!(
        site,
        pointer.ty.storage() == storage || is_relaxed,
        "{op} needs a pointer into {storage}, not {pointer:#}"
    );
    Ok(())
}
