//! Saying which rule is broken, and where.

use crate::context::{Context, Def};
use spvopt_ir::{Block, Function, Globals, Inst, Notes};
use std::fmt::{self, Arguments, Display};

/// A rule that a module breaks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Violation {
    /// The position of the instruction at fault, counting from 1.
    pub position: Option<usize>,
    pub message: String,
}

/// The violation is boxed so that success fits in a register.
pub type Result<T = ()> = std::result::Result<T, Box<Violation>>;

/// Returns a violation at a [`Place`]. A rule of Vulkan's starts with its VUID in brackets: the number alone for one
/// of `VUID-StandaloneSpirv`'s.
macro_rules! fail {
    ($place:expr, [$vuid:expr] $($message:tt)+) => {
        fail!($place, "{}{}", $crate::report::Vuid($vuid), format_args!($($message)+))
    };
    ($place:expr, $($message:tt)+) => {{
        #[allow(unused_imports, reason = "a generic place brings the trait along")]
        use $crate::report::Place as _;
        return Err($place.violation(format_args!($($message)+)));
    }};
}

/// Fails unless the condition holds. The message costs nothing until then.
macro_rules! require {
    ($place:expr, $condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            fail!($place, $($message)+)
        }
    }};
}

/// A valid-usage id of Vulkan's without its prefix, which for two parts is `VUID-StandaloneSpirv`. It may be empty.
/// It begins the message, which is where the validation layers look for it.
pub struct Vuid<T>(pub T);

impl<T: Display> Display for Vuid<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = self.0.to_string();
        match id.matches('-').count() {
            0 => Ok(()),
            1 => write!(f, "[VUID-StandaloneSpirv-{id}] "),
            _ => write!(f, "[VUID-{id}] "),
        }
    }
}

/// Something in the module that a violation can be blamed on.
pub trait Place {
    fn violation(&self, message: Arguments<'_>) -> Box<Violation>;
}

/// The position of an instruction that is not a value, such as a decoration.
impl Place for usize {
    #[cold]
    fn violation(&self, message: Arguments<'_>) -> Box<Violation> {
        Box::new(Violation { position: Some(*self), message: message.to_string() })
    }
}

impl Place for Context<'_> {
    #[cold]
    fn violation(&self, message: Arguments<'_>) -> Box<Violation> {
        Box::new(Violation { position: None, message: message.to_string() })
    }
}

impl Place for Def<'_> {
    #[cold]
    fn violation(&self, message: Arguments<'_>) -> Box<Violation> {
        let source = source_line(self.ty.cx.globals, self.inst).map(|line| format!(" (at {line})"));
        let message = format!("{message}{}", source.unwrap_or_default());
        Box::new(Violation { position: self.inst.position(), message })
    }
}

/// The file and line that an instruction was compiled from.
fn source_line(globals: &Globals, inst: Inst<'_>) -> Option<String> {
    globals.source_line(inst).map(|(file, line)| format!("{}:{line}", file.escape_debug()))
}

/// Writes `%name`, or `%id` for what has none.
pub fn write_name(f: &mut fmt::Formatter<'_>, globals: &Globals, notes: Notes, id: Option<u32>) -> fmt::Result {
    match globals.name_in(notes.names).filter(|name| !name.is_empty()) {
        Some(name) => write!(f, "%{}", name.escape_debug()),
        None => write!(f, "%{}", id.unwrap_or_default()),
    }
}

/// A block, for messages. A violation is placed at its terminator.
#[derive(Clone, Copy)]
pub struct Label<'a> {
    pub cx: &'a Context<'a>,
    pub function: &'a Function,
    pub block: Block,
}

impl Display for Label<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_name(f, self.cx.globals, self.function.block_notes(self.block), self.function.block_id(self.block))
    }
}

impl Place for Label<'_> {
    #[cold]
    fn violation(&self, message: Arguments<'_>) -> Box<Violation> {
        self.cx.def(self.function.terminator(self.block)).violation(message)
    }
}

/// "a", "a or b", "a, b or c".
pub fn one_of(choices: impl IntoIterator<Item = impl Display>) -> String {
    let mut names: Vec<String> = choices.into_iter().map(|choice| choice.to_string()).collect();
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} or {last}", names.join(", ")) }
}
