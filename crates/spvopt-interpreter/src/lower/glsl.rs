//! GLSL.std.450, and AMD's three-operand minimum and maximum.

use super::emit::fused_multiply_add;
use super::{Lowering, MALFORMED, Registers, Value};
use crate::float::Rounding;
use crate::program::{FloatFunction, IntegerFunction, Register, Strictness};
use crate::refusal::Result;
use crate::scalar::{integer_range, signed};
use crate::{Format, Scalar};
use spvopt_format::{AmdTrinaryMinMax, Glsl};

const SINGLE: Scalar = Scalar::Float(Format::Single);
const DOUBLE: Scalar = Scalar::Float(Format::Double);

/// The lesser operand, or the one that is a number. Negative zero is below positive zero.
fn least(a: f64, b: f64) -> f64 {
    if a.is_nan() || b < a || (b == a && b.is_sign_negative()) { b } else { a }
}

fn greatest(a: f64, b: f64) -> f64 {
    -least(-a, -b)
}

pub fn float_function(function: Glsl, format: Format) -> Option<FloatFunction> {
    Some(match function {
        Glsl::Round | Glsl::RoundEven => |x, _, _| Some(x.round_ties_even()),
        Glsl::Trunc => |x, _, _| Some(x.trunc()),
        Glsl::Floor => |x, _, _| Some(x.floor()),
        Glsl::Ceil => |x, _, _| Some(x.ceil()),
        Glsl::Fract => |x, _, _| Some(x - x.floor()),
        Glsl::FSign => |x, _, _| (!x.is_nan()).then(|| if x == 0.0 { x } else { x.signum() }),
        Glsl::Radians => |x, _, _| Some(x.to_radians()),
        Glsl::Degrees => |x, _, _| Some(x.to_degrees()),
        Glsl::Sin => |x, _, _| Some(libm::sin(x)),
        Glsl::Cos => |x, _, _| Some(libm::cos(x)),
        Glsl::Tan => |x, _, _| Some(libm::tan(x)),
        Glsl::Asin => |x, _, _| (x.abs() <= 1.0).then(|| libm::asin(x)),
        Glsl::Acos => |x, _, _| (x.abs() <= 1.0).then(|| libm::acos(x)),
        Glsl::Atan => |x, _, _| Some(libm::atan(x)),
        Glsl::Sinh => |x, _, _| Some(libm::sinh(x)),
        Glsl::Cosh => |x, _, _| Some(libm::cosh(x)),
        Glsl::Tanh => |x, _, _| Some(libm::tanh(x)),
        Glsl::Asinh => |x, _, _| Some(libm::asinh(x)),
        Glsl::Acosh => |x, _, _| (x >= 1.0).then(|| libm::acosh(x)),
        Glsl::Atanh => |x, _, _| (x.abs() < 1.0).then(|| libm::atanh(x)),
        Glsl::Atan2 => |y, x, _| (x != 0.0 || y != 0.0).then(|| libm::atan2(y, x)),
        Glsl::Pow => |x, y, _| (x > 0.0 || (x == 0.0 && y > 0.0)).then(|| libm::pow(x, y)),
        Glsl::Exp => |x, _, _| Some(libm::exp(x)),
        Glsl::Exp2 => |x, _, _| Some(libm::exp2(x)),
        Glsl::Log => |x, _, _| (x > 0.0).then(|| libm::log(x)),
        Glsl::Log2 => |x, _, _| (x > 0.0).then(|| libm::log2(x)),
        Glsl::Sqrt => |x, _, _| (x >= 0.0).then(|| x.sqrt()),
        Glsl::InverseSqrt => |x, _, _| (x > 0.0).then(|| 1.0 / x.sqrt()),
        Glsl::FMin => |x, y, _| x.partial_cmp(&y).map(|_| least(x, y)),
        Glsl::FMax => |x, y, _| x.partial_cmp(&y).map(|_| greatest(x, y)),
        Glsl::FClamp => |x, low, high| (!x.is_nan() && low <= high).then(|| least(greatest(x, low), high)),
        Glsl::NMin => |x, y, _| Some(least(x, y)),
        Glsl::NMax => |x, y, _| Some(greatest(x, y)),
        Glsl::NClamp => |x, low, high| if low > high { None } else { Some(least(greatest(x, low), high)) },
        Glsl::Step => |edge, x, _| Some(if x < edge { 0.0 } else { 1.0 }),
        Glsl::SmoothStep => |low, high, x| {
            let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
            (low < high).then_some(t * t * (3.0 - 2.0 * t))
        },
        Glsl::Fma => fused_multiply_add(format),
        _ => return None,
    })
}

fn highest_bit(bits: u64) -> Option<u64> {
    Some(bits.checked_ilog2().map_or(u64::MAX, u64::from))
}

pub fn integer_function(function: Glsl) -> Option<(IntegerFunction, Strictness)> {
    let function: IntegerFunction = match function {
        Glsl::SAbs => |x, _, width| Some(signed(x, width).unsigned_abs()),
        Glsl::SSign => |x, _, width| Some(signed(x, width).signum() as u64),
        Glsl::UMin => |x, y, _| Some(x.min(y)),
        Glsl::UMax => |x, y, _| Some(x.max(y)),
        Glsl::SMin => |x, y, width| Some(signed(x, width).min(signed(y, width)) as u64),
        Glsl::SMax => |x, y, width| Some(signed(x, width).max(signed(y, width)) as u64),
        Glsl::FindILsb => |x, _, _| Some(if x == 0 { u64::MAX } else { x.trailing_zeros().into() }),
        Glsl::FindUMsb => |x, _, _| highest_bit(x),
        Glsl::FindSMsb => |x, _, width| highest_bit((signed(x, width) ^ signed(x, width) >> 63) as u64),
        _ => return None,
    };
    Some((function, Strictness::Plain))
}

impl Lowering<'_> {
    pub(super) fn glsl(&mut self, function: Glsl, operands: &[u32]) -> Result<Registers> {
        let [first] = self.values(operands)?;
        if let Some(function) = first.format().ok().and_then(|format| float_function(function, format)) {
            return self.map_floats(operands, function);
        }
        if let Some(operation) = integer_function(function) {
            return self.map_integers(operands, operation);
        }
        let components: Registers = first.registers().collect();
        match function {
            Glsl::FAbs => {
                let format = first.format()?;
                self.map([first], |this, [x]| this.absolute(format, x))
            }
            Glsl::UClamp => {
                self.map_triples(operands, |[x, low, high, _], _| (low <= high).then(|| x.clamp(low, high)))
            }
            Glsl::SClamp => self.map_triples(operands, |operands, width| {
                let [x, low, high, _] = operands.map(|bits| signed(bits, width));
                (low <= high).then(|| x.clamp(low, high) as u64)
            }),
            Glsl::FMix => {
                let format = first.format()?;
                self.map(self.values(operands)?, |this, [x, y, weight]| {
                    let one = this.float_constant(format, 1.0);
                    let rest = this.subtract(format, one, weight);
                    let (x, y) = (this.multiply(format, x, rest), this.multiply(format, y, weight));
                    this.add(format, x, y)
                })
            }
            Glsl::Modf | Glsl::ModfStruct => {
                let fraction = self.map_float::<1>(operands, |x, _, _| Some(libm::modf(x).0))?;
                let whole = self.map_float::<1>(operands, |x, _, _| Some(x.trunc()))?;
                self.two_results(fraction, whole, operands)
            }
            Glsl::Frexp | Glsl::FrexpStruct => self.frexp(first, operands),
            Glsl::Ldexp => {
                self.with_integer(self.values(operands)?, |x, exponent, _| Some(libm::scalbn(x, exponent as i32)))
            }
            Glsl::PackSnorm4x8 => Ok(self.pack(&components, Scalar::Signed(8))),
            Glsl::PackUnorm4x8 => Ok(self.pack(&components, Scalar::Unsigned(8))),
            Glsl::PackSnorm2x16 => Ok(self.pack(&components, Scalar::Signed(16))),
            Glsl::PackUnorm2x16 => Ok(self.pack(&components, Scalar::Unsigned(16))),
            Glsl::PackHalf2x16 => Ok(self.pack(&components, Scalar::Float(Format::Half))),
            Glsl::PackDouble2x32 => Ok(self.repack(&components, 32, 64)),
            Glsl::UnpackSnorm4x8 => Ok(self.unpack(&components, Scalar::Signed(8))),
            Glsl::UnpackUnorm4x8 => Ok(self.unpack(&components, Scalar::Unsigned(8))),
            Glsl::UnpackSnorm2x16 => Ok(self.unpack(&components, Scalar::Signed(16))),
            Glsl::UnpackUnorm2x16 => Ok(self.unpack(&components, Scalar::Unsigned(16))),
            Glsl::UnpackHalf2x16 => Ok(self.unpack(&components, Scalar::Float(Format::Half))),
            Glsl::UnpackDouble2x32 => Ok(self.repack(&components, 64, 32)),
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                self.interpolate(function, first, &operands[1..])
            }
            _ => self.geometric(function, operands),
        }
    }

    /// The type of the second result of an instruction that either returns a struct or takes a pointer last.
    fn second_scalar(&self, operands: &[u32]) -> Result<Scalar> {
        let ty = match *operands {
            [_, .., pointer] => self.pointee(self.value(pointer)?)?,
            _ => self.types.part(self.result_type()?, 1).ok_or(MALFORMED)?.ty,
        };
        Ok(self.types[ty].scalar)
    }

    pub(super) fn two_results(
        &mut self,
        mut first: Registers,
        second: Registers,
        operands: &[u32],
    ) -> Result<Registers> {
        match *operands {
            [_, .., pointer] => self.store_through(self.value(pointer)?, &second)?,
            _ => first.extend(second),
        }
        Ok(first)
    }

    fn frexp(&mut self, x: Value, operands: &[u32]) -> Result<Registers> {
        let integer = self.second_scalar(operands)?.as_signed();
        let significands = self.map_float::<1>(operands, |x, _, _| x.is_finite().then(|| libm::frexp(x).0))?;
        let exponents = self.map_float::<1>(operands, |x, _, _| x.is_finite().then(|| libm::frexp(x).1.into()))?;
        let exponents = exponents.into_iter().map(|exponent| self.convert(exponent, x.scalar, integer)).collect();
        self.two_results(significands, exponents, operands)
    }

    /// A function of a float and a signed integer.
    pub(super) fn with_integer(&mut self, [x, n]: [Value; 2], function: FloatFunction) -> Result<Registers> {
        self.map([x, n], |this, [float, integer]| {
            let operands = [this.convert(float, x.scalar, DOUBLE), this.convert(integer, n.scalar.as_signed(), DOUBLE)];
            let result = this.float(Format::Double, operands, function);
            this.convert(result, DOUBLE, x.scalar)
        })
    }

    fn pack(&mut self, components: &[Register], field: Scalar) -> Registers {
        let pack = |&component: &Register| {
            if matches!(field, Scalar::Float(_)) {
                return self.convert(component, SINGLE, field);
            }
            let (least, greatest) = integer_range(field);
            let [low, scale] = [least.signum(), greatest].map(|n| self.float_constant(Format::Single, n as f64));
            let scaled = self.float(Format::Single, [component, low, scale], |x, low, scale| {
                (!x.is_nan()).then(|| x.max(low).min(1.0) * scale)
            });
            self.convert_with(scaled, [SINGLE, field], Some(Rounding::NearestEven), false)
        };
        let fields: Registers = components.iter().map(pack).collect();
        self.repack(&fields, field.width(), 32)
    }

    fn unpack(&mut self, packed: &[Register], field: Scalar) -> Registers {
        let fields = self.repack(packed, 32, field.width());
        let unpack = |bits| {
            let value = self.convert(bits, field, SINGLE);
            if matches!(field, Scalar::Float(_)) {
                return value;
            }
            let scale = self.float_constant(Format::Single, integer_range(field).1 as f64);
            self.float(Format::Single, [value, scale], |value, scale, _| Some((value / scale).max(-1.0)))
        };
        fields.into_iter().map(unpack).collect()
    }

    pub(super) fn trinary(&mut self, number: u32, operands: &[u32]) -> Result<Registers> {
        use AmdTrinaryMinMax as Amd;
        let values = self.values::<3>(operands)?;
        let (scalar, function) = (values[0].scalar, Amd(number));
        let [min, max] = match function {
            Amd::FMin3AMD | Amd::FMax3AMD | Amd::FMid3AMD => [Glsl::FMin, Glsl::FMax],
            Amd::UMin3AMD | Amd::UMax3AMD | Amd::UMid3AMD => [Glsl::UMin, Glsl::UMax],
            _ => [Glsl::SMin, Glsl::SMax],
        };
        let apply = |this: &mut Self, function, pair| match (scalar, integer_function(function)) {
            (_, Some(operation)) => this.integer_with(operation, [scalar.width(); 2], pair),
            (Scalar::Float(format), _) => {
                this.float(format, pair, float_function(function, format).unwrap_or(|_, _, _| None))
            }
            _ => this.register(),
        };
        self.map(values, |this, [a, b, c]| {
            let (low, high) = (apply(this, min, [a, b]), apply(this, max, [a, b]));
            match function {
                Amd::FMin3AMD | Amd::UMin3AMD | Amd::SMin3AMD => apply(this, min, [low, c]),
                Amd::FMax3AMD | Amd::UMax3AMD | Amd::SMax3AMD => apply(this, max, [high, c]),
                _ => {
                    let capped = apply(this, min, [high, c]);
                    apply(this, max, [low, capped])
                }
            }
        })
    }
}
