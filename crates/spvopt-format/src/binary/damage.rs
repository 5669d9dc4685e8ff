//! Telling what happened to a file whose words do not divide into instructions.

use super::{HEADER_WORDS, MAGIC, first_word, has_magic};
use crate::Op;

/// The words of an `OpFunction`.
const FUNCTION_WORDS: usize = 5;

/// How a file differs from the module that it was. Sizes are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("the module is cut short: {0} bytes are not a whole number of words")]
    CutShort(usize),
    #[error("the file has extra bytes: the module ends after {module} of its {file}")]
    Appended { module: usize, file: usize },
    #[error("the file has extra bytes: {0} come before the module's magic number")]
    Prepended(usize),
    #[error("the module is damaged: bytes were added or lost inside it, as when a binary file is copied as text")]
    Inside,
    #[error("the module is damaged: {0} bytes are not a whole number of words, so some were added or lost")]
    PartialWord(usize),
}

impl Damage {
    /// For a file that does not begin with the magic number.
    pub(super) fn of_start(bytes: &[u8]) -> Option<Self> {
        bytes.windows(4).position(has_magic).map(Self::Prepended)
    }

    /// For a file whose whole words are these. Damage that one instruction can be blamed for is left to the decoder.
    pub(super) fn of_file(bytes: &[u8], words: &[u32]) -> Option<Self> {
        let spelled = if bytes.starts_with(&MAGIC.to_le_bytes()) { u32::to_le_bytes } else { u32::to_be_bytes };
        let ends_whole = bytes.ends_with(&spelled(first_word(Op::FunctionEnd, 1)));
        let rest = &bytes[4 * words.len()..];
        let walk = Walk::over(words);
        if rest.is_empty() {
            return walk.damage(words, bytes.len(), ends_whole);
        }
        let begins_function = spelled(first_word(Op::Function, FUNCTION_WORDS)).starts_with(rest);
        Some(walk.damage(words, bytes.len(), ends_whole).unwrap_or(match walk.part {
            _ if ends_whole => Self::Inside,
            _ if walk.end != words.len() => Self::CutShort(bytes.len()),
            Part::Declarations => Self::PartialWord(bytes.len()),
            Part::AfterFunction if !begins_function => Self::Appended { module: 4 * walk.end, file: bytes.len() },
            Part::AfterFunction | Part::Function => Self::CutShort(bytes.len()),
        }))
    }

    /// For a module that came as words.
    pub fn of_words(words: &[u32]) -> Option<Self> {
        let ends_whole = words.last() == Some(&first_word(Op::FunctionEnd, 1));
        Walk::over(words).damage(words, 4 * words.len(), ends_whole).filter(|_| words.first() == Some(&MAGIC))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Declarations,
    Function,
    AfterFunction,
}

/// How far a module's word counts lead.
struct Walk {
    /// Where the last whole instruction ends.
    end: usize,
    part: Part,
    /// The first word after a function that begins no known instruction.
    foreign: Option<usize>,
}

impl Walk {
    fn over(words: &[u32]) -> Self {
        let mut walk = Self { end: HEADER_WORDS, part: Part::Declarations, foreign: None };
        while let Some(&first) = words.get(walk.end).filter(|&&first| first != MAGIC) {
            let (op, length) = (Op(first as u16), (first >> 16) as usize);
            if walk.part == Part::AfterFunction && op.info().is_none() {
                walk.foreign.get_or_insert(walk.end);
            }
            if length == 0 || length > words.len() - walk.end {
                break;
            }
            walk.end += length;
            walk.part = match op {
                Op::Function => Part::Function,
                Op::FunctionEnd => Part::AfterFunction,
                _ => walk.part,
            };
        }
        walk
    }

    /// The damage that stopped the walk, unless it is a cut or one wrong word count.
    fn damage(&self, words: &[u32], file: usize, ends_whole: bool) -> Option<Damage> {
        let appended = Damage::Appended { module: 4 * self.foreign.unwrap_or(self.end), file };
        let &next = words.get(self.end)?;
        let (op, length) = (Op(next as u16), next >> 16);
        match self.part {
            _ if next == MAGIC => Some(appended),
            _ if ends_whole => (length > 0).then_some(Damage::Inside),
            Part::AfterFunction if self.foreign.is_some() || !may_follow_function(op) => Some(appended),
            Part::Declarations if length == 0 || op.info().is_none() => Some(appended),
            _ => None,
        }
    }
}

fn may_follow_function(op: Op) -> bool {
    matches!(op, Op::Function | Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
}
