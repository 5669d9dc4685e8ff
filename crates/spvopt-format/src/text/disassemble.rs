//! Words to assembly text: the layout of lines, blocks and comments.

use super::error::{MAX_EXCERPT, shortened};
use super::generators::generator_name;
use super::names::Names;
use super::nesting::structured_order;
use super::operands::{Printer, Role};
use crate::binary::{DecodeError, Definitions, HEADER_WORDS, Header, Instruction, decode};
use crate::{Class, Op};
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// The column of opcodes in indented text.
const OPCODE_COLUMN: usize = 15;
/// The least column of comments that follow an instruction.
const COMMENT_COLUMN: usize = 50;
/// A line longer than this does not push the comments of its neighbours along.
const MAX_SHARED_COMMENT_COLUMN: usize = 256;

#[derive(Clone, Copy, Debug)]
pub struct DisassembleOptions {
    /// Names ids after their debug names, types and values.
    pub friendly_names: bool,
    /// Shows the header as comments.
    pub header: bool,
    /// Lines the opcodes up.
    pub indent: bool,
    /// Indents blocks by their depth in structured control flow.
    pub nested_indent: bool,
    /// Shows blocks in the order of structured control flow.
    pub reorder_blocks: bool,
    /// Shows each instruction's offset in bytes.
    pub offsets: bool,
    /// Adds section headings, and each id's decorations at its definition.
    pub comments: bool,
    /// Uses a terminal's colours.
    pub color: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        Self {
            friendly_names: true,
            header: true,
            indent: true,
            nested_indent: false,
            reorder_blocks: false,
            offsets: false,
            comments: false,
            color: false,
        }
    }
}

/// Disassembles a module, which need not be valid. What the grammar lacks is written as raw words.
pub fn disassemble(words: &[u32], options: &DisassembleOptions) -> Result<String, DecodeError> {
    let (header, instructions) = decode(words)?;
    let instructions = instructions.collect::<Result<Vec<_>, _>>()?;
    let names = if options.friendly_names { Names::new(words) } else { Names::default() };
    let mut listing = Listing {
        options,
        names: &names,
        definitions: Definitions::default(),
        offsets: if options.offsets { byte_offsets(&instructions) } else { Vec::new() },
        decorations: FxHashMap::default(),
        headings: Vec::new(),
        comment_column: 0,
        out: String::with_capacity(words.len() * 12),
    };
    if options.header {
        listing.header(header);
    }
    let mut rest = instructions.as_slice();
    while let Some((first, others)) = rest.split_first() {
        if first.op == Op::Label && (options.nested_indent || options.reorder_blocks) {
            let body;
            (body, rest) = rest.split_at(rest.iter().take_while(|next| next.op != Op::FunctionEnd).count());
            listing.function_body(body)?;
        } else {
            listing.line(first, 0)?;
            rest = others;
        }
    }
    Ok(listing.out)
}

/// The instruction at a position, from 1, as an error shows it: on one short line, though it may hold thousands of
/// operands or a whole source file.
pub fn excerpt(words: &[u32], line: usize, names: &Names) -> Option<String> {
    let mut definitions = Definitions::default();
    let mut instructions = decode(words).ok()?.1.flatten();
    let instruction = instructions.find(|instruction| {
        definitions.record(instruction);
        instruction.line == line
    })?;
    let text = plain_line(&instruction, names, &definitions).ok()?;
    Some(shortened(&text.replace(char::is_control, " "), MAX_EXCERPT))
}

/// The text of each of a module's instructions, with no layout.
pub fn disassemble_each(instructions: &[Instruction<'_>], names: &Names) -> Result<Vec<String>, DecodeError> {
    let mut definitions = Definitions::default();
    let lines = instructions.iter().map(|instruction| {
        definitions.record(instruction);
        plain_line(instruction, names, &definitions)
    });
    lines.collect()
}

fn plain_line(instruction: &Instruction<'_>, names: &Names, definitions: &Definitions) -> Result<String, DecodeError> {
    let mut text = instruction.result.map(|id| format!("%{} = ", names.of(id))).unwrap_or_default();
    Printer { names, definitions, color: false }.operation(&mut text, instruction)?;
    Ok(text)
}

fn byte_offsets(instructions: &[Instruction<'_>]) -> Vec<usize> {
    let offsets = instructions.iter().scan(HEADER_WORDS, |next, instruction| {
        let ids = instruction.result_type.iter().chain(&instruction.result).count();
        Some(4 * std::mem::replace(next, *next + 1 + ids + instruction.operands.len()))
    });
    offsets.collect()
}

struct Listing<'a> {
    options: &'a DisassembleOptions,
    names: &'a Names,
    definitions: Definitions,
    /// Of each instruction, if they are shown.
    offsets: Vec<usize>,
    /// The comment for each decorated id.
    decorations: FxHashMap<u32, String>,
    /// The section headings written so far.
    headings: Vec<&'static str>,
    /// Where the previous line's comment began, or 0.
    comment_column: usize,
    out: String,
}

impl Listing<'_> {
    fn header(&mut self, Header { version, generator, bound, schema }: Header) {
        let (tool, tool_version) = (generator >> 16, generator & 0xFFFF);
        let tool = generator_name(tool).map_or_else(|| format!("Unknown({tool})"), String::from);
        _ = writeln!(
            self.out,
            "; SPIR-V\n; Version: {version}\n; Generator: {tool}; {tool_version}\n; Bound: {bound}\n; Schema: {schema}"
        );
    }

    fn function_body(&mut self, body: &[Instruction<'_>]) -> Result<(), DecodeError> {
        // A switch can be read only once its selector is known.
        body.iter().for_each(|instruction| self.definitions.record(instruction));
        let mut blocks = structured_order(body, &self.definitions);
        if !self.options.reorder_blocks {
            blocks.sort_unstable_by_key(|block| block.range.start);
        }
        let step = if self.options.nested_indent { 2 } else { 0 };
        for block in blocks {
            if self.options.nested_indent {
                self.out.push('\n');
            }
            for instruction in &body[block.range] {
                self.line(instruction, step * (block.depth + usize::from(instruction.op != Op::Label)))?;
            }
        }
        Ok(())
    }

    fn line(&mut self, instruction: &Instruction<'_>, nesting: usize) -> Result<(), DecodeError> {
        self.definitions.record(instruction);
        if self.options.comments {
            self.heading(instruction);
            self.note_decoration(instruction)?;
        }
        let margin = self.margin();
        let printer = Printer { names: self.names, definitions: &self.definitions, color: self.options.color };
        let (start, out) = (self.out.len(), &mut self.out);
        match instruction.result.map(|id| self.names.of(id)) {
            Some(name) => {
                pad(out, margin.saturating_sub(name.width() + "% = ".len()));
                _ = printer.paint(out, Role::Result, |out| write!(out, "%{name}"));
                out.push_str(" = ");
            }
            None => pad(out, margin),
        }
        pad(out, nesting);
        printer.operation(out, instruction)?;

        let comment = self.comment(instruction);
        if comment.is_empty() {
            self.comment_column = 0;
        } else {
            let width = visible_width(&self.out[start..]);
            let column = (width + 2).max(self.comment_column).max(COMMENT_COLUMN).next_multiple_of(4);
            self.comment_column = column.min(MAX_SHARED_COMMENT_COLUMN);
            pad(&mut self.out, column - width);
            _ = printer.paint(&mut self.out, Role::Comment, |out| write!(out, "; {comment}"));
        }
        self.out.push('\n');
        Ok(())
    }

    fn margin(&self) -> usize {
        if self.options.indent { OPCODE_COLUMN } else { 0 }
    }

    fn heading(&mut self, instruction: &Instruction<'_>) {
        let margin = self.margin();
        let heading = match (instruction.op, instruction.result) {
            (Op::Function, Some(id)) => {
                let gap = if self.options.nested_indent { "\n\n" } else { "\n" };
                _ = writeln!(self.out, "{gap}{:margin$}; Function {}", "", self.names.of(id));
                return;
            }
            (Op::Line | Op::NoLine, _) => return,
            (op, _) if op.class() == Class::Debug => "Debug Information",
            (op, _) if op.class() == Class::Annotation => "Annotations",
            (op, _) if op.is_type() => "Types, variables and constants",
            _ => return,
        };
        if !self.headings.contains(&heading) {
            self.headings.push(heading);
            _ = writeln!(self.out, "\n{:margin$}; {heading}", "");
        }
    }

    fn note_decoration(&mut self, instruction: &Instruction<'_>) -> Result<(), DecodeError> {
        if let (Op::Decorate, &[target, ..]) = (instruction.op, instruction.operands) {
            let comment = self.decorations.entry(target).or_default();
            if !comment.is_empty() {
                comment.push(',');
            }
            let printer = Printer { names: self.names, definitions: &self.definitions, color: false };
            printer.operands(comment, instruction, 1)?;
        }
        Ok(())
    }

    fn comment(&self, instruction: &Instruction<'_>) -> String {
        let offset = self.offsets.get(instruction.line - 1).map(|offset| format!("{offset:#010x}"));
        let detail = match (instruction.op, instruction.operands) {
            _ if !self.options.comments => None,
            (Op::Name, &[target, ..]) => Some(format!("id %{target}")),
            _ => {
                let decorations = instruction.result.and_then(|id| self.decorations.get(&id));
                // A line break in a string would end the comment.
                decorations.map(|text| text.trim_start().replace(['\n', '\r'], " "))
            }
        };
        offset.into_iter().chain(detail).collect::<Vec<_>>().join(", ")
    }
}

fn pad(out: &mut String, width: usize) {
    out.extend(std::iter::repeat_n(' ', width));
}

/// The number of characters in a line, without its colour codes.
fn visible_width(line: &str) -> usize {
    let mut parts = line.split('\x1b');
    let plain = parts.next().into_iter().chain(parts.map(|part| part.split_once('m').unwrap_or_default().1));
    plain.map(|part| part.chars().count()).sum()
}
