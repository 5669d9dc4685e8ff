//! Qualcomm's conversions among arrays and cooperative matrices. Specialization can break their rules about lengths.

use super::cooperative::{Dimensions, MATRIX, may_equal};
use crate::context::Site;
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{CooperativeMatrixUse as Use, Op, Scope};

const SIZED_ARRAY: Pattern = Pattern::of_type(Op::TypeArray);
const HALF_OR_SINGLE: Pattern = F32.or_width(16).ieee();
/// The bits in a row of an A matrix, and in a column of a B matrix.
const LINE_BITS: u64 = 256;

fn signature(op: Op) -> Signature {
    match op {
        Op::BitCastArrayQCOM => takes!(SIZED_ARRAY => SIZED_ARRAY),
        Op::ExtractSubArrayQCOM => takes!(SIZED_ARRAY, I32 => SIZED_ARRAY),
        Op::CompositeConstructCoopMatQCOM => takes!(SIZED_ARRAY => MATRIX),
        Op::CompositeExtractCoopMatQCOM => takes!(MATRIX => SIZED_ARRAY),
        _ => &[],
    }
}

pub fn check(site: &Site<'_>) -> Result {
    let (op, result) = (site.op, site.ty);
    site.expect_signature(&op, signature(op))?;
    match (op, site.operands) {
        (Op::BitCastArrayQCOM, &[source]) => {
            check_elements(site, [source.ty, result])?;
            let is_same_size = may_equal(bits_of(source.ty), bits_of(result));
            require!(site, is_same_size, "{op} cannot change the size of {source:#} to that of {result}");
            Ok(())
        }
        (Op::ExtractSubArrayQCOM, &[source, _]) => {
            check_elements(site, [source.ty, result])?;
            require!(site, source.ty.part() == result.part(), "{op} cannot change the elements of {source:#}");
            Ok(())
        }
        (Op::CompositeConstructCoopMatQCOM, &[array]) => check_line(site, array.ty, result),
        (Op::CompositeExtractCoopMatQCOM, &[matrix]) => check_line(site, result, matrix.ty),
        _ => Ok(()),
    }
}

fn bits_of(array: Ty<'_>) -> Option<u64> {
    Some(u64::from(array.count()?) * u64::from(array.part().width))
}

fn check_elements(site: &Site<'_>, arrays: [Ty<'_>; 2]) -> Result {
    for array in arrays {
        let is_allowed = array.part().is(I32) || array.part().is(HALF_OR_SINGLE);
        require!(site, is_allowed, "{} needs arrays of 32-bit numbers or 16-bit floats, not {array}", site.op);
    }
    Ok(())
}

/// Checks that an array holds one invocation's row or column of a matrix, as it is or packed into words.
fn check_line(site: &Site<'_>, array: Ty<'_>, matrix: Ty<'_>) -> Result {
    let (op, Dimensions { scope, rows, columns, role }) = (site.op, Dimensions::of(matrix));
    require!(site, may_equal(scope, Some(Scope::Subgroup.0.into())), "{op} needs a matrix of Subgroup scope");
    let Some(role) = role else { return Ok(()) };
    let (is_accumulator, component) = (role == Use::MatrixAccumulatorKHR, matrix.part());
    let is_supported = component.is(HALF_OR_SINGLE) || component.is(if is_accumulator { I32 } else { INT.width(8) });
    require!(site, is_supported, "{op} cannot take a matrix of {component} with the use {role}");
    let length = if role == Use::MatrixBKHR { rows } else { columns };
    let Some(line_bits) = length.map(|length| length.saturating_mul(component.width.into())) else { return Ok(()) };
    let is_whole = is_accumulator || line_bits == LINE_BITS;
    require!(site, is_whole, "{op} needs {LINE_BITS} bits in a row of an A matrix or a column of a B matrix");
    let Some(bits) = bits_of(array) else { return Ok(()) };
    let fits = if array.part().is(U32) {
        // On the way into an accumulator, spirv-val also lets its numbers have a word each.
        let is_spread = is_accumulator && op == Op::CompositeConstructCoopMatQCOM;
        bits == line_bits || is_spread && array.count().map(u64::from) == length
    } else {
        bits == line_bits && array.part() == component
    };
    require!(site, fits, "{op} needs an array that holds one line of the matrix {matrix}, not {array}");
    Ok(())
}
