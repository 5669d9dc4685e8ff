//! Errors at a place in a text.

use super::source::{is_line_break, length_until};

/// How many characters of a long line are shown on each side of the fault.
const CONTEXT: usize = 80;
/// The most characters of an instruction that an error shows.
pub(super) const MAX_EXCERPT: usize = 2 * CONTEXT;

/// Why a text is not a module.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct AssembleError {
    pub message: String,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    /// Two lines: the one at fault, and a caret under the column.
    pub excerpt: String,
}

/// An error that knows only its offset in the text.
#[derive(Debug)]
pub(super) struct Fault {
    offset: usize,
    message: String,
}

impl Fault {
    #[cold]
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into() }
    }

    pub fn locate(self, text: &[u8]) -> AssembleError {
        let (before, after) = text.split_at(self.offset);
        let ends_line = |&at: &usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
        let line = (0..before.len()).filter(ends_line).count() + 1;
        let before = String::from_utf8_lossy(before.rsplit(is_line_break).next().unwrap_or_default());
        let after = String::from_utf8_lossy(&after[..length_until(after, is_line_break)]);

        let column = before.chars().count() + 1;
        let indent = (column - 1).min(CONTEXT);
        let shown = before.chars().skip(column - 1 - indent).chain(after.chars().take(CONTEXT));
        let shown: String = shown.map(|c| if c.is_control() { ' ' } else { c }).collect();
        let excerpt = format!("{}\n{:indent$}^", shown.trim_end(), "");
        AssembleError { message: self.message, line, column, excerpt }
    }
}

/// Some of the text, fit to stand in a message.
pub(super) fn quoted(text: &[u8]) -> String {
    let shown = String::from_utf8_lossy(&text[..text.len().min(CONTEXT)]);
    format!("'{}{}'", shown.escape_debug(), if text.len() > CONTEXT { "..." } else { "" }).replace("\\\"", "\"")
}

/// The text, without its middle if it has more than `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    match (text.char_indices().nth(most / 2), text.char_indices().nth_back(most / 2)) {
        (Some((head, _)), Some((tail, _))) if head < tail => format!("{} ... {}", &text[..head], &text[tail..]),
        _ => text.to_owned(),
    }
}
