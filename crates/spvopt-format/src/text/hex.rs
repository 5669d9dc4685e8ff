//! Hexadecimal listings: words or bytes as in a C array, or a plain run of digits.

use super::error::{AssembleError, Fault};
use super::lexer::Token;
use super::source::{is_line_break, length_until};

/// Whether a text is a listing. Assembly never begins with a number.
pub fn is_hex(text: &[u8]) -> bool {
    tokens(text).next().is_some_and(|token| {
        let digits = prefixed_digits(token).unwrap_or(token.word());
        !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

/// The bytes of a listing. Words come out big-endian, which the magic number then tells.
pub fn bytes_from_hex(text: &[u8]) -> Result<Vec<u8>, AssembleError> {
    let mut bytes = Vec::new();
    let first = tokens(text).next().and_then(prefixed_digits);
    let read = match first {
        Some(digits) if digits.len() > 2 => read_word,
        Some(_) => read_byte,
        None => read_digits,
    };
    tokens(text).try_for_each(|token| read(token, &mut bytes)).map_err(|fault| fault.locate(text))?;
    Ok(bytes)
}

fn read_word(token: Token<'_>, bytes: &mut Vec<u8>) -> Result<(), Fault> {
    let word = prefixed_digits(token)
        .and_then(number)
        .ok_or_else(|| token.unexpected("a hexadecimal word such as 0x0002003e"))?;
    bytes.extend(word.to_be_bytes());
    Ok(())
}

fn read_byte(token: Token<'_>, bytes: &mut Vec<u8>) -> Result<(), Fault> {
    let byte = prefixed_digits(token).and_then(number).and_then(|number| u8::try_from(number).ok());
    bytes.push(byte.ok_or_else(|| token.unexpected("a hexadecimal byte such as 0x3e"))?);
    Ok(())
}

fn read_digits(token: Token<'_>, bytes: &mut Vec<u8>) -> Result<(), Fault> {
    for pair in token.bytes.chunks(2) {
        let byte = str::from_utf8(pair).ok().filter(|pair| pair.len() == 2).and_then(number);
        bytes.push(byte.ok_or_else(|| token.unexpected("pairs of hexadecimal digits"))? as u8);
    }
    Ok(())
}

fn number(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// The digits of a token such as `0x1fu` or `x1f`.
fn prefixed_digits(token: Token<'_>) -> Option<&str> {
    let word = token.word().trim_end_matches(['u', 'U']);
    word.strip_prefix('0').unwrap_or(word).strip_prefix(['x', 'X'])
}

/// The numbers of a listing, without C's comments or the declaration around the array.
fn tokens(text: &[u8]) -> impl Iterator<Item = Token<'_>> {
    // Assembly can hold a brace only in a comment or a string.
    let brace = length_until(text, |byte| matches!(byte, b'{' | b';' | b'"'));
    let mut offset = if text.get(brace) == Some(&b'{') { brace + 1 } else { 0 };
    let is_separator = |byte: &u8| byte.is_ascii_whitespace() || matches!(byte, b',' | b'}');
    std::iter::from_fn(move || {
        loop {
            offset += match &text[offset..] {
                [] | [b'}', ..] => return None,
                rest @ [b'/', b'/', ..] => length_until(rest, is_line_break),
                [b'/', b'*', rest @ ..] => 2 + rest.windows(2).position(|end| end == b"*/").map_or(0, |at| at + 2),
                [byte, ..] if is_separator(byte) => 1,
                [_, rest @ ..] => {
                    let length = 1 + length_until(rest, |byte| is_separator(byte) || *byte == b'/');
                    let token = Token { bytes: &text[offset..][..length], offset };
                    offset += length;
                    return Some(token);
                }
            };
        }
    })
}
