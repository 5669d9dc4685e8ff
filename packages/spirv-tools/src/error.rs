//! Errors and messages.

use spvopt::ErrorKind;
use std::fmt;

macro_rules! results {
    ($($variant:ident = $code:literal: $text:literal,)*) => {
        /// SPIRV-Tools' result codes.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(i32)]
        pub enum SpirvResult {
            $(#[doc = $text] $variant = $code,)*
        }

        impl fmt::Display for SpirvResult {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $text,)*
                })
            }
        }
    };
}

results! {
    Success = 0: "success",
    Unsupported = 1: "unsupported",
    EndOfStream = 2: "end of stream",
    Warning = 3: "warning",
    FailedMatch = 4: "failed match",
    RequestedTermination = 5: "requested termination",
    InternalError = -1: "internal error",
    OutOfMemory = -2: "out of memory",
    InvalidPointer = -3: "invalid pointer",
    InvalidBinary = -4: "invalid binary",
    InvalidText = -5: "invalid text",
    InvalidTable = -6: "invalid table",
    InvalidValue = -7: "invalid value",
    InvalidDiagnostic = -8: "invalid diagnostic",
    InvalidLookup = -9: "invalid lookup",
    InvalidId = -10: "invalid id",
    InvalidCfg = -11: "invalid cfg",
    InvalidLayout = -12: "invalid layout",
    InvalidCapability = -13: "invalid capability",
    InvalidData = -14: "invalid data",
    MissingExtension = -15: "missing extension",
    WrongVersion = -16: "wrong SPIR-V version",
}

impl std::error::Error for SpirvResult {}

/// A failure.
#[derive(Debug, PartialEq)]
pub struct Error {
    /// What sort of thing went wrong. Every broken rule is `InvalidData`, but for a version that is too new.
    pub inner: SpirvResult,
    /// The cause and the place.
    pub diagnostic: Option<Diagnostic>,
}

impl Error {
    // This is no `From` implementation, which would add to the interface and could change what callers infer.
    pub(crate) fn of(error: spvopt::Error) -> Self {
        let inner = match error.kind() {
            ErrorKind::InvalidBinary => SpirvResult::InvalidBinary,
            ErrorKind::InvalidText => SpirvResult::InvalidText,
            ErrorKind::InvalidOption => SpirvResult::InvalidValue,
            ErrorKind::InvalidModule => SpirvResult::InvalidData,
            _ => SpirvResult::InternalError,
        };
        let diagnostic = Diagnostic {
            line: error.line().map_or(0, |line| line - 1),
            column: error.column().map_or(0, |column| column - 1),
            index: error.instruction().unwrap_or(0),
            message: error.message().to_owned(),
            notes: error.excerpt().into_iter().flat_map(str::lines).map(|line| format!("  {line}\n")).collect(),
            is_text: error.line().is_some(),
        };
        Self { inner, diagnostic: Some(diagnostic) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Diagnostic { line, column, message, notes, .. }) = &self.diagnostic else {
            return self.inner.fmt(f);
        };
        write!(f, "error:{line}:{column} - {message}{}{notes}", if notes.is_empty() { "" } else { "\n" })
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.inner)
    }
}

/// The cause and the place of a failure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// In a text, from 0.
    pub line: usize,
    /// In a text, in characters from 0.
    pub column: usize,
    /// In a text, the offset in bytes. In a module, the instruction's position from 1, or 0 if none is at fault.
    pub index: usize,
    /// The cause.
    pub message: String,
    /// The instruction or the text at fault.
    pub notes: String,
    /// Whether the place is in a text.
    pub is_text: bool,
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self { line: 0, column: 0, index: 0, message, notes: String::new(), is_text: false }
    }
}

impl From<Message> for Diagnostic {
    fn from(Message { line, column, index, message, notes, .. }: Message) -> Self {
        Self { line, column, index, message, notes, is_text: false }
    }
}

/// How grave a [`Message`] is. spvopt sends only `Error` and `Warning`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
#[allow(missing_docs)]
pub enum MessageLevel {
    Fatal,
    InternalError,
    Error,
    Warning,
    Info,
    Debug,
}

/// What the optimizer tells its callback. The place is as in a [`Diagnostic`].
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Message {
    pub level: MessageLevel,
    pub source: Option<String>,
    pub line: usize,
    pub column: usize,
    pub index: usize,
    pub message: String,
    pub notes: String,
}

impl Message {
    pub(crate) fn new(level: MessageLevel, Diagnostic { line, column, index, message, notes, .. }: Diagnostic) -> Self {
        Self { level, source: None, line, column, index, message, notes }
    }
}

/// Receives the optimizer's messages. A closure does.
pub trait MessageCallback {
    /// Receives one.
    fn on_message(&mut self, msg: Message);
}

impl<F: FnMut(Message)> MessageCallback for F {
    fn on_message(&mut self, msg: Message) {
        self(msg);
    }
}
