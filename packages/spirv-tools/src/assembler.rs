//! The assembler and the disassembler.

use crate::binary::Binary;
use crate::error::Diagnostic;
use crate::{Error, SpirvResult, TargetEnv};
use std::io::{self, Write};

/// Converts between text and modules.
pub trait Assembler: Default {
    /// One whose modules have the newest version that an environment takes.
    fn with_env(target_env: TargetEnv) -> Self;
    /// Assembles a text. The module is not validated.
    fn assemble(&self, text: &str, options: AssemblerOptions) -> Result<Binary, Error>;
    /// Disassembles a module. There is no text if it was [printed](DisassembleOptions::print).
    fn disassemble(&self, binary: impl AsRef<[u32]>, options: DisassembleOptions) -> Result<Option<String>, Error>;
}

/// An assembler for an environment, or for SPIR-V 1.5.
pub fn create(te: Option<TargetEnv>) -> impl Assembler {
    native::Assembler::with_env(te.unwrap_or_default())
}

/// The assembler under the name that the original gives its C++ one.
#[cfg(feature = "use-compiled-tools")]
pub mod compiled {
    pub use super::native::Assembler as CompiledAssembler;
}

/// The assembler under the name that the original gives the one that runs programs.
#[cfg(feature = "use-installed-tools")]
pub mod tool {
    pub use super::native::Assembler as ToolAssembler;
}

mod native {
    /// spvopt's assembler and disassembler.
    #[derive(Default)]
    pub struct Assembler(pub(super) crate::TargetEnv);
}

impl Assembler for native::Assembler {
    fn with_env(target_env: TargetEnv) -> Self {
        Self(target_env)
    }

    fn assemble(&self, text: &str, options: AssemblerOptions) -> Result<Binary, Error> {
        let options = spvopt::AssembleOptions::new()
            .target_env(self.0.for_spvopt()?)
            .preserve_numeric_ids(options.preserve_numeric_ids);
        spvopt::assemble(text, &options).map(Binary::OwnedU32).map_err(|error| {
            let Error { inner, diagnostic } = Error::of(error);
            let located = |place: Diagnostic| Diagnostic { index: offset(text, place.line, place.column), ..place };
            Error { inner, diagnostic: diagnostic.map(located) }
        })
    }

    fn disassemble(&self, binary: impl AsRef<[u32]>, options: DisassembleOptions) -> Result<Option<String>, Error> {
        let style = spvopt::DisassembleOptions::new()
            .color(options.color)
            .indent(options.indent)
            .offsets(options.show_byte_offset)
            .header(!options.no_header)
            .friendly_names(options.use_friendly_names)
            .comments(options.comment);
        let text = spvopt::disassemble(binary.as_ref(), &style).map_err(Error::of)?;
        if !options.print {
            return Ok(Some(text));
        }
        io::stdout().write_all(text.as_bytes()).map(|()| None).map_err(|error| Error {
            inner: SpirvResult::InternalError,
            diagnostic: Some(format!("cannot print: {error}").into()),
        })
    }
}

/// The bytes before a place in a text.
fn offset(text: &str, line: usize, column: usize) -> usize {
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    start + text[start..].chars().take(column).map(char::len_utf8).sum::<usize>()
}

/// How to assemble.
#[derive(Clone, Copy, Default)]
pub struct AssemblerOptions {
    /// An id such as `%12` keeps its number, and named ids fill the gaps.
    pub preserve_numeric_ids: bool,
}

/// How to disassemble. By default the text is indented, with friendly names and comments.
#[derive(Clone, Copy)]
pub struct DisassembleOptions {
    /// The text goes to standard output, and is not returned.
    pub print: bool,
    /// The text has a terminal's colour codes.
    pub color: bool,
    /// Opcodes are lined up.
    pub indent: bool,
    /// Each instruction's offset is shown.
    pub show_byte_offset: bool,
    /// The header is not shown.
    pub no_header: bool,
    /// Ids are named after their debug names, types and values.
    pub use_friendly_names: bool,
    /// Comments head the sections and list each id's decorations.
    pub comment: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        Self {
            print: false,
            color: false,
            indent: true,
            show_byte_offset: false,
            no_header: false,
            use_friendly_names: true,
            comment: true,
        }
    }
}

/// The bits of `spv_text_to_binary_options_t`.
impl From<AssemblerOptions> for u32 {
    fn from(options: AssemblerOptions) -> Self {
        bits([options.preserve_numeric_ids])
    }
}

/// The bits of `spv_binary_to_text_options_t`.
impl From<DisassembleOptions> for u32 {
    fn from(options: DisassembleOptions) -> Self {
        let DisassembleOptions { print, color, indent, show_byte_offset, no_header, use_friendly_names, comment } =
            options;
        bits([print, color, indent, show_byte_offset, no_header, use_friendly_names, comment])
    }
}

/// SPIRV-Tools' options begin at the second bit.
fn bits(switches: impl IntoIterator<Item = bool>) -> u32 {
    switches.into_iter().zip(1..).map(|(is_on, bit)| u32::from(is_on) << bit).sum()
}
