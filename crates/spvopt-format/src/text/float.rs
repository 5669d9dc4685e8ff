//! Floating-point literals, in decimal and in hexadecimal.
//!
//! The hexadecimal form spells every bit pattern: the exponent past the largest finite one stands for infinity and,
//! with a fraction, for the NaN with that payload. So `0x1p+128` is a 32-bit infinity, and `0x1.8p+128` a quiet NaN.

use super::number::{split_sign, strip_hex_prefix};
use crate::FPEncoding;
use std::{fmt::Write, num::FpCategory};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct FloatFormat {
    exponent_bits: u32,
    fraction_bits: u32,
}

const DOUBLE: FloatFormat = FloatFormat { exponent_bits: 11, fraction_bits: 52 };
const SINGLE: FloatFormat = FloatFormat { exponent_bits: 8, fraction_bits: 23 };
const HALF: FloatFormat = FloatFormat { exponent_bits: 5, fraction_bits: 10 };
const BFLOAT16: FloatFormat = FloatFormat { exponent_bits: 8, fraction_bits: 7 };
const E5M2: FloatFormat = FloatFormat { exponent_bits: 5, fraction_bits: 2 };
/// It has no infinity, and its only NaN has every bit set.
const E4M3: FloatFormat = FloatFormat { exponent_bits: 4, fraction_bits: 3 };
/// In these three, every bit pattern is a finite number.
const E3M2: FloatFormat = FloatFormat { exponent_bits: 3, fraction_bits: 2 };
const E2M3: FloatFormat = FloatFormat { exponent_bits: 2, fraction_bits: 3 };
const E2M1: FloatFormat = FloatFormat { exponent_bits: 2, fraction_bits: 1 };

impl FloatFormat {
    pub fn of(width: u32, encoding: Option<FPEncoding>) -> Option<Self> {
        match (width, encoding) {
            (64, None) => Some(DOUBLE),
            (32, None) => Some(SINGLE),
            (16, None) => Some(HALF),
            (16, Some(FPEncoding::BFloat16KHR)) => Some(BFLOAT16),
            (8, Some(FPEncoding::Float8E5M2EXT)) => Some(E5M2),
            (8, Some(FPEncoding::Float8E4M3EXT)) => Some(E4M3),
            (6, Some(FPEncoding::Float6E3M2EXT)) => Some(E3M2),
            (6, Some(FPEncoding::Float6E2M3EXT)) => Some(E2M3),
            (4, Some(FPEncoding::Float4E2M1EXT)) => Some(E2M1),
            _ => None,
        }
    }

    pub fn width(self) -> u32 {
        1 + self.exponent_bits + self.fraction_bits
    }

    fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    fn is_all_finite(self) -> bool {
        self.width() < 8
    }

    fn infinity(self) -> Option<u64> {
        (self != E4M3 && !self.is_all_finite()).then_some(((1 << self.exponent_bits) - 1) << self.fraction_bits)
    }

    fn quiet_nan(self) -> u64 {
        self.infinity().map_or(self.sign_bit() - 1, |infinity| infinity | 1 << (self.fraction_bits - 1))
    }

    fn nan(self) -> Option<u64> {
        (!self.is_all_finite()).then(|| self.quiet_nan())
    }

    fn is_finite(self, magnitude: u64) -> bool {
        self.is_all_finite() || magnitude < self.infinity().unwrap_or(self.quiet_nan())
    }

    /// The bits of `significand * 2^exponent`, rounded toward zero, if the exponent field can hold them.
    fn pack(self, significand: u64, exponent: i64) -> Option<u64> {
        let Some(top_bit) = significand.checked_ilog2() else { return Some(0) };
        let field = exponent + i64::from(top_bit) + self.bias();
        if field >= 1 << self.exponent_bits {
            return None;
        }
        let subnormal_shift = (1 - field).clamp(0, 64) as u32;
        let aligned = significand << significand.leading_zeros();
        let kept = aligned.checked_shr(63 - self.fraction_bits + subnormal_shift).unwrap_or(0);
        // A normal number's leading bit adds the last 1 to the exponent field.
        Some((((field - 1).max(0) as u64) << self.fraction_bits) + kept)
    }

    /// The inverse of [`Self::pack`].
    fn unpack(self, magnitude: u64) -> (u64, i64) {
        let field = magnitude >> self.fraction_bits;
        let significand = magnitude - (field.saturating_sub(1) << self.fraction_bits);
        (significand, field.max(1) as i64 - self.bias() - i64::from(self.fraction_bits))
    }

    /// The number that some bits stand for. A double holds that of any format exactly.
    pub fn value(self, bits: u64) -> f64 {
        let magnitude = bits & !self.sign_bit();
        let size = match self {
            DOUBLE => f64::from_bits(magnitude),
            _ if self.is_finite(magnitude) => {
                let (significand, exponent) = self.unpack(magnitude);
                DOUBLE.pack(significand, exponent).map_or(f64::INFINITY, f64::from_bits)
            }
            _ if self.infinity() == Some(magnitude) => f64::INFINITY,
            _ => f64::NAN,
        };
        if bits == magnitude { size } else { -size }
    }

    pub fn parse(self, text: &str) -> Option<u64> {
        let (negative, text) = split_sign(text);
        let magnitude = match (text, strip_hex_prefix(text)) {
            ("inf", _) => self.infinity(),
            ("nan", _) => self.nan(),
            (_, Some(digits)) => self.parse_hex(digits),
            (_, None) => self.parse_decimal(text),
        };
        Some(magnitude? | if negative { self.sign_bit() } else { 0 })
    }

    fn parse_decimal(self, text: &str) -> Option<u64> {
        if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return None;
        }
        self.finite_magnitude(text.parse().ok()?, text.parse().ok()?)
    }

    /// The bits of a number, given the nearest values to it of 64 and of 32 bits.
    pub fn round(self, double: f64, single: f32) -> Option<u64> {
        let magnitude = match double.classify() {
            FpCategory::Nan => self.nan(),
            FpCategory::Infinite => self.infinity(),
            _ => self.finite_magnitude(double.abs(), single.abs()),
        };
        Some(magnitude? | if double.is_sign_negative() { self.sign_bit() } else { 0 })
    }

    /// Types narrower than 32 bits take the nearest 32-bit value and truncate it, to give the bits that `spirv-as` does.
    fn finite_magnitude(self, double: f64, single: f32) -> Option<u64> {
        let magnitude = if self == DOUBLE {
            double.to_bits()
        } else {
            let (significand, exponent) = SINGLE.unpack(single.to_bits().into());
            self.pack(significand, exponent)?
        };
        self.is_finite(magnitude).then_some(magnitude)
    }

    fn parse_hex(self, text: &str) -> Option<u64> {
        let (digits, exponent) = text.split_once(['p', 'P']).filter(|(digits, _)| !matches!(*digits, "" | "."))?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
        let mut significand = 0u64;
        for digit in whole.chars().chain(fraction.chars()) {
            let digit = digit.to_digit(16)?;
            if significand.leading_zeros() >= 4 {
                significand = significand << 4 | u64::from(digit);
            } else {
                exponent += 4;
            }
        }
        self.pack(significand, exponent).or(self.infinity())
    }

    /// Writes zero and normal numbers of 32 or 64 bits in decimal, and all else in hexadecimal.
    pub fn write(self, out: &mut String, bits: u64) {
        let magnitude = bits & !self.sign_bit();
        if bits != magnitude {
            out.push('-');
        }
        let ordinary = magnitude == 0 || (magnitude >> self.fraction_bits != 0 && self.is_finite(magnitude));
        match self {
            SINGLE if ordinary => write_decimal(out, f32::from_bits(magnitude as u32).into(), 9),
            DOUBLE if ordinary => write_decimal(out, f64::from_bits(magnitude), 17),
            _ => self.write_hex(out, magnitude),
        }
    }

    fn write_hex(self, out: &mut String, magnitude: u64) {
        let (significand, exponent) = self.unpack(magnitude);
        let Some(top_bit) = significand.checked_ilog2() else { return out.push_str("0x0p+0") };
        let fraction = significand << significand.leading_zeros() << 1;
        let digits = format!("1.{fraction:016x}");
        _ = write!(out, "0x{}p{:+}", trim_fraction(&digits), exponent + i64::from(top_bit));
    }
}

/// Writes a number as C's `%.*g` does.
fn write_decimal(out: &mut String, value: f64, precision: usize) {
    let scientific = format!("{value:.*e}", precision - 1);
    let (digits, exponent) = scientific.split_once('e').unwrap_or_default();
    let exponent: isize = exponent.parse().unwrap_or_default();
    match (precision - 1).checked_add_signed(-exponent) {
        Some(decimals) if exponent >= -4 => out.push_str(trim_fraction(&format!("{value:.decimals$}"))),
        _ => _ = write!(out, "{}e{exponent:+03}", trim_fraction(digits)),
    }
}

fn trim_fraction(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}
