//! Constant scalars, vectors and matrices as flat lists of bits.

use crate::fold::limits::MAX_REBUILT_PARTS;
use half::f16;
use smallvec::SmallVec;
use spvopt_format::Op;
use spvopt_ir::{Globals, Query, Type, Value};

pub type Lanes<T = u64> = SmallVec<[T; 16]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Int,
    Float,
}

/// A type whose values can be computed with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub kind: Kind,
    pub width: u32,
    pub rows: usize,
    pub columns: usize,
}

impl Shape {
    #[inline]
    pub fn of(code: &impl Query, ty: Value) -> Option<Self> {
        let (column, columns) = match code.ty(ty) {
            Type::Matrix { column, count } => (column, count as usize),
            _ => (ty, 1),
        };
        let (scalar, rows) = match code.ty(column) {
            Type::Vector { component, count } => (code.ty(component), count as usize),
            scalar => (scalar, 1),
        };
        let (kind, width) = match scalar {
            Type::Bool => (Kind::Bool, 1),
            Type::Int { width: width @ (8 | 16 | 32 | 64), .. } => (Kind::Int, width),
            Type::Float { width: width @ (16 | 32 | 64), encoding: None } => (Kind::Float, width),
            _ => return None,
        };
        ([rows, columns].iter().all(|count| (1..=MAX_REBUILT_PARTS as usize).contains(count))).then_some(Self {
            kind,
            width,
            rows,
            columns,
        })
    }

    pub fn count(self) -> usize {
        self.rows * self.columns
    }
}

/// The components of a constant, column by column.
#[derive(Clone, Debug)]
pub struct Numbers {
    pub shape: Shape,
    pub bits: Lanes,
}

impl Numbers {
    /// Reads a constant. What is undefined may be anything, and reads as zero.
    pub fn of(globals: &Globals, value: Value) -> Option<Self> {
        let shape = Shape::of(globals, globals.type_of(value)?)?;
        let part = |composite: Value, index: usize| {
            let inst = globals.inst(composite);
            match inst.op() {
                Op::ConstantComposite => inst.args().get(index).copied(),
                Op::ConstantCompositeReplicateEXT => inst.args().first().copied(),
                _ => Some(composite),
            }
        };
        let mut bits = Lanes::new();
        for column in 0..shape.columns {
            let vector = if shape.columns > 1 { part(value, column)? } else { value };
            for row in 0..shape.rows {
                let scalar = part(vector, row)?;
                let is_zero = matches!(globals.op(scalar), Op::Undef | Op::ConstantNull);
                bits.push(if is_zero { 0 } else { globals.scalar(scalar)? });
            }
        }
        Some(Self { shape, bits })
    }

    /// One component. A scalar has the same one at every index.
    pub fn lane(&self, index: usize) -> u64 {
        self.bits[index % self.bits.len()]
    }

    pub fn float(&self, index: usize) -> f64 {
        to_float(self.lane(index), self.shape.width)
    }

    pub fn floats(&self) -> impl Iterator<Item = f64> + Clone {
        self.bits.iter().map(|&bits| to_float(bits, self.shape.width))
    }
}

/// The constant of type `ty` with these components, as many as its [`Shape`] has.
pub fn declare(globals: &mut Globals, ty: Value, bits: &[u64]) -> Value {
    match globals.ty(ty) {
        Type::Vector { component: part, count } | Type::Matrix { column: part, count } => {
            let parts = bits.chunks(bits.len() / count as usize).map(|bits| declare(globals, part, bits));
            let parts: Lanes<Value> = parts.collect();
            globals.composite_constant(ty, &parts)
        }
        _ => globals.scalar_constant(ty, bits[0]),
    }
}

pub fn to_float(bits: u64, width: u32) -> f64 {
    match width {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the nearest float of a width.
pub fn from_float(value: f64, width: u32) -> u64 {
    let single = value as f32;
    match width {
        16 if f64::from(single) == value || !single.is_finite() => f16::from_f32(single).to_bits().into(),
        // Rounding to an odd single first keeps the second rounding from seeing a false tie.
        16 => {
            let truncated = single.to_bits() - u32::from(f64::from(single).abs() > value.abs());
            f16::from_f32(f32::from_bits(truncated | 1)).to_bits().into()
        }
        32 => single.to_bits().into(),
        _ => value.to_bits(),
    }
}

pub fn round_to(value: f64, width: u32) -> f64 {
    to_float(from_float(value, width), width)
}

pub fn is_denormal(value: f64, width: u32) -> bool {
    let least_normal = match width {
        16 => f16::MIN_POSITIVE.to_f64(),
        32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    value != 0.0 && value.abs() < least_normal
}

/// Whether a number is neither zero, denormal, infinite nor a NaN at a width.
pub fn is_normal(value: f64, width: u32) -> bool {
    round_to(value, width).is_normal() && !is_denormal(value, width)
}

/// Whether a number's magnitude is a power of two.
pub fn is_power_of_two(value: f64) -> bool {
    libm::frexp(value).0.abs() == 0.5
}
