//! Scalars. Every value is a flat run of them, and each is defined or undefined by itself.

use crate::Format;
use std::fmt;

/// The type of a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Bool,
    /// An integer of 8, 16, 32 or 64 bits.
    Unsigned(u8),
    Signed(u8),
    Float(Format),
    Pointer,
    /// An image, a sampler or another opaque object. It holds the address of its descriptor.
    Handle,
}

impl Scalar {
    #[inline]
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Unsigned(width) | Self::Signed(width) => width.into(),
            Self::Float(format) => format.width(),
            Self::Pointer | Self::Handle => 64,
        }
    }

    #[inline]
    pub fn bytes(self) -> usize {
        self.width().div_ceil(8) as usize
    }

    /// Reads a value of this type. An integer may be in decimal or, after `0x`, in hexadecimal.
    pub fn parse(self, text: &str) -> Option<u64> {
        let integer = match (self, text) {
            (Self::Float(format), _) => return Some(format.encode(text.parse().ok()?)),
            (Self::Bool, "true") => 1,
            (Self::Bool, "false") => 0,
            _ => {
                text.strip_prefix("0x").map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()?
            }
        };
        // SPIR-V's integers are bit patterns, so either reading of one will do.
        let ((least, _), (_, greatest)) = (integer_range(self.as_signed()), integer_range(self.as_unsigned()));
        (least..=greatest).contains(&integer).then_some(integer as u64 & mask(self.width()))
    }

    pub(crate) fn as_signed(self) -> Self {
        Self::Signed(self.width() as u8)
    }

    pub(crate) fn as_unsigned(self) -> Self {
        Self::Unsigned(self.width() as u8)
    }
}

/// The contents of a register. Bits above the scalar's width are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub bits: u64,
    pub defined: bool,
}

impl Cell {
    pub const UNDEFINED: Self = Self { bits: 0, defined: false };

    #[inline]
    pub fn new(bits: u64) -> Self {
        Self { bits, defined: true }
    }

    #[inline]
    pub fn get(self) -> Option<u64> {
        self.defined.then_some(self.bits)
    }
}

impl From<Option<u64>> for Cell {
    #[inline]
    fn from(bits: Option<u64>) -> Self {
        bits.map_or(Self::UNDEFINED, Self::new)
    }
}

/// A scalar with its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub scalar: Scalar,
    /// `None` if it is undefined.
    pub bits: Option<u64>,
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(bits) = self.bits else { return f.write_str("undefined") };
        match self.scalar {
            Scalar::Bool => write!(f, "{}", bits != 0),
            Scalar::Unsigned(_) => write!(f, "{bits}"),
            Scalar::Signed(width) => write!(f, "{}", signed(bits, width.into())),
            Scalar::Float(Format::Double) => write!(f, "{:?}", f64::from_bits(bits)),
            Scalar::Float(format) => write!(f, "{:?}", format.decode(bits) as f32),
            Scalar::Pointer | Scalar::Handle => write!(f, "{bits:#x}"),
        }
    }
}

/// The lowest `width` bits, for a width from 1 to 64.
#[inline]
pub fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

#[inline]
pub fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

/// The least and the greatest value of an integer type.
pub fn integer_range(scalar: Scalar) -> (i128, i128) {
    let all = i128::from(mask(scalar.width()));
    if matches!(scalar, Scalar::Signed(_)) { (!(all >> 1), all >> 1) } else { (0, all) }
}

pub fn integer_value(bits: u64, scalar: Scalar) -> i128 {
    if let Scalar::Signed(width) = scalar { signed(bits, width.into()).into() } else { bits.into() }
}
