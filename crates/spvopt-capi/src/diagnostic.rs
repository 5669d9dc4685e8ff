//! Result codes, diagnostics and message consumers.

use crate::boundary::{self, c_string};
use crate::owned::{Out, Owned, View};
use spvopt::{Error, ErrorKind};
use std::ffi::{CStr, c_char, c_void};
use std::io::{self, Write};

/// `spv_result_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub i32);

impl Status {
    pub const SUCCESS: Self = Self(0);
    pub const INTERNAL: Self = Self(-1);
    pub const INVALID_POINTER: Self = Self(-3);
    pub const INVALID_BINARY: Self = Self(-4);
    pub const INVALID_TEXT: Self = Self(-5);
    pub const INVALID_VALUE: Self = Self(-7);
    pub const INVALID_DIAGNOSTIC: Self = Self(-8);
    pub const INVALID_DATA: Self = Self(-14);
    pub const WRONG_VERSION: Self = Self(-16);
}

/// The values of `spv_message_level_t` that are sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Level {
    Error = 2,
    Warning = 3,
}

/// `spv_position_t`. In a text all three count from 0; in a module `index` counts instructions from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Position {
    pub line: usize,
    pub column: usize,
    pub index: usize,
}

#[derive(Debug)]
pub struct Failure {
    pub status: Status,
    pub message: String,
    pub position: Position,
}

impl Failure {
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), position: Position::default() }
    }

    pub fn at_instruction(self, index: Option<usize>) -> Self {
        Self { position: Position { index: index.unwrap_or(0), ..Position::default() }, ..self }
    }

    /// The same cause, with the instruction at fault on a line of its own.
    pub fn showing(self, instruction: &str) -> Self {
        Self { message: format!("{}\n  {instruction}", self.message), ..self }
    }

    pub fn into_diagnostic(self) -> Owned<Diagnostic> {
        Diagnostic::new(self.position, &self.message, self.status == Status::INVALID_TEXT)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::InvalidBinary | ErrorKind::LinkFailed => Status::INVALID_BINARY,
            ErrorKind::InvalidText => Status::INVALID_TEXT,
            ErrorKind::InvalidOption => Status::INVALID_VALUE,
            ErrorKind::InvalidModule | ErrorKind::PassFailed => Status::INVALID_DATA,
            _ => Status::INTERNAL,
        };
        let failure = Self::new(status, error.message()).at_instruction(error.instruction());
        error.excerpt().into_iter().flat_map(str::lines).fold(failure, Self::showing)
    }
}

/// `spv_diagnostic_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Diagnostic {
    pub position: Position,
    pub error: *mut c_char,
    pub is_text_source: bool,
}

/// `spv_diagnostic*`.
pub type DiagnosticOut<'a> = Out<'a, Diagnostic>;

impl Diagnostic {
    fn new(position: Position, message: &str, is_text_source: bool) -> Owned<Self> {
        Owned::new(c_string(message).as_bytes_with_nul(), |bytes| Self {
            position,
            error: bytes.cast(),
            is_text_source,
        })
    }
}

impl View for Diagnostic {
    fn array(&self) -> *mut c_void {
        self.error.cast()
    }
}

/// `spv_message_consumer`.
pub type PlainConsumer = extern "C" fn(Level, *const c_char, &Position, *const c_char);
/// `spvopt_message_fn_t`.
pub type ConsumerWithData = extern "C" fn(*mut c_void, Level, *const c_char, &Position, *const c_char);

/// Where messages go.
#[derive(Clone, Copy, Default)]
pub enum Consumer {
    #[default]
    Nowhere,
    Plain(PlainConsumer),
    WithData(ConsumerWithData, *mut c_void),
}

impl Consumer {
    pub fn with_data(function: Option<ConsumerWithData>, data: *mut c_void) -> Self {
        function.map_or(Self::Nowhere, |function| Self::WithData(function, data))
    }

    pub fn send(self, level: Level, source: &CStr, position: Position, message: &str) {
        let message = c_string(message);
        match self {
            Self::Nowhere => {}
            Self::Plain(function) => function(level, source.as_ptr(), &position, message.as_ptr()),
            Self::WithData(function, data) => function(data, level, source.as_ptr(), &position, message.as_ptr()),
        }
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvDiagnosticCreate(
    position: Option<&Position>,
    message: *const c_char,
) -> Option<Owned<Diagnostic>> {
    // SAFETY: the crate's contract.
    Some(Diagnostic::new(*position?, &unsafe { boundary::string(message) }?, false))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvDiagnosticDestroy(_: Option<Owned<Diagnostic>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvDiagnosticPrint(diagnostic: Option<&Diagnostic>) -> Status {
    let Some(&Diagnostic { position, error, is_text_source }) = diagnostic else { return Status::INVALID_DIAGNOSTIC };
    // SAFETY: the crate's contract.
    let Some(message) = (unsafe { boundary::string(error) }) else { return Status::INVALID_DIAGNOSTIC };
    let place = match position {
        Position { line, column, .. } if is_text_source => {
            format!("{}: {}: ", line.saturating_add(1), column.saturating_add(1))
        }
        Position { index: 0, .. } => String::new(),
        Position { index, .. } => format!("{index}: "),
    };
    _ = io::stderr().write_all(format!("error: {place}{message}\n").as_bytes());
    Status::SUCCESS
}
