//! Literal strings: UTF-8 with a terminating null, four bytes to a word, lowest byte first.

/// The number of words of the string at the start of `words`, if it is terminated.
pub fn string_length(words: &[u32]) -> Option<usize> {
    const RUN: usize = 64;
    // Embedded sources are long, and a run without an early exit is checked many words at a time.
    let skipped = RUN * words.as_chunks::<RUN>().0.iter().take_while(|&run| !has_null(run)).count();
    words[skipped..].iter().position(|&word| has_null(&[word])).map(|last| skipped + last + 1)
}

/// Whether some words are one string, and nothing more.
#[inline]
pub fn is_one_string(words: &[u32]) -> bool {
    words.split_last().is_some_and(|(&last, text)| has_null(&[last]) && !has_null(text))
}

#[inline]
fn has_null(words: &[u32]) -> bool {
    // Subtracting one from each byte sets a top bit that was clear only if some byte is zero.
    words.iter().fold(0, |bits, word| bits | word.wrapping_sub(0x0101_0101) & !word) & 0x8080_8080 != 0
}

/// The bytes of the string at the start of `words`.
pub fn string_bytes(words: &[u32]) -> impl Iterator<Item = u8> + Clone {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
}

/// The string at the start of `words`, with bytes that are not UTF-8 replaced.
pub fn decode_string(words: &[u32]) -> String {
    String::from_utf8_lossy(&string_bytes(words).collect::<Vec<u8>>()).into_owned()
}

/// The words of a string, its terminator included.
pub fn encode_string(text: impl AsRef<[u8]>) -> Vec<u32> {
    let (whole, rest) = text.as_ref().as_chunks::<4>();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    whole.iter().chain([&last]).map(|&word| u32::from_le_bytes(word)).collect()
}
