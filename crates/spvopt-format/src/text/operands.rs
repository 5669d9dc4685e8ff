//! Writing the operands of one instruction.

use super::names::Names;
use super::number::{FLOAT, NumberFormat};
use crate::binary::{Context, DecodeError, Definitions, Instruction, NumberType, Operand, string_bytes};
use crate::grammar::{Category, set_bits};
use crate::{Op, OperandKind};
use std::fmt::Write;

/// The parts of a line that have a colour on a terminal.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Result,
    Id,
    Number,
    String,
    Comment,
}

#[derive(Clone, Copy)]
pub(super) struct Printer<'a> {
    pub names: &'a Names,
    pub definitions: &'a Definitions,
    pub color: bool,
}

impl Printer<'_> {
    pub fn paint<T>(self, out: &mut String, role: Role, write: impl FnOnce(&mut String) -> T) -> T {
        if !self.color {
            return write(out);
        }
        out.push_str(match role {
            Role::Result => "\x1b[34m",
            Role::Id => "\x1b[33m",
            Role::Number => "\x1b[31m",
            Role::String => "\x1b[32m",
            Role::Comment => "\x1b[1;30m",
        });
        let result = write(out);
        out.push_str("\x1b[0m");
        result
    }

    /// Writes all that follows `%result = `.
    pub fn operation(self, out: &mut String, instruction: &Instruction<'_>) -> Result<(), DecodeError> {
        let Some(info) = instruction.op.info() else {
            _ = write!(out, "OpUnknown({}, {})", instruction.op.0, instruction.operands.len() + 1);
            for word in instruction.operands {
                out.push(' ');
                _ = self.paint(out, Role::Number, |out| write!(out, "{word}"));
            }
            return Ok(());
        };
        out.push_str(info.name());
        if let Some(ty) = instruction.result_type {
            out.push(' ');
            self.id(out, ty);
        }
        self.operands(out, instruction, 0)
    }

    /// Writes the operands but for the first `skipped`, each after a space. One that has no spelling is written as raw
    /// words, and so are the literals after it, since the assembler no longer knows their kinds.
    pub fn operands(self, out: &mut String, instruction: &Instruction<'_>, skipped: usize) -> Result<(), DecodeError> {
        let (mut position, mut raw) = (0, false);
        instruction.visit_operands(self.definitions, |operand| {
            position += 1;
            if position <= skipped {
                return;
            }
            let start = out.len();
            out.push(' ');
            match operand.words {
                &[id] if operand.kind.is_id() => self.id(out, id),
                _ if !raw && self.literal(out, instruction, operand).is_some() => {}
                words => {
                    raw = true;
                    out.truncate(start);
                    for word in words {
                        out.push(' ');
                        _ = self.paint(out, Role::Number, |out| write!(out, "!{word}"));
                    }
                }
            }
        })?;
        Ok(())
    }

    fn id(self, out: &mut String, id: u32) {
        _ = self.paint(out, Role::Id, |out| write!(out, "%{}", self.names.of(id)));
    }

    fn literal(self, out: &mut String, instruction: &Instruction<'_>, operand: Operand<'_>) -> Option<()> {
        let Operand { kind, words } = operand;
        let (&word, &leading_id) = (words.first()?, instruction.operands.first()?);
        match kind {
            OperandKind::Unknown => return None,
            OperandKind::LiteralString => self.string(out, words)?,
            OperandKind::LiteralFloat => self.number(out, FLOAT, words)?,
            OperandKind::LiteralContextDependentNumber => {
                let typed = instruction.result_type.unwrap_or(leading_id);
                self.number(out, self.definitions.number_type(typed)?, words)?;
            }
            OperandKind::LiteralExtInstInteger => {
                let set = self.definitions.ext_set(leading_id)?;
                // `spirv-as` knows no names in this set.
                match set.instruction(word).filter(|_| set != crate::ExtSet::DebugBreak) {
                    Some(info) => out.push_str(info.name()),
                    None if set.is_non_semantic() => self.word(out, word),
                    None => return None,
                }
            }
            OperandKind::LiteralSpecConstantOpInteger => {
                out.push_str(Op(word.try_into().ok()?).info()?.name().strip_prefix("Op")?);
            }
            _ => match kind.category() {
                Category::BitEnum if word != 0 => {
                    set_bits(word).try_for_each(|bit| kind.enumerant(bit).map(drop))?;
                    kind.write_value(out, word).ok()?;
                }
                Category::BitEnum | Category::ValueEnum => out.push_str(kind.enumerant(word)?.name()),
                _ => self.word(out, word),
            },
        }
        Some(())
    }

    fn word(self, out: &mut String, word: u32) {
        _ = self.paint(out, Role::Number, |out| write!(out, "{word}"));
    }

    fn number(self, out: &mut String, ty: NumberType, words: &[u32]) -> Option<()> {
        let format = NumberFormat::of(ty)?;
        self.paint(out, Role::Number, |out| format.write(out, words)).then_some(())
    }

    fn string(self, out: &mut String, words: &[u32]) -> Option<()> {
        let text = String::from_utf8(string_bytes(words).collect()).ok()?;
        out.push('"');
        self.paint(out, Role::String, |out| {
            for c in text.chars() {
                if matches!(c, '"' | '\\') {
                    out.push('\\');
                }
                out.push(c);
            }
        });
        out.push('"');
        Some(())
    }
}
