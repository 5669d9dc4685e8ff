//! Constant GLSL.std.450 functions.

use super::integer::regroup;
use super::number::round_to;
use super::{Kind, Lanes, Licence, Numbers, Shape, each, from_float, is_denormal, to_float};
use spvopt_format::Glsl;
use spvopt_ir::integer::signed;

/// The largest matrix that shaders have. A determinant takes factorial time.
const MAX_MATRIX_SIZE: usize = 4;

pub fn evaluate(function: Glsl, shape: Shape, operands: &[Numbers], licence: Licence) -> Option<Lanes> {
    if operands.iter().any(|operand| operand.shape.kind == Kind::Float && operand.floats().any(f64::is_nan)) {
        return None;
    }
    let approximates = licence.contains(Licence::APPROXIMATE | Licence::EXACT);
    let finite = |value: f64| Some(from_float(value, shape.width)).filter(|_| round_to(value, shape.width).is_finite());
    let lane = |i: usize| {
        if shape.kind == Kind::Int {
            return integer(function, operands, i);
        }
        let x: Lanes<f64> = operands.iter().map(|operand| operand.float(i)).collect();
        match exact(function, &x) {
            Some(value) => Some(from_float(value, shape.width)),
            None if approximates && operands.iter().flat_map(Numbers::floats).all(|x| !x.is_infinite()) => {
                finite(approximate(function, &x).or_else(|| geometric(function, operands, i))?)
            }
            None => None,
        }
    };
    match (function, operands) {
        (Glsl::PackDouble2x32 | Glsl::UnpackDouble2x32, [source]) => regroup(source, shape),
        (_, [source]) if (Glsl::PackSnorm4x8..=Glsl::UnpackUnorm4x8).contains(&function) => {
            packing(function, shape, source).filter(|_| approximates)
        }
        _ => each(shape, lane),
    }
}

fn integer(function: Glsl, operands: &[Numbers], index: usize) -> Option<u64> {
    let is_signed =
        matches!(function, Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb);
    let read = |operand: &Numbers| match operand.lane(index) {
        bits if is_signed => i128::from(signed(bits, operand.shape.width)),
        bits => i128::from(bits),
    };
    let result = match (function, &*operands.iter().map(read).collect::<Lanes<i128>>()) {
        (Glsl::SAbs, &[x]) => x.abs(),
        (Glsl::SSign, &[x]) => x.signum(),
        (Glsl::SMin | Glsl::UMin, &[x, y]) => x.min(y),
        (Glsl::SMax | Glsl::UMax, &[x, y]) => x.max(y),
        (Glsl::SClamp | Glsl::UClamp, &[x, low, high]) if low <= high => x.clamp(low, high),
        (Glsl::FindILsb, &[0]) => -1,
        (Glsl::FindILsb, &[x]) => x.trailing_zeros().into(),
        (Glsl::FindSMsb | Glsl::FindUMsb, &[x]) => x.max(!x).checked_ilog2().map_or(-1, i128::from),
        _ => return None,
    };
    Some(result as u64)
}

/// The functions that have one right answer, which needs no rounding.
fn exact(function: Glsl, operands: &[f64]) -> Option<f64> {
    let min = |x, y| std::cmp::min_by(x, y, f64::total_cmp);
    let max = |x, y| std::cmp::max_by(x, y, f64::total_cmp);
    Some(match (function, operands) {
        (Glsl::FAbs, &[x]) => x.abs(),
        (Glsl::FSign, &[x]) if x != 0.0 => x.signum(),
        (Glsl::FSign, &[x]) if x.is_sign_positive() => x,
        (Glsl::Floor, &[x]) => libm::floor(x),
        (Glsl::Ceil, &[x]) => libm::ceil(x),
        (Glsl::Trunc, &[x]) => libm::trunc(x),
        (Glsl::RoundEven, &[x]) => libm::rint(x),
        // Which way a half goes is the device's choice.
        (Glsl::Round, &[x]) if libm::round(x) == libm::rint(x) => libm::rint(x),
        (Glsl::Fract, &[x]) if x.is_sign_positive() && x.is_finite() => x - libm::floor(x),
        (Glsl::FMin | Glsl::NMin, &[x, y]) => min(x, y),
        (Glsl::FMax | Glsl::NMax, &[x, y]) => max(x, y),
        (Glsl::FClamp | Glsl::NClamp, &[x, low, high]) if low <= high => min(max(x, low), high),
        (Glsl::Step, &[edge, x]) => f64::from(x >= edge),
        _ => return None,
    })
}

fn approximate(function: Glsl, operands: &[f64]) -> Option<f64> {
    Some(match (function, operands) {
        (Glsl::Fract, &[x]) => x - libm::floor(x),
        (Glsl::Radians, &[x]) => x * (std::f64::consts::PI / 180.0),
        (Glsl::Degrees, &[x]) => x * (180.0 / std::f64::consts::PI),
        (Glsl::Sin, &[x]) => libm::sin(x),
        (Glsl::Cos, &[x]) => libm::cos(x),
        (Glsl::Tan, &[x]) => libm::tan(x),
        (Glsl::Asin, &[x]) => libm::asin(x),
        (Glsl::Acos, &[x]) => libm::acos(x),
        (Glsl::Atan, &[x]) => libm::atan(x),
        (Glsl::Sinh, &[x]) => libm::sinh(x),
        (Glsl::Cosh, &[x]) => libm::cosh(x),
        (Glsl::Tanh, &[x]) => libm::tanh(x),
        (Glsl::Asinh, &[x]) => libm::asinh(x),
        (Glsl::Acosh, &[x]) => libm::acosh(x),
        (Glsl::Atanh, &[x]) => libm::atanh(x),
        (Glsl::Exp, &[x]) => libm::exp(x),
        (Glsl::Exp2, &[x]) => libm::exp2(x),
        (Glsl::Log, &[x]) => libm::log(x),
        (Glsl::Log2, &[x]) => libm::log2(x),
        (Glsl::Sqrt, &[x]) => libm::sqrt(x),
        (Glsl::InverseSqrt, &[x]) => 1.0 / libm::sqrt(x),
        (Glsl::Atan2, &[y, x]) if y != 0.0 || x > 0.0 => libm::atan2(y, x),
        (Glsl::Pow, &[x, y]) if x > 0.0 || x == 0.0 && y > 0.0 => libm::pow(x, y),
        (Glsl::Fma, &[a, b, c]) => libm::fma(a, b, c),
        (Glsl::FMix, &[x, y, a]) => x * (1.0 - a) + y * a,
        (Glsl::SmoothStep, &[low, high, x]) if low < high => {
            let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
            t * t * (3.0 - 2.0 * t)
        }
        _ => return None,
    })
}

/// One component of a function of whole vectors or matrices.
fn geometric(function: Glsl, operands: &[Numbers], index: usize) -> Option<f64> {
    let dot = |a: &Numbers, b: &Numbers| a.floats().zip(b.floats()).map(|(a, b)| a * b).sum::<f64>();
    Some(match (function, operands) {
        (Glsl::Ldexp, [x, exponent]) => {
            let exponent = signed(exponent.lane(index), exponent.shape.width).try_into().ok()?;
            libm::ldexp(x.float(index), exponent)
        }
        (Glsl::Length, [x]) => libm::sqrt(dot(x, x)),
        (Glsl::Distance, [a, b]) => libm::sqrt(a.floats().zip(b.floats()).map(|(a, b)| (a - b) * (a - b)).sum()),
        (Glsl::Normalize, [x]) => x.float(index) / libm::sqrt(dot(x, x)),
        (Glsl::Cross, [a, b]) => a.float(index + 1) * b.float(index + 2) - b.float(index + 1) * a.float(index + 2),
        (Glsl::FaceForward, [normal, incident, reference]) => {
            normal.float(index) * if dot(reference, incident) < 0.0 { 1.0 } else { -1.0 }
        }
        (Glsl::Reflect, [incident, normal]) => {
            incident.float(index) - 2.0 * dot(normal, incident) * normal.float(index)
        }
        (Glsl::Refract, [incident, normal, ratio]) => {
            let (cosine, ratio) = (dot(normal, incident), ratio.float(0));
            match 1.0 - ratio * ratio * (1.0 - cosine * cosine) {
                ..0.0 => 0.0,
                k => ratio * incident.float(index) - (ratio * cosine + libm::sqrt(k)) * normal.float(index),
            }
        }
        (Glsl::Determinant | Glsl::MatrixInverse, [matrix]) => {
            let (size, entries) = (matrix.shape.rows, matrix.floats().collect::<Lanes<f64>>());
            if size > MAX_MATRIX_SIZE || size != matrix.shape.columns {
                return None;
            }
            let whole = determinant(&entries, size);
            if function == Glsl::Determinant {
                whole
            } else {
                cofactor(&entries, size, index % size, index / size) / whole
            }
        }
        _ => return None,
    })
}

fn determinant(entries: &[f64], size: usize) -> f64 {
    if size == 0 { 1.0 } else { (0..size).map(|row| entries[row] * cofactor(entries, size, 0, row)).sum() }
}

fn cofactor(entries: &[f64], size: usize, column: usize, row: usize) -> f64 {
    let minor = (0..entries.len()).filter(|i| i / size != column && i % size != row).map(|i| entries[i]);
    let value = determinant(&minor.collect::<Lanes<f64>>(), size - 1);
    if (column + row) & 1 == 0 { value } else { -value }
}

/// Conversions between a vector of floats and the fields of one word.
fn packing(function: Glsl, shape: Shape, source: &Numbers) -> Option<Lanes> {
    let width = 32 / shape.count().max(source.bits.len()) as u32;
    let mask = (1u64 << width) - 1;
    let (unit, signed_unit) = (mask as f64, (mask / 2) as f64);
    let pack = |field: &dyn Fn(f64) -> Option<u64>| {
        let fields = source.floats().zip((0..).step_by(width as usize));
        each(shape, |_| fields.clone().try_fold(0, |word, (x, shift)| Some(word | (field(x)? & mask) << shift)))
    };
    let unpack = |float: &dyn Fn(u64) -> Option<f64>| {
        each(shape, |i| Some(from_float(float(source.lane(0) >> (i as u32 * width) & mask)?, shape.width)))
    };
    let round = |x: f64| exact(Glsl::Round, &[round_to(x, 32)]).map(|whole| whole as i64 as u64);
    let is_plain_half = |x: &f64| !x.is_nan() && !is_denormal(*x, 16);
    match function {
        Glsl::PackUnorm4x8 | Glsl::PackUnorm2x16 => pack(&|x| round(x.clamp(0.0, 1.0) * unit)),
        Glsl::PackSnorm4x8 | Glsl::PackSnorm2x16 => pack(&|x| round(x.clamp(-1.0, 1.0) * signed_unit)),
        Glsl::PackHalf2x16 => pack(&|x| is_plain_half(&x).then(|| from_float(x, 16))),
        Glsl::UnpackUnorm4x8 | Glsl::UnpackUnorm2x16 => unpack(&|bits| Some(bits as f64 / unit)),
        Glsl::UnpackSnorm4x8 | Glsl::UnpackSnorm2x16 => {
            unpack(&|bits| Some((signed(bits, width) as f64 / signed_unit).max(-1.0)))
        }
        Glsl::UnpackHalf2x16 => unpack(&|bits| Some(to_float(bits, 16)).filter(is_plain_half)),
        _ => None,
    }
}
