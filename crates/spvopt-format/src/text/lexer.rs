//! Splitting assembly into tokens. Line breaks mean nothing, except that they end comments.

use super::error::{Fault, quoted};
use super::source::{is_line_break, length_until};

pub(super) const UNKNOWN_OPCODE: &str = "OpUnknown";
const ESCAPE: u8 = 0x1B;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    /// Never empty. A string includes its quotes.
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Token<'a> {
    /// The text of anything but a string. Invalid UTF-8 spells nothing that the grammar knows.
    pub fn word(self) -> &'a str {
        str::from_utf8(self.bytes).unwrap_or_default()
    }

    /// What stands between the quotes of a string.
    pub fn string(self) -> Option<&'a [u8]> {
        self.bytes.strip_prefix(b"\"")?.strip_suffix(b"\"")
    }

    pub fn is_opcode(self) -> bool {
        matches!(self.bytes, [b'O', b'p', b'A'..=b'Z', ..])
    }

    pub fn fault(self, message: impl Into<String>) -> Fault {
        Fault::new(self.offset, message)
    }

    #[cold]
    pub fn unexpected(self, expected: &str) -> Fault {
        self.fault(format!("expected {expected}, found {}", quoted(self.bytes)))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Lexer<'a> {
    text: &'a [u8],
    /// Where the next token begins.
    offset: usize,
    /// Whether the file's lines end in CRLF, as those inside its strings then do.
    crlf: bool,
    /// Whether a colour code has appeared outside a string, so that strings have them too.
    colored: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        let crlf = text[length_until(text, is_line_break)..].starts_with(b"\r\n");
        let mut lexer = Self { text, offset: 0, crlf, colored: false };
        lexer.skip_blanks();
        lexer
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    pub fn take(&mut self) -> Result<Option<Token<'a>>, Fault> {
        let (offset, rest) = (self.offset, self.rest());
        let length = match rest {
            [] => return Ok(None),
            [b'=', ..] => 1,
            [b'"', ..] => string_length(rest).ok_or_else(|| Fault::new(offset, "this string has no closing quote"))?,
            _ if rest.starts_with(UNKNOWN_OPCODE.as_bytes()) => {
                let inside = length_until(rest, |byte| *byte == b')' || is_line_break(byte));
                inside + usize::from(rest.get(inside) == Some(&b')'))
            }
            _ => (1..rest.len()).find(|&at| rest[at] == b'=' || blank_length(&rest[at..]) > 0).unwrap_or(rest.len()),
        };
        self.offset += length;
        self.skip_blanks();
        Ok(Some(Token { bytes: &rest[..length], offset }))
    }

    /// The next token, unless it begins an instruction.
    pub fn take_operand(&mut self) -> Result<Option<Token<'a>>, Fault> {
        let start = self.offset;
        let token = self.take()?.filter(|token| !token.is_opcode() && !self.at_equals());
        if token.is_none() {
            self.offset = start;
        }
        Ok(token)
    }

    pub fn at_equals(&self) -> bool {
        self.rest().starts_with(b"=")
    }

    fn rest(&self) -> &'a [u8] {
        &self.text[self.offset..]
    }

    fn skip_blanks(&mut self) {
        while let length @ 1.. = blank_length(self.rest()) {
            self.colored |= self.rest()[0] == ESCAPE;
            self.offset += length;
        }
    }

    /// The bytes that the inside of a string stands for. A backslash makes the next byte literal.
    pub fn unescape(&self, mut string: &[u8]) -> Vec<u8> {
        if self.colored {
            let inside = string.strip_suffix(b"\x1b[0m").and_then(|rest| rest.strip_prefix(b"\x1b[32m"));
            string = inside.unwrap_or(string);
        }
        let mut bytes = Vec::with_capacity(string.len());
        loop {
            string = match string {
                [b'\r', rest @ ..] if self.crlf && rest.starts_with(b"\n") => rest,
                [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                    bytes.push(*byte);
                    rest
                }
                [] => return bytes,
            };
        }
    }
}

/// The length of the space, comment or colour code at the start of `text`, or 0.
fn blank_length(text: &[u8]) -> usize {
    match text {
        [byte, ..] if byte.is_ascii_whitespace() => 1,
        [b';', ..] => length_until(text, is_line_break),
        // A no-break space, as in text copied from a web page.
        [0xC2, 0xA0, ..] => 2,
        [ESCAPE, b'[', code @ ..] => {
            let parameters = length_until(code, |byte| !matches!(byte, b'0'..=b'9' | b';'));
            if code.get(parameters) == Some(&b'm') { parameters + 3 } else { 0 }
        }
        _ => 0,
    }
}

/// The length of the string at the start of `text`, with its quotes.
fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match text.get(at)? {
            b'"' => return Some(at + 1),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}
