//! Numbering the ids of an assembly text.

use super::error::Fault;
use super::lexer::{Lexer, Token};
use super::number::parse_word;
use rustc_hash::{FxHashMap, FxHashSet};

/// Names are numbered in order of first use, around the numbers that are preserved.
#[derive(Debug, Default)]
pub(super) struct Ids<'a> {
    named: FxHashMap<&'a str, u32>,
    preserved: FxHashSet<u32>,
    last_given: u32,
    highest: u32,
}

impl<'a> Ids<'a> {
    /// Reserves the number of every id in the text that is spelled as one.
    pub fn preserve_numbers(&mut self, mut lexer: Lexer<'a>) {
        while let Ok(Some(token)) = lexer.take() {
            self.preserved.extend(token.word().strip_prefix('%').and_then(parse_word));
        }
    }

    pub fn number(&mut self, token: Token<'a>) -> Result<u32, Fault> {
        let name = token.word().strip_prefix('%').ok_or_else(|| token.unexpected("an id such as %name"))?;
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            return Err(token.unexpected("an id made of letters, digits and underscores"));
        }
        let id = parse_word(name).filter(|number| self.preserved.contains(number)).unwrap_or_else(|| {
            *self.named.entry(name).or_insert_with(|| {
                self.last_given += 1;
                while self.preserved.contains(&self.last_given) {
                    self.last_given += 1;
                }
                self.last_given
            })
        });
        self.highest = self.highest.max(id);
        Ok(id)
    }

    pub fn bound(&self) -> u32 {
        self.highest.saturating_add(1)
    }
}
