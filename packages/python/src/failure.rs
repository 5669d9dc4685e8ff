//! Turning the library's errors into exceptions.

use pyo3::prelude::*;
use spvopt::{Error, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};

pyo3::import_exception!(spvopt._errors, SpvoptError);

pub struct Failure {
    error: Error,
    /// Which of several modules it is about.
    module: Option<String>,
}

impl Failure {
    pub fn within(self, module: &str) -> Self {
        Self { module: Some(module.to_owned()), ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, module: None }
    }
}

impl From<Failure> for PyErr {
    fn from(Failure { error, module }: Failure) -> Self {
        let message = module.map_or_else(|| format!("{error:#}"), |module| format!("{module}: {error:#}"));
        let (kind, reason) = (error.kind().to_string(), error.message().to_owned());
        let excerpt = error.excerpt().map(String::from);
        SpvoptError::new_err((message, kind, reason, excerpt, error.line(), error.column(), error.instruction()))
    }
}

/// Does some work while other Python threads run. A panic is an ordinary error, where PyO3's would pass `except Exception`.
pub fn without_gil<T: Send>(py: Python<'_>, work: impl FnOnce() -> Result<T, Failure> + Send) -> PyResult<T> {
    match py.detach(|| catch_unwind(AssertUnwindSafe(work))) {
        Ok(result) => Ok(result?),
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let message = format!("internal failure: {}", cause.unwrap_or("no message"));
            Err(SpvoptError::new_err((message, ErrorKind::Internal.to_string())))
        }
    }
}
