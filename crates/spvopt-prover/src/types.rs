//! The types of expressions.

use spvopt_format::binary::NumberType;
use spvopt_format::text::parse_number;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

/// A scalar, a vector, or several of either. A type is greater than those that it is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Type {
    /// The columns of a matrix or the elements of an array, or else zero.
    pub parts: u64,
    pub lanes: u64,
    pub kind: Kind,
    pub width: u64,
}

const KINDS: [(char, Kind); 4] = [('b', Kind::Bool), ('u', Kind::Unsigned), ('i', Kind::Signed), ('f', Kind::Float)];

impl Type {
    pub const WORD: Self = Self { parts: 0, lanes: 1, kind: Kind::Unsigned, width: 32 };

    /// Reads a name such as `u16`, `f32x3`, `b` or `u8x1a2`. One without lanes keeps those of the type around it.
    pub fn parse(name: &str, around: Self) -> Option<Self> {
        let (name, parts) = name.split_once('a').map_or(Some((name, 0)), |(a, b)| Some((a, b.parse().ok()?)))?;
        let (scalar, lanes) =
            name.split_once('x').map_or(Some((name, around.lanes)), |(a, b)| Some((a, b.parse().ok()?)))?;
        let &(_, kind) = KINDS.iter().find(|entry| scalar.starts_with(entry.0))?;
        Some(Self { parts, lanes, kind, width: if kind == Kind::Bool { 1 } else { scalar[1..].parse().ok()? } })
    }

    /// Such as `u32x1`, `bx4` or `f32x3a2`.
    pub fn name(self) -> String {
        let letter = KINDS[self.kind as usize].0;
        let width = if self.kind == Kind::Bool { String::new() } else { self.width.to_string() };
        let parts = if self.parts == 0 { String::new() } else { format!("a{}", self.parts) };
        format!("{letter}{width}x{}{parts}", self.lanes)
    }

    pub fn with_lanes(self, lanes: u64) -> Self {
        Self { lanes, parts: 0, ..self }
    }

    pub fn with_kind(self, kind: Kind) -> Self {
        let width = match kind {
            Kind::Bool => 1,
            Kind::Float => self.width.max(16),
            _ => self.width,
        };
        Self { kind, width, ..self }
    }

    /// The type of what one index selects.
    pub fn part(self) -> Self {
        self.with_lanes(if self.parts == 0 { 1 } else { self.lanes })
    }

    /// How many scalars it holds.
    pub fn count(self) -> usize {
        (self.lanes * self.parts.max(1)) as usize
    }

    pub fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Unsigned | Kind::Signed)
    }

    pub fn is_matrix(self) -> bool {
        self.kind == Kind::Float && self.lanes > 1 && self.parts > 0
    }

    /// Every bit of a component.
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width)
    }

    /// The bits of a component that is spelled so. An integer wraps to the width.
    pub fn bits_of(self, literal: &str) -> Option<u64> {
        let width = self.width as u32;
        let number = match (self.kind, literal) {
            (Kind::Bool, _) => return literal.parse::<bool>().ok().map(u64::from),
            (Kind::Float, "inf" | "-inf" | "NaN") => {
                let value: f64 = literal.parse().ok()?;
                return Some(match width {
                    16 => half::f16::from_f64(value).to_bits().into(),
                    32 => (value as f32).to_bits().into(),
                    _ => value.to_bits(),
                });
            }
            (Kind::Float, _) => NumberType::Float { width, encoding: None },
            _ => NumberType::Integer { width: 64, signed: literal.starts_with('-') },
        };
        let words = parse_number(number, literal).ok()?;
        Some(words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word)) & self.mask())
    }

    /// How a component is spelled. Integers are shown as signed, so that one spelling serves every width.
    pub fn literal(self, bits: u64) -> String {
        let float = match (self.kind, self.width) {
            (Kind::Bool, _) => return (bits != 0).to_string(),
            (Kind::Float, 16) => format!("{:?}", half::f16::from_bits(bits as u16).to_f32()),
            (Kind::Float, 32) => format!("{:?}", f32::from_bits(bits as u32)),
            (Kind::Float, _) => format!("{:?}", f64::from_bits(bits)),
            (_, width) => return ((bits << (64 - width)) as i64 >> (64 - width)).to_string(),
        };
        float.trim_end_matches(".0").to_owned()
    }
}

/// Its id in assembly.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.name())
    }
}
