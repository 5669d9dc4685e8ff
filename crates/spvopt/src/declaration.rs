//! Listing a module's specialization constants.

use crate::error::guard;
use crate::file::words_of;
use crate::validate::load_sound;
use crate::{Error, SpecValue, WordOrByte};
use spvopt_format::Op;
use spvopt_format::text::decode_float;
use spvopt_ir::{Globals, Module, Query, Type, Value, integer};
use std::fmt;

/// The specialization constants that an application can set, in the module's order. Several may share an id, and are
/// then set together.
///
/// ```
/// # let words = spvopt::read_module(include_bytes!("../examples/sum.spvasm"), Default::default())?;
/// let terms = &spvopt::spec_constants(&words)?[0];
/// assert_eq!((terms.id(), terms.name()), (0, Some("TERMS")));
/// assert_eq!((terms.ty().to_string(), terms.default_value().as_integer()), ("u32".to_owned(), Some(4)));
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// [`InvalidBinary`](crate::ErrorKind::InvalidBinary), or [`InvalidModule`](crate::ErrorKind::InvalidModule) if the
/// module's structure is broken.
pub fn spec_constants(module: &[impl WordOrByte]) -> Result<Vec<SpecDeclaration>, Error> {
    guard("reading the module", || Ok(declarations(&load_sound(&words_of(module)?)?)))
}

pub(crate) fn declarations(Module { globals, .. }: &Module) -> Vec<SpecDeclaration> {
    let constants = spvopt_passes::settable_constants(globals).into_iter();
    constants.map(|(id, value)| SpecDeclaration::new(globals, id, value)).collect()
}

/// A specialization constant as its module declares it.
#[derive(Clone, Debug, PartialEq)]
pub struct SpecDeclaration {
    id: u32,
    name: Option<String>,
    ty: SpecType,
    default_value: SpecValue,
    default_bytes: Vec<u8>,
}

/// The type of a specialization constant. It displays as `bool`, `i32`, `u8`, `f16`, `data` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SpecType {
    /// A Boolean.
    Bool,
    /// An integer.
    #[non_exhaustive]
    Integer {
        /// In bits.
        width: u32,
        /// Whether it is declared signed.
        is_signed: bool,
    },
    /// A float, of any encoding.
    #[non_exhaustive]
    Float {
        /// In bits.
        width: u32,
    },
    /// An array that is given as raw data.
    #[non_exhaustive]
    Data {
        /// In bits, unless its length can be specialized too.
        width: Option<u64>,
    },
}

impl SpecType {
    /// The bytes that a value takes in Vulkan's specialization data, where a Boolean has four.
    pub fn size(self) -> Option<usize> {
        let width = match self {
            Self::Bool => u32::BITS.into(),
            Self::Integer { width, .. } | Self::Float { width } => width.into(),
            Self::Data { width } => width?,
        };
        width.div_ceil(8).try_into().ok()
    }
}

impl fmt::Display for SpecType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool => f.write_str("bool"),
            Self::Integer { width, is_signed } => write!(f, "{}{width}", if is_signed { 'i' } else { 'u' }),
            Self::Float { width } => write!(f, "f{width}"),
            Self::Data { .. } => f.write_str("data"),
        }
    }
}

impl SpecDeclaration {
    fn new(globals: &Globals, id: u32, value: Value) -> Self {
        let (inst, truth) = (globals.inst(value), [u32::from(globals.op(value) == Op::SpecConstantTrue)]);
        let words = if inst.literals().is_empty() { &truth } else { inst.literals() };
        let bits = words.iter().rev().fold(0, |high, &word| high << 32 | u64::from(word));
        let (ty, number): (_, Option<SpecValue>) = match globals.value_type(value) {
            Type::Int { width, signed } => {
                let number = (1..=u64::BITS).contains(&width).then(|| {
                    if signed { integer::signed(bits, width).into() } else { integer::truncate(bits, width).into() }
                });
                (SpecType::Integer { width, is_signed: signed }, number)
            }
            Type::Float { width, encoding } => {
                (SpecType::Float { width }, decode_float(width, encoding, bits).map(SpecValue::from))
            }
            Type::Array { element, length } => {
                let shape = globals.scalar(length).zip(globals.ty(element).width());
                (SpecType::Data { width: shape.map(|(count, width)| count.saturating_mul(width.into())) }, None)
            }
            _ => (SpecType::Bool, Some((bits != 0).into())),
        };
        let bytes = words.iter().flat_map(|word| word.to_le_bytes());
        let default_bytes: Vec<u8> = bytes.take(ty.size().unwrap_or(usize::MAX)).collect();
        let default_value = number.unwrap_or_else(|| SpecValue::from_le_bytes(&default_bytes));
        Self { id, name: globals.name(value).filter(|name| !name.is_empty()), ty, default_value, default_bytes }
    }

    /// Its `SpecId`.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// Its name, unless that was stripped.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its type.
    pub fn ty(&self) -> SpecType {
        self.ty
    }

    /// What it is when it is not set: a `bool`, an integer or a float, or else [raw bits](SpecValue::from_le_bytes).
    pub fn default_value(&self) -> &SpecValue {
        &self.default_value
    }

    /// The bits of its default, lowest byte first, in the [size](SpecType::size) of its type.
    pub fn default_bytes(&self) -> &[u8] {
        &self.default_bytes
    }
}
