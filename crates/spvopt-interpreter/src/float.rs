//! Floating-point formats. Arithmetic is done in `f64` and rounded once to the format of the result.

use spvopt_format::FPRoundingMode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    NearestEven,
    TowardZero,
    Up,
    Down,
}

impl Rounding {
    pub fn from_mode(mode: u32) -> Self {
        match FPRoundingMode(mode) {
            FPRoundingMode::RTZ => Self::TowardZero,
            FPRoundingMode::RTP => Self::Up,
            FPRoundingMode::RTN => Self::Down,
            _ => Self::NearestEven,
        }
    }

    pub fn to_integer(self, value: f64) -> f64 {
        match self {
            Self::NearestEven => value.round_ties_even(),
            Self::TowardZero => value.trunc(),
            Self::Up => value.ceil(),
            Self::Down => value.floor(),
        }
    }
}

impl Format {
    pub fn width(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    pub(crate) fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::BFloat => 7,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    /// The difference, relative to the larger value, that is put down to rounding.
    pub(crate) fn tolerance(self) -> f64 {
        match self {
            Self::BFloat => 2e-2,
            Self::Half => 2e-3,
            Self::Single => 1e-6,
            Self::Double => 1e-14,
        }
    }

    pub(crate) fn sign(self) -> u64 {
        1 << (self.width() - 1)
    }

    pub(crate) fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub(crate) fn infinity(self) -> u64 {
        self.sign() - self.smallest_normal()
    }

    /// The same bits, or a zero of the same sign in place of a denormal.
    pub(crate) fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign() } else { bits }
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
            Self::BFloat => f32::from_bits((bits as u32) << 16).into(),
            Self::Half => {
                let (exponent, fraction) = (bits >> 10 & 31, bits & 1023);
                let magnitude = match exponent {
                    0 => fraction as f64 / (1 << 24) as f64,
                    31 => f64::from_bits(0x7ff << 52 | fraction << 42),
                    _ => f64::from_bits((exponent + 1023 - 15) << 52 | fraction << 42),
                };
                if bits & 0x8000 == 0 { magnitude } else { -magnitude }
            }
        }
    }

    /// The nearest value of this format. Every NaN becomes the same quiet one.
    pub fn encode(self, value: f64) -> u64 {
        self.round(value, Rounding::NearestEven)
    }

    #[inline]
    pub(crate) fn round(self, value: f64, rounding: Rounding) -> u64 {
        match (self, rounding) {
            _ if value.is_nan() => self.infinity() | self.smallest_normal() >> 1,
            (Self::Single, Rounding::NearestEven) => (value as f32).to_bits().into(),
            (Self::Double, _) => value.to_bits(),
            _ => self.round_narrow(value, rounding),
        }
    }

    fn round_narrow(self, value: f64, rounding: Rounding) -> u64 {
        let sign = if value.is_sign_negative() { self.sign() } else { 0 };
        if value.is_infinite() {
            return sign | self.infinity();
        }
        let fraction_bits = self.fraction_bits() as i64;
        let bias = (self.infinity() >> (fraction_bits + 1)) as i64;
        let exponent = ((value.to_bits() >> 52 & 0x7ff) as i64 - 1023).max(1 - bias);
        let units_in_one = f64::from_bits(((1023 + fraction_bits - exponent) as u64) << 52);
        // The significand's leading bit, or a carry out of it, lands in the exponent field.
        let significand = rounding.to_integer(value * units_in_one).abs() as u64;
        let magnitude = (((exponent + bias - 1) as u64) << fraction_bits) + significand;
        let overflows_to_infinity = rounding.to_integer(0.75f64.copysign(value)) != 0.0;
        sign | magnitude.min(self.infinity() - u64::from(!overflows_to_infinity))
    }
}

/// Marks `rounded` as inexact in its last bit, so that rounding it again to a narrower format gives what rounding
/// `rounded + error` would.
pub fn round_to_odd(rounded: f64, error: f64) -> f64 {
    match error {
        _ if rounded.to_bits() & 1 == 1 || !rounded.is_finite() => rounded,
        _ if error > 0.0 => rounded.next_up(),
        _ if error < 0.0 => rounded.next_down(),
        _ => rounded,
    }
}

/// A sum that is to be rounded to a format narrower than `f64`.
#[inline]
pub fn narrow_sum(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let b_part = sum - a;
    round_to_odd(sum, (a - (sum - b_part)) + (b - b_part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_half_survives_a_round_trip() {
        for format in [Format::Half, Format::BFloat] {
            for bits in (0..=0xffff).filter(|&bits| !format.decode(bits).is_nan()) {
                assert_eq!(format.encode(format.decode(bits)), bits);
            }
        }
    }

    #[test]
    fn the_general_rounding_agrees_with_the_hardware() {
        let mut random = crate::random::Random(1);
        for _ in 0..20_000 {
            let value = libm::scalbn(random.fraction() - 0.5, random.below(300) as i32 - 160);
            assert_eq!(Format::Single.round_narrow(value, Rounding::NearestEven), (value as f32).to_bits().into());
        }
    }

    #[test]
    fn overflow_follows_the_rounding_mode() {
        assert_eq!(Format::Half.round(65520.0, Rounding::NearestEven), 0x7c00);
        assert_eq!(Format::Half.round(1e9, Rounding::TowardZero), 0x7bff);
        assert_eq!(Format::Half.round(-1e9, Rounding::Up), 0xfbff);
        assert_eq!(Format::Half.round(-1e9, Rounding::Down), 0xfc00);
    }

    #[test]
    fn a_tiny_addend_still_directs_the_rounding() {
        assert_eq!(Format::Single.round(narrow_sum(1.0, -1e-30), Rounding::TowardZero), 0x3f7f_ffff);
    }
}
