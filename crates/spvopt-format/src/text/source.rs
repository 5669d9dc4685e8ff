//! From the bytes of a text file to UTF-8.

use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;

/// The text of a file, in the encoding that its byte-order mark names. Without a mark it is taken as it is, and stays
/// bytes: a comment or a string literal need not be valid UTF-8.
pub fn utf8(file: &[u8]) -> Vec<u8> {
    let mut text = Vec::with_capacity(file.len());
    let mut decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
    decoder.read_to_end(&mut text).expect("reading from memory cannot fail");
    text
}

pub(super) fn is_line_break(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The length of the run of bytes at the start of `text` that ends before the first `stop`.
pub(super) fn length_until(text: &[u8], stop: impl FnMut(&u8) -> bool) -> usize {
    text.iter().position(stop).unwrap_or(text.len())
}
