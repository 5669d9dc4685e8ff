//! Numeric literals of every type, to and from text.

use super::float::FloatFormat;
use crate::FPEncoding;
use crate::binary::NumberType;
use std::fmt::Write;

pub(super) const FLOAT: NumberType = NumberType::Float { width: 32, encoding: None };

/// A numeric type whose literals have a spelling.
#[derive(Clone, Copy, Debug)]
pub(super) enum NumberFormat {
    Integer { width: u32, signed: bool },
    Float(FloatFormat),
}

impl NumberFormat {
    pub fn of(ty: NumberType) -> Option<Self> {
        match ty {
            NumberType::Integer { width: width @ 1..=64, signed } => Some(Self::Integer { width, signed }),
            NumberType::Integer { .. } => None,
            NumberType::Float { width, encoding } => FloatFormat::of(width, encoding).map(Self::Float),
        }
    }

    fn width(self) -> u32 {
        match self {
            Self::Integer { width, .. } => width,
            Self::Float(format) => format.width(),
        }
    }

    /// The type in words, for messages.
    pub fn description(self) -> String {
        let noun = match self {
            Self::Integer { signed: true, .. } => "signed integer",
            Self::Integer { signed: false, .. } => "unsigned integer",
            Self::Float(_) => "float",
        };
        format!("{}-bit {noun}", self.width())
    }

    /// Keeps the type's own bits, and fills the rest as a literal's words must: with the sign, or with zeros.
    fn extend(self, bits: u64) -> u64 {
        let spare = u64::BITS - self.width();
        match self {
            Self::Integer { signed: true, .. } => ((bits << spare) as i64 >> spare) as u64,
            _ => bits << spare >> spare,
        }
    }

    fn words(self, bits: u64) -> impl Iterator<Item = u32> {
        let bits = self.extend(bits);
        [bits as u32, (bits >> 32) as u32].into_iter().take(self.width().div_ceil(32) as usize)
    }

    /// The words of a literal, if it is well formed and in range.
    pub fn parse(self, text: &str) -> Option<impl Iterator<Item = u32> + use<>> {
        let bits = match self {
            Self::Integer { width, signed } => parse_integer(text, width, signed),
            Self::Float(format) => format.parse(text),
        };
        Some(self.words(bits?))
    }

    /// Writes a literal. Returns false, having written nothing, if no text would give these words back.
    pub fn write(self, out: &mut String, words: &[u32]) -> bool {
        let bits = self.extend(words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word)));
        if !self.words(bits).eq(words.iter().copied()) {
            return false;
        }
        match self {
            Self::Integer { signed: true, .. } => _ = write!(out, "{}", bits as i64),
            Self::Integer { signed: false, .. } => _ = write!(out, "{bits}"),
            Self::Float(format) => format.write(out, bits),
        }
        true
    }
}

/// Splits off a leading sign, and says whether it is a minus.
pub(super) fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

pub(super) fn strip_hex_prefix(text: &str) -> Option<&str> {
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"))
}

/// Reads an integer as C spells it. Hexadecimal gives the bits, so it may set the sign.
fn parse_integer(text: &str, width: u32, signed: bool) -> Option<u64> {
    let (negative, text) = split_sign(text);
    let (digits, radix) = match strip_hex_prefix(text) {
        Some(digits) => (digits, 16),
        None => (text, if text.starts_with('0') { 8 } else { 10 }),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    let all_ones = u64::MAX >> (u64::BITS - width);
    let largest = match (signed, negative) {
        (true, true) => all_ones / 2 + 1,
        (true, false) if radix != 16 => all_ones / 2,
        (false, true) => 0,
        _ => all_ones,
    };
    (magnitude <= largest).then_some(if negative { magnitude.wrapping_neg() } else { magnitude })
}

pub(super) fn parse_word(text: &str) -> Option<u32> {
    parse_integer(text, 32, false).map(|bits| bits as u32)
}

/// Reads a one-word number whose type only its spelling tells.
pub(super) fn parse_untyped(text: &str) -> Option<u32> {
    if text.contains('.') {
        NumberFormat::of(FLOAT)?.parse(text)?.next()
    } else {
        parse_integer(text, 32, text.starts_with('-')).map(|bits| bits as u32)
    }
}

/// The words of a literal of a type, as assembly spells it. The error describes the type.
pub fn parse_number(ty: NumberType, text: &str) -> Result<Vec<u32>, String> {
    NumberFormat::of(ty).and_then(|format| format.parse(text)).map(Iterator::collect).ok_or_else(|| describe_number(ty))
}

/// The words that [`parse_number`] gives for an integer in decimal.
pub fn encode_integer(ty: NumberType, number: i128) -> Result<Vec<u32>, String> {
    encode(ty, |format| match format {
        NumberFormat::Integer { width, signed } => {
            let range = if signed { -1 << (width - 1)..1 << (width - 1) } else { 0..1 << width };
            range.contains(&number).then_some(number as u64)
        }
        NumberFormat::Float(format) => format.round(number as f64, number as f32),
    })
}

/// The words that [`parse_number`] gives for a float in decimal. An integer type takes only a whole number.
pub fn encode_float(ty: NumberType, number: f64) -> Result<Vec<u32>, String> {
    match ty {
        NumberType::Integer { .. } if number.fract() == 0.0 => encode_integer(ty, number as i128),
        _ => encode(ty, |format| match format {
            NumberFormat::Integer { .. } => None,
            NumberFormat::Float(format) => format.round(number, number as f32),
        }),
    }
}

/// The number that the lowest bits stand for in a float type, if its format is known.
pub fn decode_float(width: u32, encoding: Option<FPEncoding>, bits: u64) -> Option<f64> {
    FloatFormat::of(width, encoding).map(|format| format.value(NumberFormat::Float(format).extend(bits)))
}

fn encode(ty: NumberType, bits: impl FnOnce(NumberFormat) -> Option<u64>) -> Result<Vec<u32>, String> {
    let words = NumberFormat::of(ty).and_then(|format| Some(format.words(bits(format)?).collect()));
    words.ok_or_else(|| describe_number(ty))
}

/// A type in words, for messages.
pub fn describe_number(ty: NumberType) -> String {
    NumberFormat::of(ty).map_or_else(|| "number of an unknown format".into(), NumberFormat::description)
}
