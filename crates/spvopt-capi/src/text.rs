//! The assembler and the disassembler.

use crate::boundary::{self, required};
use crate::context::{Context, with_context};
use crate::diagnostic::{DiagnosticOut, Failure, Position, Status};
use crate::owned::{Binary, Out, Text};
use crate::parse::require_known_opcodes;
use spvopt::{AssembleOptions, DisassembleOptions};
use std::ffi::{c_char, c_int, c_void};
use std::io::{self, Write};

// `spv_text_to_binary_options_t`
const PRESERVE_NUMERIC_IDS: u32 = 1 << 1;

// `spv_binary_to_text_options_t`
const PRINT: u32 = 1 << 1;
const COLOR: u32 = 1 << 2;
const INDENT: u32 = 1 << 3;
const SHOW_BYTE_OFFSET: u32 = 1 << 4;
const NO_HEADER: u32 = 1 << 5;
const FRIENDLY_NAMES: u32 = 1 << 6;
const COMMENT: u32 = 1 << 7;
const NESTED_INDENT: u32 = 1 << 8;
const REORDER_BLOCKS: u32 = 1 << 9;
const HANDLE_UNKNOWN_OPCODES: u32 = 1 << 10;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvTextToBinary(
    context: Option<&Context>,
    text: *const c_char,
    length: usize,
    binary: Out<'_, Binary>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    // SAFETY: the crate's contract.
    unsafe { spvTextToBinaryWithOptions(context, text, length, 0, binary, diagnostic) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvTextToBinaryWithOptions(
    context: Option<&Context>,
    text: *const c_char,
    length: usize,
    options: u32,
    binary: Out<'_, Binary>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    // SAFETY: the crate's contract.
    let text = unsafe { boundary::slice(text.cast::<u8>(), length) }.unwrap_or_default();
    // Callers often count the terminating null.
    let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
    with_context(context, diagnostic, |context| {
        let binary = required(binary, "place for the binary")?;
        if text.is_empty() {
            return Err(Failure::new(Status::INVALID_TEXT, "the text is null or empty"));
        }
        let options = AssembleOptions::new()
            .target_env(context.env.target())
            .preserve_numeric_ids(options & PRESERVE_NUMERIC_IDS != 0);
        let words = spvopt::assemble(text, &options).map_err(|error| Failure {
            position: position_in(text, error.line().unwrap_or(1) - 1, error.column().unwrap_or(1) - 1),
            ..Failure::new(Status::INVALID_TEXT, error.message())
        })?;
        binary.write(Some(Binary::new(&words)));
        Ok(Status::SUCCESS)
    })
}

/// The place that is `characters` into a line, in bytes.
fn position_in(text: &[u8], line: usize, characters: usize) -> Position {
    let ends_line = |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
    let start = (0..text.len()).filter(ends_line).take(line).last().map_or(0, |end| end + 1);
    let widths = text[start..].utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().map(char::len_utf8).chain(Some(chunk.invalid().len()).filter(|&width| width > 0))
    });
    let column = widths.take(characters).sum();
    Position { line, column, index: start + column }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvBinaryToText(
    context: Option<&Context>,
    words: *const u32,
    count: usize,
    options: u32,
    text: Out<'_, Text>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    let has = |option| options & option != 0;
    with_context(context, diagnostic, |_| {
        let out = if has(PRINT) { None } else { Some(required(text, "place for the text")?) };
        // SAFETY: the crate's contract.
        let words = unsafe { boundary::module(words, count) }?;
        if !has(HANDLE_UNKNOWN_OPCODES) {
            require_known_opcodes(&words)?;
        }
        let style = DisassembleOptions::new()
            .color(has(COLOR))
            .indent(has(INDENT))
            .offsets(has(SHOW_BYTE_OFFSET))
            .header(!has(NO_HEADER))
            .friendly_names(has(FRIENDLY_NAMES))
            .comments(has(COMMENT))
            .nested_indent(has(NESTED_INDENT))
            .reorder_blocks(has(REORDER_BLOCKS));
        let listing = spvopt::disassemble(&words, &style)?;
        match out {
            Some(out) => _ = out.write(Some(Text::new(listing))),
            None => {
                print(&listing).map_err(|error| Failure::new(Status::INTERNAL, format!("cannot print: {error}")))?
            }
        }
        Ok(Status::SUCCESS)
    })
}

/// Writes to standard output, after whatever C has buffered for it.
fn print(text: &str) -> io::Result<()> {
    unsafe extern "C" {
        fn fflush(stream: *mut c_void) -> c_int;
    }
    // SAFETY: null stands for every stream.
    unsafe { fflush(std::ptr::null_mut()) };
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush())
}
