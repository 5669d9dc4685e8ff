//! Naming specialization constants and their values.

use crate::{Error, ErrorKind};
use spvopt_passes::{Pass, SpecKey as Key, SpecValue as Value};
use std::fmt;

/// Which specialization constant is meant. It converts from an integer, its `SpecId`, or from a string, its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SpecConstant(Key);

/// A value for a specialization constant. It converts from a `bool`, an integer or a float, or from a string that spells
/// one as assembly does, such as `"0x1p-3"`.
///
/// A number fits any type that can hold it, and a float is rounded as a decimal literal is. `0` and `1` fit a Boolean.
///
/// ```
/// # let words = spvopt::read_module(include_bytes!("../examples/sum.spvasm"), Default::default())?;
/// let values: [(&str, spvopt::SpecValue); 2] = [("TERMS", 4.into()), ("AVERAGE", true.into())];
/// let variant = spvopt::Optimizer::performance().specialize(values)?.run(&words)?;
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct SpecValue(Value);

impl SpecValue {
    /// The value whose bits are these bytes, lowest first, in whatever type it meets. A Boolean is true unless all are 0.
    pub fn from_le_bytes(bytes: &[u8]) -> Self {
        let digits: String = bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect();
        Self(Value::Text(format!("!0x{digits}")))
    }

    /// The value, if it was made from a `bool`.
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(truth) = self.0 { Some(truth) } else { None }
    }

    /// The value, if it was made from an integer.
    pub fn as_integer(&self) -> Option<i128> {
        if let Value::Integer(number) = self.0 { Some(number) } else { None }
    }

    /// The value, if it was made from a float.
    pub fn as_float(&self) -> Option<f64> {
        if let Value::Float(number) = self.0 { Some(number) } else { None }
    }
}

/// As `--specialize` would take it.
impl fmt::Display for SpecValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Conversions from each type and from references to it, which is what iterating over a map gives.
macro_rules! conversions {
    ($target:ident from $($source:ty),+ => $convert:expr) => {
        $(impl From<$source> for $target {
            fn from(source: $source) -> Self {
                let convert: fn($source) -> _ = $convert;
                Self(convert(source))
            }
        }

        impl From<&$source> for $target {
            fn from(source: &$source) -> Self {
                <$source>::clone(source).into()
            }
        })+
    };
}

conversions!(SpecConstant from u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |id| Key::Id(id as i128));
conversions!(SpecConstant from &str, String => |name| Key::Text(name.trim().to_owned()));
conversions!(SpecValue from u8, u16, u32, u64, usize, i8, i16, i32, i64, isize => |n| Value::Integer(n as i128));
conversions!(SpecValue from f32 => |number| Value::Float(number.into()));
conversions!(SpecValue from f64 => Value::Float);
conversions!(SpecValue from bool => Value::Bool);
conversions!(SpecValue from &str, String => |text| Value::Text(text.trim().to_owned()));

impl From<&Self> for SpecConstant {
    fn from(constant: &Self) -> Self {
        constant.clone()
    }
}

impl From<&Self> for SpecValue {
    fn from(value: &Self) -> Self {
        value.clone()
    }
}

/// The pass that fixes these constants, if there are any.
pub(crate) fn pass(
    values: impl IntoIterator<Item = (impl Into<SpecConstant>, impl Into<SpecValue>)>,
) -> Result<Option<Pass>, Error> {
    let pairs: Vec<_> = values.into_iter().map(|(constant, value)| (constant.into().0, value.into().0)).collect();
    if pairs.is_empty() {
        return Ok(None);
    }
    let pass = spvopt_passes::specialization(pairs);
    pass.map(Some).map_err(|error| Error::new(ErrorKind::InvalidOption, format!("specialize {error}")))
}
