//! The assembler and the disassembler.

use crate::file::words_of;
use crate::{Error, TargetEnv, WordOrByte};
use spvopt_format::text;

/// Assembles text in the syntax of `spirv-as`, given as a string or as the contents of its file. The module is not
/// validated.
///
/// ```
/// let options = spvopt::AssembleOptions::new().target_env(spvopt::TargetEnv::VULKAN_1_1).preserve_numeric_ids(true);
/// let words = spvopt::assemble("%7 = OpTypeVoid", &options)?;
/// assert_eq!(words, [0x0723_0203, 0x0001_0300, 0, 8, 0, 0x0002_0013, 7]);
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// [`InvalidText`](crate::ErrorKind::InvalidText), with the line and column.
pub fn assemble(text: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Vec<u32>, Error> {
    text::assemble(text, &options.0).map_err(Error::from_text)
}

/// Disassembles a module, which need not be valid. Unknown opcodes and enumerants are written as raw words.
///
/// ```
/// let words: [u32; 7] = [0x0723_0203, 0x0001_0300, 0, 8, 0, 0x0002_0013, 7];
/// let options = spvopt::DisassembleOptions::new().header(false).indent(false);
/// assert_eq!(spvopt::disassemble(&words, &options)?, "%void = OpTypeVoid\n");
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// [`InvalidBinary`](crate::ErrorKind::InvalidBinary) if it cannot be split into instructions and operands.
pub fn disassemble(module: &[impl WordOrByte], options: &DisassembleOptions) -> Result<String, Error> {
    text::disassemble(&words_of(module)?, &options.0).map_err(Error::from_binary)
}

/// How to [`assemble`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AssembleOptions(text::AssembleOptions);

impl AssembleOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the module the newest version that `env` accepts. Without this, the version is that of a leading
    /// comment such as `; Version: 1.3`, or else the latest.
    pub fn target_env(mut self, env: TargetEnv) -> Self {
        self.0.target_env = Some(env.0);
        self
    }

    /// Whether an id such as `%12` keeps its number, with named ids filling the gaps. Off by default.
    pub fn preserve_numeric_ids(mut self, on: bool) -> Self {
        self.0.preserve_numeric_ids = on;
        self
    }
}

/// How to [`disassemble`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DisassembleOptions(text::DisassembleOptions);

macro_rules! switches {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        $($(#[$doc])*
        pub fn $name(mut self, on: bool) -> Self {
            self.0.$name = on;
            self
        })*
    };
}

impl DisassembleOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    switches! {
        /// Whether ids are named after their debug names, types and values. On by default.
        friendly_names,
        /// Whether the header is shown, as comments. On by default.
        header,
        /// Whether opcodes are lined up. On by default.
        indent,
        /// Whether blocks are indented by their depth in structured control flow. Off by default.
        nested_indent,
        /// Whether blocks are shown in the order of structured control flow. Off by default.
        reorder_blocks,
        /// Whether each instruction's offset in bytes is shown. Off by default.
        offsets,
        /// Whether comments head the sections and list each id's decorations. Off by default.
        comments,
        /// Whether the text has a terminal's colour codes. Off by default.
        color,
    }
}
