//! OpenCL.std. Unlike GLSL's, its functions are defined for every argument.

use super::arithmetic::{
    SIGNED_HIGH_PRODUCT, SIGNED_SATURATING_SUM, UNSIGNED_HIGH_PRODUCT, UNSIGNED_SATURATING_SUM, saturated, wide,
};
use super::{Lowering, MALFORMED, Registers, Value};
use crate::float::Rounding;
use crate::program::{FieldFunction, FloatFunction, IntegerFunction, Register, Strictness};
use crate::refusal::Result;
use crate::scalar::{mask, signed};
use crate::types::Leaf;
use crate::{Format, Scalar};
use spvopt_format::{Glsl, OpenCl as Cl};
use std::f64::consts::PI;

/// The GLSL function that means the same.
fn glsl_twin(function: Cl) -> Option<Glsl> {
    Some(match function {
        Cl::ceil => Glsl::Ceil,
        Cl::floor => Glsl::Floor,
        Cl::trunc => Glsl::Trunc,
        Cl::rint => Glsl::RoundEven,
        Cl::fabs => Glsl::FAbs,
        Cl::fma | Cl::mad => Glsl::Fma,
        Cl::fmax => Glsl::NMax,
        Cl::fmin => Glsl::NMin,
        Cl::fmax_common => Glsl::FMax,
        Cl::fmin_common => Glsl::FMin,
        Cl::fclamp => Glsl::NClamp,
        Cl::sin | Cl::half_sin | Cl::native_sin => Glsl::Sin,
        Cl::cos | Cl::half_cos | Cl::native_cos => Glsl::Cos,
        Cl::tan | Cl::half_tan | Cl::native_tan => Glsl::Tan,
        Cl::exp | Cl::half_exp | Cl::native_exp => Glsl::Exp,
        Cl::exp2 | Cl::half_exp2 | Cl::native_exp2 => Glsl::Exp2,
        Cl::powr | Cl::half_powr | Cl::native_powr => Glsl::Pow,
        Cl::atan => Glsl::Atan,
        Cl::sinh => Glsl::Sinh,
        Cl::cosh => Glsl::Cosh,
        Cl::tanh => Glsl::Tanh,
        Cl::asinh => Glsl::Asinh,
        Cl::degrees => Glsl::Degrees,
        Cl::radians => Glsl::Radians,
        Cl::mix => Glsl::FMix,
        Cl::step => Glsl::Step,
        Cl::smoothstep => Glsl::SmoothStep,
        Cl::modf => Glsl::Modf,
        Cl::frexp => Glsl::Frexp,
        Cl::ldexp => Glsl::Ldexp,
        Cl::cross => Glsl::Cross,
        Cl::distance | Cl::fast_distance => Glsl::Distance,
        Cl::length | Cl::fast_length => Glsl::Length,
        Cl::normalize | Cl::fast_normalize => Glsl::Normalize,
        Cl::s_abs => Glsl::SAbs,
        Cl::s_min => Glsl::SMin,
        Cl::u_min => Glsl::UMin,
        Cl::s_max => Glsl::SMax,
        Cl::u_max => Glsl::UMax,
        Cl::s_clamp => Glsl::SClamp,
        Cl::u_clamp => Glsl::UClamp,
        _ => return None,
    })
}

fn float_function(function: Cl) -> Option<FloatFunction> {
    Some(match function {
        Cl::acos => |x, _, _| Some(libm::acos(x)),
        Cl::asin => |x, _, _| Some(libm::asin(x)),
        Cl::acosh => |x, _, _| Some(libm::acosh(x)),
        Cl::atanh => |x, _, _| Some(libm::atanh(x)),
        Cl::atan2 => |y, x, _| Some(libm::atan2(y, x)),
        Cl::acospi => |x, _, _| Some(libm::acos(x) / PI),
        Cl::asinpi => |x, _, _| Some(libm::asin(x) / PI),
        Cl::atanpi => |x, _, _| Some(libm::atan(x) / PI),
        Cl::atan2pi => |y, x, _| Some(libm::atan2(y, x) / PI),
        Cl::cbrt => |x, _, _| Some(libm::cbrt(x)),
        Cl::copysign => |x, y, _| Some(x.copysign(y)),
        Cl::erf => |x, _, _| Some(libm::erf(x)),
        Cl::erfc => |x, _, _| Some(libm::erfc(x)),
        Cl::exp10 | Cl::half_exp10 | Cl::native_exp10 => |x, _, _| Some(libm::exp10(x)),
        Cl::expm1 => |x, _, _| Some(libm::expm1(x)),
        Cl::fdim => |x, y, _| Some(libm::fdim(x, y)),
        Cl::fmod => |x, y, _| Some(libm::fmod(x, y)),
        Cl::hypot => |x, y, _| Some(libm::hypot(x, y)),
        Cl::lgamma => |x, _, _| Some(libm::lgamma(x)),
        Cl::tgamma => |x, _, _| Some(libm::tgamma(x)),
        Cl::log | Cl::half_log | Cl::native_log => |x, _, _| Some(libm::log(x)),
        Cl::log2 | Cl::half_log2 | Cl::native_log2 => |x, _, _| Some(libm::log2(x)),
        Cl::log10 | Cl::half_log10 | Cl::native_log10 => |x, _, _| Some(libm::log10(x)),
        Cl::log1p => |x, _, _| Some(libm::log1p(x)),
        Cl::pow => |x, y, _| Some(libm::pow(x, y)),
        Cl::remainder => |x, y, _| Some(libm::remainder(x, y)),
        Cl::round => |x, _, _| Some(x.round()),
        Cl::sqrt | Cl::half_sqrt | Cl::native_sqrt => |x, _, _| Some(x.sqrt()),
        Cl::rsqrt | Cl::half_rsqrt | Cl::native_rsqrt => |x, _, _| Some(1.0 / x.sqrt()),
        Cl::half_recip | Cl::native_recip => |x, _, _| Some(1.0 / x),
        Cl::half_divide | Cl::native_divide => |x, y, _| Some(x / y),
        Cl::sign => |x, _, _| {
            Some(if x.is_nan() {
                0.0
            } else if x == 0.0 {
                x
            } else {
                x.signum()
            })
        },
        _ => return None,
    })
}

fn integer_function(function: Cl) -> Option<IntegerFunction> {
    Some(match function {
        Cl::u_abs => |x, _, _| Some(x),
        Cl::s_abs_diff => |x, y, w| Some(signed(x, w).abs_diff(signed(y, w))),
        Cl::u_abs_diff => |x, y, _| Some(x.abs_diff(y)),
        Cl::s_add_sat => SIGNED_SATURATING_SUM,
        Cl::u_add_sat => UNSIGNED_SATURATING_SUM,
        Cl::s_sub_sat => |x, y, w| saturated(wide(x, w) - wide(y, w), Scalar::Signed(w as u8)),
        Cl::u_sub_sat => |x, y, _| Some(x.saturating_sub(y)),
        Cl::s_hadd => |x, y, w| Some(((wide(x, w) + wide(y, w)) >> 1) as u64),
        Cl::u_hadd => |x, y, _| Some(x.midpoint(y)),
        Cl::s_rhadd => |x, y, w| Some(((wide(x, w) + wide(y, w) + 1) >> 1) as u64),
        Cl::u_rhadd => |x, y, _| Some(x.midpoint(y) + ((x ^ y) & 1)),
        Cl::clz => |x, _, w| Some(x.leading_zeros().saturating_sub(64 - w).into()),
        Cl::ctz => |x, _, w| Some(x.trailing_zeros().min(w).into()),
        Cl::popcount => |x, _, _| Some(x.count_ones().into()),
        Cl::s_mul_hi => SIGNED_HIGH_PRODUCT,
        Cl::u_mul_hi => UNSIGNED_HIGH_PRODUCT,
        Cl::s_mul24 | Cl::u_mul24 => |x, y, _| Some(x.wrapping_mul(y)),
        Cl::rotate => |x, y, w| Some(x << (y as u32 % w) | x.checked_shr(w - y as u32 % w).unwrap_or(0)),
        Cl::s_upsample | Cl::u_upsample => |high, low, w| Some(high.checked_shl(w)? | low),
        _ => return None,
    })
}

fn triple_function(function: Cl) -> Option<FieldFunction> {
    Some(match function {
        Cl::s_mad24 | Cl::u_mad24 => |[x, y, z, _], _| Some(x.wrapping_mul(y).wrapping_add(z)),
        Cl::s_mad_hi => |[x, y, z, _], w| Some(SIGNED_HIGH_PRODUCT(x, y, w)?.wrapping_add(z)),
        Cl::u_mad_hi => |[x, y, z, _], w| Some(UNSIGNED_HIGH_PRODUCT(x, y, w)?.wrapping_add(z)),
        Cl::s_mad_sat => |[x, y, z, _], w| saturated(wide(x, w) * wide(y, w) + wide(z, w), Scalar::Signed(w as u8)),
        Cl::u_mad_sat => |[x, y, z, _], w| Some(x.saturating_mul(y).saturating_add(z).min(mask(w))),
        Cl::bitselect => |[x, y, choice, _], _| Some(x & !choice | y & choice),
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn opencl(&mut self, function: Cl, operands: &[u32]) -> Result<Registers> {
        if let Some(twin) = glsl_twin(function) {
            return self.glsl(twin, operands);
        } else if let Some(function) = float_function(function) {
            return self.map_floats(operands, function);
        } else if let Some(function) = integer_function(function) {
            return self.map_integers(operands, (function, Strictness::Plain));
        } else if let Some(function) = triple_function(function) {
            return self.map_triples(operands, function);
        }
        match function {
            Cl::pown => self.with_integer(self.values(operands)?, |x, n, _| Some(libm::pow(x, n))),
            Cl::sincos => {
                let sine = self.map_float::<1>(operands, |x, _, _| Some(libm::sin(x)))?;
                let cosine = self.map_float::<1>(operands, |x, _, _| Some(libm::cos(x)))?;
                self.two_results(sine, cosine, operands)
            }
            Cl::select => {
                let values @ [_, _, choice] = self.values(operands)?;
                let tested_bits = if choice.len == 1 { u64::MAX } else { 1 << (choice.scalar.width() - 1) };
                self.map(values, |this, [if_clear, if_set, choice]| {
                    let is_set = this.integer_by(64, choice, tested_bits, |x, bits, _| Some((x & bits != 0).into()));
                    this.select(is_set, if_set, if_clear)
                })
            }
            Cl::shuffle | Cl::shuffle2 => {
                let (&indices, sources) = operands.split_last().ok_or(MALFORMED)?;
                let sources =
                    sources.iter().take(2).map(|&id| Ok(self.value(id)?.registers())).collect::<Result<Vec<_>>>()?;
                let choices: Registers = sources.into_iter().flatten().take(32).collect();
                self.map([self.value(indices)?], |this, [index]| {
                    let index =
                        this.integer_by(64, index, choices.len() as u64, |index, len, _| index.checked_rem(len));
                    this.choose(choices.iter().copied(), index)
                })
            }
            Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn => {
                let ([offset, pointer], target) = (self.values(operands)?, self.result_scalar()?);
                let (base, leaves) = self.vector_in_memory(function, pointer, offset, self.result_len()?)?;
                let load = |leaf: Leaf| {
                    let loaded = self.load_leaf(base, leaf);
                    if function == Cl::vloadn { loaded } else { self.convert(loaded, leaf.scalar, target) }
                };
                Ok(leaves.into_iter().map(load).collect())
            }
            Cl::vstoren
            | Cl::vstore_half
            | Cl::vstore_half_r
            | Cl::vstore_halfn
            | Cl::vstore_halfn_r
            | Cl::vstorea_halfn
            | Cl::vstorea_halfn_r => {
                let [data, offset, pointer] = self.values(operands)?;
                let rounding = if let &[_, _, _, mode] = operands { Some(Rounding::from_mode(mode)) } else { None };
                let (base, leaves) = self.vector_in_memory(function, pointer, offset, data.len)?;
                for (leaf, mut from) in leaves.into_iter().zip(data.registers()) {
                    if function != Cl::vstoren {
                        from = self.convert_with(from, [data.scalar, Scalar::Float(Format::Half)], rounding, false);
                    }
                    self.store_leaf(base, leaf, from);
                }
                Ok(Registers::new())
            }
            Cl::prefetch => Ok(Registers::new()),
            _ => self.stand_in_for(u64::from(function.0) << 16, operands),
        }
    }

    /// The address and the components of the `offset`th vector of `count` scalars.
    fn vector_in_memory(
        &mut self,
        function: Cl,
        pointer: Value,
        offset: Value,
        count: u32,
    ) -> Result<(Register, Vec<Leaf>)> {
        let scalar = self.types[self.pointee(pointer)?].scalar;
        let is_padded = count == 3 && matches!(function, Cl::vloada_halfn | Cl::vstorea_halfn | Cl::vstorea_halfn_r);
        let (size, count) = (scalar.bytes() as u64, u64::from(count));
        let base = self.index(pointer.first, offset, 0, size * (count + u64::from(is_padded)))?;
        Ok((base, (0..count).map(|index| Leaf { offset: index * size, scalar }).collect()))
    }
}
