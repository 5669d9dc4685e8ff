//! Constant floating-point arithmetic, comparisons and conversions.
//!
//! Everything is computed in double precision and then rounded. For the basic operations on halves and singles, that
//! gives the correctly rounded result.

use super::number::round_to;
use super::{Lanes, Licence, Numbers, Shape, each, from_float, is_denormal, is_power_of_two};
use spvopt_format::Op;
use spvopt_ir::integer::signed;

/// The tests for exactness multiply two numbers, and below this they could underflow.
const LEAST_TESTABLE: f64 = 1e-145;

pub fn evaluate(op: Op, shape: Shape, operands: &[Numbers], licence: Licence) -> Option<Lanes> {
    let width = shape.width;
    let finish = |value: f64| Some(from_float(value, width)).filter(|_| !value.is_nan());
    match (op, operands) {
        (Op::FNegate, [a]) => each(shape, |i| Some(a.lane(i) ^ 1 << (width - 1))),
        (Op::IsNan, [a]) => each(shape, |i| Some(a.float(i).is_nan().into())),
        (Op::IsInf, [a]) => each(shape, |i| Some(a.float(i).is_infinite().into())),
        (Op::IsFinite, [a]) => each(shape, |i| Some(a.float(i).is_finite().into())),
        (Op::SignBitSet, [a]) => each(shape, |i| Some(a.lane(i) >> (a.shape.width - 1))),
        (Op::FConvert, [a]) => each(shape, |i| {
            finish(a.float(i)).filter(|_| licence.contains(Licence::NEAREST) || fits(a.float(i), width))
        }),
        (Op::QuantizeToF16, [a]) => each(shape, |i| finish(quantize(a.float(i), licence)?)),
        (Op::ConvertSToF, [a]) => {
            each(shape, |i| from_integer(signed(a.lane(i), a.shape.width).into(), width, licence))
        }
        (Op::ConvertUToF, [a]) => each(shape, |i| from_integer(a.lane(i).into(), width, licence)),
        (Op::ConvertFToS, [a]) => each(shape, |i| to_integer(a.float(i), -1 << (width - 1), 1 << (width - 1))),
        (Op::ConvertFToU, [a]) => each(shape, |i| to_integer(a.float(i), 0, 1 << width)),
        (Op::Transpose, [a]) => each(shape, |i| Some(a.lane(i % shape.rows * a.shape.rows + i / shape.rows))),
        (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod, [a, b]) => {
            each(shape, |i| finish(arithmetic(op, a.float(i), b.float(i), width, licence)?))
        }
        (Op::VectorTimesScalar | Op::MatrixTimesScalar, [a, b]) => {
            each(shape, |i| finish(arithmetic(Op::FMul, a.float(i), b.float(0), width, licence)?))
        }
        (Op::OuterProduct, [a, b]) => {
            each(shape, |i| finish(arithmetic(Op::FMul, a.float(i), b.float(i / shape.rows), width, licence)?))
        }
        // The order of a sum of products is the implementation's choice.
        (Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix, [a, b]) => {
            let inner = b.shape.rows;
            let rows = (a.bits.len() / inner).max(1);
            let term = |i: usize, k: usize| a.float(k * rows + i % rows) * b.float(i / rows * inner + k);
            let is_allowed = licence.contains(Licence::APPROXIMATE | Licence::EXACT);
            let sum = |i| (0..inner).map(|k| round_to(term(i, k), width)).reduce(|x, y| round_to(x + y, width));
            each(shape, |i| finish(sum(i).filter(|_| is_allowed)?))
        }
        (_, [a, b]) => each(shape, |i| compare(op, a.float(i), b.float(i)).map(u64::from)),
        _ => None,
    }
}

fn fits(value: f64, width: u32) -> bool {
    round_to(value, width) == value
}

/// One basic operation. Where rounding to the nearest is not allowed, only a result that needs no rounding is given.
fn arithmetic(op: Op, a: f64, b: f64, width: u32, licence: Licence) -> Option<f64> {
    let (result, is_exact) = match op {
        Op::FSub => return arithmetic(Op::FAdd, a, -b, width, licence),
        Op::FAdd => (a + b, a + b - a == b && a + b - b == a),
        Op::FMul => (a * b, libm::fma(a, b, -(a * b)) == 0.0),
        // Devices multiply by a reciprocal, which may itself be rounded.
        Op::FDiv => (a / b, is_power_of_two(b) && a / b * b == a),
        // Devices compute a remainder from the rounded quotient, so it is given only where that agrees.
        _ => {
            let quotient = round_to(a / b, width);
            let whole = if op == Op::FRem { libm::trunc(quotient) } else { libm::floor(quotient) };
            let (by_formula, remainder) = (round_to(a - round_to(b * whole, width), width), libm::fmod(a, b));
            let wraps = op == Op::FMod && remainder != 0.0 && (remainder < 0.0) != (b < 0.0);
            let result = if wraps { remainder + b } else { remainder };
            let has_settled_sign = result != 0.0 || a.is_sign_positive() && b.is_sign_positive();
            return (result == by_formula && has_settled_sign && licence.contains(Licence::NEAREST)).then_some(result);
        }
    };
    let is_testable = [a, b, result].iter().all(|&value| value == 0.0 || value.abs() > LEAST_TESTABLE);
    (licence.contains(Licence::NEAREST) || is_exact && is_testable && fits(result, width)).then_some(result)
}

fn compare(op: Op, a: f64, b: f64) -> Option<bool> {
    let is_unordered = a.is_nan() || b.is_nan();
    Some(match op {
        Op::FOrdEqual => a == b,
        Op::FOrdNotEqual => a != b && !is_unordered,
        Op::FOrdLessThan => a < b,
        Op::FOrdLessThanEqual => a <= b,
        Op::FOrdGreaterThan => a > b,
        Op::FOrdGreaterThanEqual => a >= b,
        Op::FUnordEqual => a == b || is_unordered,
        Op::FUnordNotEqual => a != b,
        Op::FUnordLessThan => a < b || is_unordered,
        Op::FUnordLessThanEqual => a <= b || is_unordered,
        Op::FUnordGreaterThan => a > b || is_unordered,
        Op::FUnordGreaterThanEqual => a >= b || is_unordered,
        Op::Ordered => !is_unordered,
        Op::Unordered => is_unordered,
        _ => return None,
    })
}

fn quantize(value: f64, licence: Licence) -> Option<f64> {
    if is_denormal(value, 16) {
        return Some(0f64.copysign(value));
    }
    (licence.contains(Licence::NEAREST) || fits(value, 16)).then(|| round_to(value, 16))
}

fn from_integer(value: i128, width: u32, licence: Licence) -> Option<u64> {
    let nearest = if width == 64 { value as f64 } else { round_to((value as f32).into(), width) };
    (licence.contains(Licence::NEAREST) || nearest as i128 == value).then(|| from_float(nearest, width))
}

/// The whole part of a float, if it is in `least..end`.
fn to_integer(value: f64, least: i128, end: i128) -> Option<u64> {
    let whole = value as i128;
    (!value.is_nan() && (least..end).contains(&whole)).then_some(whole as u64)
}
