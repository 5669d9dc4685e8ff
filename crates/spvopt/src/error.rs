//! The library's one error type.

use spvopt_format::binary::DecodeError;
use spvopt_format::text::{AssembleError, shortened};
use spvopt_passes::panic_message;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The most characters in a line of a message. Only names and types that a module spells out can reach it.
const MAX_LINE: usize = 500;

/// What sort of thing went wrong. It displays as `invalid-binary`, `pass-failed` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The words or bytes are not a SPIR-V module: damaged, cut short, or something else altogether.
    InvalidBinary,
    /// Assembly text or a hexadecimal listing cannot be read.
    InvalidText,
    /// An option or its argument is wrong.
    InvalidOption,
    /// The module breaks a rule of SPIR-V or of its environment.
    InvalidModule,
    /// A pass cannot do what it was asked to with this module.
    PassFailed,
    /// The result would pass one of SPIR-V's limits.
    LimitExceeded,
    /// [`Optimizer::verify`](crate::Optimizer::verify) found that the output computes something else.
    Miscompiled,
    /// A fault in spvopt itself.
    Internal,
    /// The modules given to [`link`](crate::link()) do not fit together.
    LinkFailed,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::InvalidBinary => "invalid-binary",
            Self::InvalidText => "invalid-text",
            Self::InvalidOption => "invalid-option",
            Self::InvalidModule => "invalid-module",
            Self::PassFailed => "pass-failed",
            Self::LimitExceeded => "limit-exceeded",
            Self::Miscompiled => "miscompiled",
            Self::Internal => "internal",
            Self::LinkFailed => "link-failed",
        })
    }
}

/// A failure, with its place where it has one.
///
/// It displays as one line. The alternate form (`{:#}`) adds the text or instruction at fault.
///
/// ```
/// let error = spvopt::assemble("OpCapability Shadr", &Default::default()).unwrap_err();
/// assert_eq!(error.kind(), spvopt::ErrorKind::InvalidText);
/// assert_eq!((error.line(), error.column()), (Some(1), Some(14)));
/// assert_eq!(error.to_string(), "line 1, column 14: unknown Capability 'Shadr'");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    place: Option<Place>,
    excerpt: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Instruction(usize),
    Text { line: usize, column: usize },
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let lines: Vec<String> = message.into().lines().map(|line| shortened(line, MAX_LINE)).collect();
        Self { kind, message: lines.join("\n"), place: None, excerpt: None }
    }

    pub(crate) fn at_instruction(self, position: Option<usize>) -> Self {
        Self { place: position.map(Place::Instruction), ..self }
    }

    pub(crate) fn with_excerpt(self, excerpt: Option<String>) -> Self {
        Self { excerpt, ..self }
    }

    pub(crate) fn with_advice(self, advice: &str) -> Self {
        Self { message: format!("{}; {advice}", self.message), ..self }
    }

    /// Turns a rule that the output breaks into a failure of the pass that produced it.
    pub(crate) fn blame(self, pass: &str) -> Self {
        Self {
            kind: ErrorKind::Internal,
            message: format!("{pass} produced an invalid module: {}", self.message),
            ..self
        }
    }

    pub(crate) fn panicked(step: &str, cause: &str) -> Self {
        Self::new(ErrorKind::Internal, format!("internal failure in {step}: {cause}"))
    }

    // These are not `From` implementations, which would make the internal types public.
    pub(crate) fn from_binary(error: DecodeError) -> Self {
        Self::new(ErrorKind::InvalidBinary, error.to_string()).at_instruction(error.line())
    }

    pub(crate) fn from_text(AssembleError { message, line, column, excerpt }: AssembleError) -> Self {
        let place = Some(Place::Text { line, column });
        Self { place, ..Self::new(ErrorKind::InvalidText, message) }.with_excerpt(Some(excerpt))
    }

    /// What sort of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The text or the instruction at fault, which the alternate form shows under the message.
    pub fn excerpt(&self) -> Option<&str> {
        self.excerpt.as_deref()
    }

    /// The position in the module of the instruction at fault, from 1.
    pub fn instruction(&self) -> Option<usize> {
        match self.place? {
            Place::Instruction(position) => Some(position),
            Place::Text { .. } => None,
        }
    }

    /// The line of text at fault, from 1.
    pub fn line(&self) -> Option<usize> {
        match self.place? {
            Place::Text { line, .. } => Some(line),
            Place::Instruction(_) => None,
        }
    }

    /// The column of text at fault, in characters from 1.
    pub fn column(&self) -> Option<usize> {
        match self.place? {
            Place::Text { column, .. } => Some(column),
            Place::Instruction(_) => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            Some(Place::Instruction(position)) => write!(f, "line {position}: ")?,
            Some(Place::Text { line, column }) => write!(f, "line {line}, column {column}: ")?,
            None => {}
        }
        f.write_str(&self.message)?;
        match &self.excerpt {
            Some(excerpt) if f.alternate() => excerpt.lines().try_for_each(|line| write!(f, "\n  {line}")),
            _ => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// Turns a panic into an error that names the step, since callers run this inside their own process.
pub(crate) fn guard<T>(step: &str, run: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|panic| Err(Error::panicked(step, panic_message(&*panic))))
}
