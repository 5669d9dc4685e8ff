//! Specialization constants and their values, to and from Python's.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use spvopt::{SpecConstant, SpecDeclaration, SpecValue};

/// A value is tried as each in turn, which also suits NumPy's scalars.
#[derive(FromPyObject, IntoPyObject)]
pub enum Value {
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(String),
}

#[derive(FromPyObject)]
enum Key {
    Id(i128),
    Name(String),
}

/// The fields of the package's `SpecConstant`.
pub type Declaration = (u32, Option<String>, String, Value);

pub fn declaration(constant: &SpecDeclaration) -> Declaration {
    let default = constant.default_value();
    let typed = (default.as_bool().map(Value::Bool))
        .or(default.as_integer().map(Value::Integer))
        .or(default.as_float().map(Value::Float));
    let default = typed.unwrap_or_else(|| Value::Text(default.to_string()));
    (constant.id(), constant.name().map(String::from), constant.ty().to_string(), default)
}

pub fn values(pairs: &[(Bound<'_, PyAny>, Bound<'_, PyAny>)]) -> PyResult<Vec<(SpecConstant, SpecValue)>> {
    pairs.iter().map(|(key, given)| Ok((constant(key)?, value(key, given)?))).collect()
}

fn constant(key: &Bound<'_, PyAny>) -> PyResult<SpecConstant> {
    match key.extract() {
        Ok(Key::Id(id)) => Ok(id.to_string().into()),
        Ok(Key::Name(name)) => Ok(name.into()),
        Err(_) => Err(wrong_type("a specialization constant must be an int or a str", key)),
    }
}

fn value(key: &Bound<'_, PyAny>, given: &Bound<'_, PyAny>) -> PyResult<SpecValue> {
    match given.extract() {
        Ok(Value::Bool(truth)) => Ok(truth.into()),
        Ok(Value::Integer(number)) => Ok(number.to_string().into()),
        Ok(Value::Float(number)) => Ok(number.into()),
        Ok(Value::Text(text)) => Ok(text.into()),
        Err(_) => Err(wrong_type(&format!("the value of {key:?} must be a bool, an int, a float or a str"), given)),
    }
}

fn wrong_type(rule: &str, given: &Bound<'_, PyAny>) -> PyErr {
    given.get_type().name().map_or_else(|error| error, |name| PyTypeError::new_err(format!("{rule}, not {name}")))
}
