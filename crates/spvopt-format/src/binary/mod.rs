//! The binary form: a header, then instructions that each begin with their length and opcode.

mod damage;
mod operands;
mod string;

use crate::{Op, OperandKind, Version};
pub use damage::Damage;
pub use operands::{Context, Definitions, NumberType, Operand};
pub use string::{decode_string, encode_string, is_one_string, string_bytes, string_length};

pub const MAGIC: u32 = 0x0723_0203;
pub const HEADER_WORDS: usize = 5;
/// The most words that one instruction can have, its first included.
pub const MAX_INSTRUCTION_WORDS: usize = 0xFFFF;

/// Why some words are not a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error(transparent)]
    Damaged(#[from] Damage),
    #[error("the module is cut short: its header needs 5 words, but there are only {0}")]
    PartialHeader(usize),
    #[error("this is not SPIR-V: it begins with {0:#010x}, not the magic number 0x07230203")]
    Magic(u32),
    #[error("the header's version word {0:#010x} is not a SPIR-V version from 1.0 to 1.6")]
    Version(u32),
    #[error("{op} {problem}")]
    Instruction {
        /// The instruction's position in the module, from 1.
        line: usize,
        op: Op,
        problem: Problem,
    },
}

impl DecodeError {
    /// The position of the instruction at fault, from 1.
    pub fn line(&self) -> Option<usize> {
        match self {
            Self::Instruction { line, .. } => Some(*line),
            _ => None,
        }
    }
}

/// What is wrong with the words of one instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("has a word count of zero")]
    Empty,
    #[error("has {stated} words, but the module is cut short after {left}")]
    CutShort { stated: usize, left: usize },
    #[error("ends before its {} operand", .0.name())]
    MissingOperand(OperandKind),
    #[error("has more operands than it takes")]
    ExtraOperands,
    #[error("has a string with no terminating null")]
    UnterminatedString,
    #[error("names %{0} as its instruction set, which is not an OpExtInstImport")]
    NotAnImport(u32),
    #[error("has the selector %{0}, which is not a scalar integer defined before it")]
    Selector(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: Version,
    pub generator: u32,
    /// Every id is below this.
    pub bound: u32,
    pub schema: u32,
}

impl Header {
    pub fn to_words(self) -> [u32; HEADER_WORDS] {
        [MAGIC, self.version.to_word(), self.generator, self.bound, self.schema]
    }
}

/// Whether a file begins with the magic number, in either byte order.
pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// Reads a file of either byte order as native words.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, DecodeError> {
    let whole = bytes.as_chunks::<4>().0;
    let words: Vec<u32> = match whole.first().map(|&first| u32::from_le_bytes(first)) {
        Some(MAGIC) => whole.iter().map(|&word| u32::from_le_bytes(word)).collect(),
        Some(first) if first.swap_bytes() != MAGIC => {
            return Err(Damage::of_start(bytes).map_or(DecodeError::Magic(first), Into::into));
        }
        _ => whole.iter().map(|&word| u32::from_be_bytes(word)).collect(),
    };
    Damage::of_file(bytes, &words).map_or(Ok(words), |damage| Err(damage.into()))
}

/// Writes words in little-endian order.
pub fn bytes_from_words(words: &[u32]) -> Vec<u8> {
    words.iter().map(|word| word.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// Splits a module into its header and its instructions.
pub fn decode(words: &[u32]) -> Result<(Header, Instructions<'_>), DecodeError> {
    let Some((&[magic, version, generator, bound, schema], rest)) = words.split_first_chunk() else {
        return Err(DecodeError::PartialHeader(words.len()));
    };
    if magic != MAGIC {
        return Err(DecodeError::Magic(magic));
    }
    let known = Version::from_word(version).filter(|version| (Version::v1(0)..=Version::LATEST).contains(version));
    let version = known.ok_or(DecodeError::Version(version))?;
    Ok((Header { version, generator, bound, schema }, Instructions { rest, line: 0 }))
}

/// The first word of an instruction of `length` words.
#[inline]
pub fn first_word(op: Op, length: usize) -> u32 {
    (length as u32) << 16 | u32::from(op.0)
}

/// Appends an instruction of at most [`MAX_INSTRUCTION_WORDS`].
#[inline]
pub fn encode(out: &mut Vec<u32>, op: Op, operands: &[u32]) {
    debug_assert!(operands.len() < MAX_INSTRUCTION_WORDS);
    out.push(first_word(op, operands.len() + 1));
    out.extend_from_slice(operands);
}

/// One instruction, borrowed from the module's words. One with an unknown opcode has neither a type nor a result.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub op: Op,
    pub result_type: Option<u32>,
    pub result: Option<u32>,
    /// The words after the result type and the result.
    pub operands: &'a [u32],
    /// Its position in the module, from 1.
    pub line: usize,
}

impl Instruction<'_> {
    #[cold]
    pub fn error(&self, problem: Problem) -> DecodeError {
        DecodeError::Instruction { line: self.line, op: self.op, problem }
    }
}

/// The instructions of a module. It ends after the first error.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    rest: &'a [u32],
    line: usize,
}

impl<'a> Instructions<'a> {
    /// The next instruction's opcode and all its words after the first, and the instructions that follow it.
    #[inline(always)]
    pub fn split_first(&self) -> Option<(Op, &'a [u32], Self)> {
        let first = *self.rest.first()?;
        let (words, rest) = self.rest.split_at_checked((first >> 16) as usize)?;
        Some((Op(first as u16), words.get(1..)?, Self { rest, line: self.line + 1 }))
    }

    /// How many instructions came before.
    pub fn count_read(&self) -> usize {
        self.line
    }

    /// How much comes before the next `OpFunctionEnd`.
    pub fn measure_function(&self) -> Extent {
        let mut extent = Extent::default();
        while let Some(&first) =
            self.rest.get(extent.words).filter(|&&first| first >> 16 > 0 && first as u16 != Op::FunctionEnd.0)
        {
            extent.instructions += 1;
            extent.blocks += usize::from(first as u16 == Op::Label.0);
            extent.variables += usize::from(first as u16 == Op::Variable.0);
            extent.words += (first >> 16) as usize;
        }
        Extent { instructions: extent.instructions - extent.blocks, ..extent }
    }
}

/// The size of a function's body.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    /// Labels aside.
    pub instructions: usize,
    pub blocks: usize,
    pub variables: usize,
    pub words: usize,
}

impl<'a> Iterator for Instructions<'a> {
    type Item = Result<Instruction<'a>, DecodeError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let words = std::mem::take(&mut self.rest);
        let first = *words.first()?;
        self.line += 1;
        let (op, length, line) = (Op(first as u16), (first >> 16) as usize, self.line);
        let fail = |problem| Some(Err(DecodeError::Instruction { line, op, problem }));
        let Some(mut operands) = words.get(1..length) else {
            return fail(if length == 0 {
                Problem::Empty
            } else {
                Problem::CutShort { stated: length, left: words.len() }
            });
        };
        let (has_type, has_result) = op.info().map_or((false, false), |info| (info.has_type, info.has_result));
        if operands.len() < usize::from(has_type) + usize::from(has_result) {
            return fail(Problem::MissingOperand(OperandKind::IdResult));
        }
        let result_type = if has_type { operands.split_off_first().copied() } else { None };
        let result = if has_result { operands.split_off_first().copied() } else { None };
        self.rest = &words[length..];
        Some(Ok(Instruction { op, result_type, result, operands, line }))
    }
}
