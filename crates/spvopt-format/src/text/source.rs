//! From the bytes of a text file to UTF-8.

use std::borrow::Cow;

/// The text of a file, without its byte-order mark. It stays bytes: a string literal need not be valid UTF-8.
pub fn utf8(file: &[u8]) -> Cow<'_, [u8]> {
    let from_utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units).into_bytes().into()
    };
    match file {
        [0xFF, 0xFE, text @ ..] => from_utf16(text, u16::from_le_bytes),
        [0xFE, 0xFF, text @ ..] => from_utf16(text, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, text @ ..] | text => text.into(),
    }
}

pub(super) fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The length of the run of bytes at the start of `text` that ends before the first `stop`.
pub(super) fn length_until(text: &[u8], stop: impl FnMut(&u8) -> bool) -> usize {
    text.iter().position(stop).unwrap_or(text.len())
}
