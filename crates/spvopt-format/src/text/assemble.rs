//! Assembly text to words.
//!
//! The grammar says how to read each operand until a raw word (`!N`) appears. From there to the end of the
//! instruction only a token's own spelling counts, which lets a text hold what the grammar does not allow.

use super::error::{AssembleError, Fault, quoted};
use super::ids::Ids;
use super::lexer::{Lexer, Token, UNKNOWN_OPCODE};
use super::number::{FLOAT, NumberFormat, parse_untyped, parse_word};
use super::source::{is_line_break, utf8};
use crate::binary::{
    Context, Definitions, HEADER_WORDS, Header, Instruction, MAX_INSTRUCTION_WORDS, NumberType, encode_string,
    first_word,
};
use crate::grammar::{Category, Signature};
use crate::{Op, OperandKind, TargetEnv, Version};

const WORD: NumberType = NumberType::Integer { width: 32, signed: false };
/// The generator number that the specification leaves to tools without one of their own.
const GENERATOR: u32 = 0;

#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// Gives the module's version. Without it, that is the [`stated_version`], or else the latest.
    pub target_env: Option<TargetEnv>,
    /// Ids spelled as numbers keep them, and names fill the gaps.
    pub preserve_numeric_ids: bool,
}

/// Assembles a text, given as a string or as the bytes of its file.
pub fn assemble(text: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Vec<u32>, AssembleError> {
    let text = utf8(text.as_ref());
    Assembler::new(&text).module(&text, options).map_err(|fault| fault.locate(&text))
}

/// The version in a leading comment such as `; Version: 1.3`.
pub fn stated_version(text: &[u8]) -> Option<Version> {
    let minor = header_comment(text, "Version:")?.strip_prefix("1.")?.parse().ok()?;
    Some(Version::v1(minor)).filter(|&version| version <= Version::LATEST)
}

fn header_comment<'a>(text: &'a [u8], label: &str) -> Option<&'a str> {
    text[..Lexer::new(text).offset()].split(is_line_break).find_map(|line| {
        str::from_utf8(line).ok()?.trim().strip_prefix(';')?.trim().strip_prefix(label)?.split_whitespace().next()
    })
}

struct Assembler<'a> {
    lexer: Lexer<'a>,
    ids: Ids<'a>,
    definitions: Definitions,
    words: Vec<u32>,
    /// Whether there are raw words, any of which could be an id.
    has_raw_words: bool,
}

/// The instruction being assembled.
struct Pending {
    op: Op,
    /// The index of its first word.
    start: usize,
    signature: Signature,
    /// Whether a raw word has taken it out of the grammar's hands.
    raw: bool,
}

impl<'a> Assembler<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self {
            lexer: Lexer::new(text),
            ids: Ids::default(),
            definitions: Definitions::default(),
            words: vec![0; HEADER_WORDS],
            has_raw_words: false,
        }
    }

    fn module(mut self, text: &[u8], options: &AssembleOptions) -> Result<Vec<u32>, Fault> {
        if text.trim_ascii().is_empty() {
            return Err(Fault::new(0, "the input is empty"));
        }
        if options.preserve_numeric_ids {
            self.ids.preserve_numbers(self.lexer.clone());
        }
        while let Some(token) = self.lexer.take()? {
            self.statement(token)?;
        }
        let version = options.target_env.map(|env| env.version).or_else(|| stated_version(text));
        let mut bound = self.ids.bound();
        if options.preserve_numeric_ids && self.has_raw_words {
            bound = bound.max(header_comment(text, "Bound:").and_then(parse_word).unwrap_or(0));
        }
        let header = Header { version: version.unwrap_or(Version::LATEST), generator: GENERATOR, bound, schema: 0 };
        self.words[..HEADER_WORDS].copy_from_slice(&header.to_words());
        Ok(self.words)
    }

    fn statement(&mut self, first: Token<'a>) -> Result<(), Fault> {
        if self.lexer.at_equals() {
            self.lexer.take()?;
            let opcode = self.lexer.take()?.ok_or_else(|| first.fault("the text ends before this result's opcode"))?;
            self.instruction(Some(first), opcode)
        } else if first.bytes.starts_with(b"!") {
            self.untyped_operand(first)?;
            self.untyped_operands()
        } else if let Some(arguments) = first.word().strip_prefix(UNKNOWN_OPCODE) {
            self.unknown_instruction(first, arguments)
        } else {
            self.instruction(None, first)
        }
    }

    fn instruction(&mut self, result: Option<Token<'a>>, opcode: Token<'a>) -> Result<(), Fault> {
        let Some(info) = Op::named(opcode.word()).and_then(Op::info) else {
            return Err(match result {
                _ if opcode.is_opcode() => opcode.fault(format!("unknown opcode {}", quoted(opcode.bytes))),
                Some(_) => opcode.unexpected("an opcode"),
                None => opcode.unexpected("an opcode or '%result =' to begin an instruction"),
            });
        };
        let op = Op(info.number);
        match (result, info.has_result) {
            (Some(result), false) => return Err(result.fault(format!("{op} has no result"))),
            (None, true) => return Err(opcode.fault(format!("{op} has a result: write '%name = {op}'"))),
            _ => {}
        }
        let missing = |kind: OperandKind| opcode.fault(format!("{op} ends before its {} operand", kind.name()));

        let start = self.words.len();
        let mut pending = Pending { op, start, signature: Signature::of(op), raw: false };
        self.words.push(0);
        if info.has_type {
            let token = self.lexer.take_operand()?.ok_or_else(|| missing(OperandKind::IdResultType))?;
            self.operand(&mut pending, OperandKind::IdResultType, token)?;
        }
        let result_type = self.words.get(start + 1).copied();
        let result = result.map(|token| self.ids.number(token)).transpose()?;
        self.words.extend(result);

        let first_operand = self.words.len();
        while !pending.raw {
            let required = pending.signature.missing();
            let Some(kind) = pending.signature.take() else { break };
            match (self.lexer.take_operand()?, required) {
                (Some(token), _) => self.operand(&mut pending, kind, token)?,
                (None, Some(kind)) => return Err(missing(kind)),
                (None, None) => break,
            }
        }
        if pending.raw {
            self.untyped_operands()?;
        }

        let length = self.words.len() - start;
        if length > MAX_INSTRUCTION_WORDS {
            return Err(opcode.fault(format!("{op} has {length} words, but the limit is {MAX_INSTRUCTION_WORDS}")));
        }
        self.words[start] = first_word(op, length);
        let operands = &self.words[first_operand..];
        self.definitions.record(&Instruction { op, result_type, result, operands, line: 0 });
        Ok(())
    }

    fn operand(&mut self, pending: &mut Pending, kind: OperandKind, token: Token<'a>) -> Result<(), Fault> {
        pending.raw = token.bytes.starts_with(b"!") || kind == OperandKind::Unknown;
        let word = match kind {
            _ if pending.raw => return self.untyped_operand(token),
            _ if kind.is_id() => self.ids.number(token)?,
            OperandKind::LiteralString => return self.string(token),
            OperandKind::LiteralFloat => return self.number(token, FLOAT),
            OperandKind::LiteralContextDependentNumber => {
                // Both a constant's type and a switch's selector follow the first word.
                let ty = self.words.get(pending.start + 1).and_then(|&id| self.definitions.number_type(id));
                let subject = if pending.op == Op::Switch { "selector" } else { "type" };
                let untyped =
                    || format!("the {subject} of this {} is not a scalar number defined before it", pending.op);
                return self.number(token, ty.ok_or_else(|| token.fault(untyped()))?);
            }
            OperandKind::LiteralExtInstInteger => self.extended_instruction(pending, token)?,
            OperandKind::LiteralSpecConstantOpInteger => {
                let op = Op::named(&format!("Op{}", token.word()));
                op.ok_or_else(|| token.unexpected("an opcode without its 'Op', such as IAdd"))?.0.into()
            }
            _ => match kind.category() {
                Category::ValueEnum => enumerant(kind, token, token.word())?,
                Category::BitEnum => {
                    token.word().split('|').try_fold(0, |mask, name| Ok(mask | enumerant(kind, token, name)?))?
                }
                _ => return self.number(token, WORD),
            },
        };
        pending.signature.follow(kind, word);
        self.words.push(word);
        Ok(())
    }

    fn extended_instruction(&self, pending: &mut Pending, token: Token<'a>) -> Result<u32, Fault> {
        let set = self.words.last().and_then(|&id| self.definitions.ext_set(id));
        let set = set.ok_or_else(|| token.fault("the set of this instruction is not an earlier OpExtInstImport"))?;
        let named = set.instruction_named(token.word()).map(|info| info.number.into());
        let number = named.or_else(|| parse_word(token.word()));
        let number = number.ok_or_else(|| token.unexpected("the name or number of an instruction of this set"))?;
        pending.signature.follow_extended(set, number);
        Ok(number)
    }

    fn number(&mut self, token: Token<'a>, ty: NumberType) -> Result<(), Fault> {
        let format = NumberFormat::of(ty);
        let format = format.ok_or_else(|| token.fault("this type has no literals: write the raw words, as in !0"))?;
        let words = format.parse(token.word());
        self.words.extend(
            words.ok_or_else(|| {
                token.fault(format!("{} is not a valid {}", quoted(token.bytes), format.description()))
            })?,
        );
        Ok(())
    }

    fn string(&mut self, token: Token<'a>) -> Result<(), Fault> {
        let string = token.string().ok_or_else(|| token.unexpected("a string in double quotes"))?;
        if string.contains(&0) {
            return Err(token.fault("a string cannot hold a null character"));
        }
        self.words.extend(encode_string(self.lexer.unescape(string)));
        Ok(())
    }

    /// `OpUnknown(opcode, word count)`, then the other words.
    fn unknown_instruction(&mut self, token: Token<'a>, arguments: &str) -> Result<(), Fault> {
        let half_word = |text: &str| u16::try_from(parse_word(text.trim())?).ok();
        let parsed = arguments.trim_start().strip_prefix('(').and_then(|arguments| {
            let (opcode, length) = arguments.strip_suffix(')')?.split_once(',')?;
            Some((Op(half_word(opcode)?), usize::from(half_word(length)?)))
        });
        let (op, length) = parsed.ok_or_else(|| token.unexpected("OpUnknown(opcode, word count)"))?;
        let start = self.words.len();
        self.words.push(first_word(op, length));
        while self.words.len() < start + length
            && let Some(operand) = self.lexer.take_operand()?
        {
            self.untyped_operand(operand)?;
        }
        match self.words.len() - start {
            found if found == length => Ok(()),
            found => Err(token.fault(format!("the word count is {length}, but this instruction has {found}"))),
        }
    }

    fn untyped_operands(&mut self) -> Result<(), Fault> {
        while let Some(token) = self.lexer.take_operand()? {
            self.untyped_operand(token)?;
        }
        Ok(())
    }

    fn untyped_operand(&mut self, token: Token<'a>) -> Result<(), Fault> {
        self.has_raw_words = true;
        let word = match token.bytes {
            [b'"', ..] => return self.string(token),
            [b'%', ..] => Some(self.ids.number(token)?),
            [b'!', ..] => token.word().get(1..).and_then(parse_word),
            _ => parse_untyped(token.word()),
        };
        self.words.push(word.ok_or_else(|| token.unexpected("a 32-bit number, a string or an id among raw words"))?);
        Ok(())
    }
}

fn enumerant(kind: OperandKind, token: Token<'_>, name: &str) -> Result<u32, Fault> {
    let found = kind.enumerant_named(name).map(|enumerant| enumerant.value);
    found.ok_or_else(|| token.fault(format!("unknown {} {}", kind.name(), quoted(name.as_bytes()))))
}
