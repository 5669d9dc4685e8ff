//! Integer arithmetic at any width up to 64 bits, on bits that are held zero-extended.

use spvopt_format::Op;

#[inline]
pub fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width.clamp(1, 64))
}

#[inline]
pub fn signed(bits: u64, width: u32) -> i64 {
    let unused = 64 - width.clamp(1, 64);
    (bits << unused) as i64 >> unused
}

/// An integer or logical operation on one operand of `width` bits. The caller truncates the result to its own width.
pub fn unary(op: Op, a: u64, width: u32) -> Option<u64> {
    Some(match op {
        Op::SNegate => a.wrapping_neg(),
        Op::Not => !a,
        Op::LogicalNot => u64::from(a == 0),
        Op::UConvert => a,
        Op::SConvert => signed(a, width) as u64,
        Op::BitCount => a.count_ones().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - width.clamp(1, 64)),
        _ => return None,
    })
}

/// An integer or logical operation whose first operand has `width` bits. `None` if `op` is not one, or if its result
/// is undefined.
pub fn binary(op: Op, a: u64, b: u64, width: u32) -> Option<u64> {
    let (signed_a, signed_b) = (signed(a, width), signed(b, width));
    let divides = b != 0 && !(signed_b == -1 && signed_a == signed(1 << (width.clamp(1, 64) - 1), width));
    let shifts = b < width.min(64).into();
    let bits = match op {
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv if divides => (signed_a / signed_b) as u64,
        Op::SRem if divides => (signed_a % signed_b) as u64,
        Op::SMod if divides => match signed_a % signed_b {
            remainder if remainder != 0 && (remainder < 0) != (signed_b < 0) => (remainder + signed_b) as u64,
            remainder => remainder as u64,
        },
        Op::ShiftLeftLogical if shifts => a << b,
        Op::ShiftRightLogical if shifts => a >> b,
        Op::ShiftRightArithmetic if shifts => (signed_a >> b) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    };
    Some(truncate(bits, width))
}
