//! Between a module's words and the contents of its file.

use crate::{Error, ErrorKind, TargetEnv};
use spvopt_format::{binary, text};
use std::borrow::Cow;

/// What a module in binary is a slice of: `u32` for its words, or `u8` for the bytes of its file, in either byte order.
///
/// Bytes need no alignment, so those of `include_bytes!` will do. No other type can implement this.
pub trait WordOrByte: sealed::Sealed {}

impl WordOrByte for u32 {}
impl WordOrByte for u8 {}

mod sealed {
    use super::{Cow, Error, binary};

    pub trait Sealed: Sized {
        fn words(module: &[Self]) -> Result<Cow<'_, [u32]>, Error>;
    }

    impl Sealed for u32 {
        fn words(module: &[Self]) -> Result<Cow<'_, [u32]>, Error> {
            Ok(module.into())
        }
    }

    impl Sealed for u8 {
        fn words(module: &[Self]) -> Result<Cow<'_, [u32]>, Error> {
            binary::words_from_bytes(module).map(Cow::Owned).map_err(Error::from_binary)
        }
    }
}

pub(crate) fn words_of<T: WordOrByte>(module: &[T]) -> Result<Cow<'_, [u32]>, Error> {
    T::words(module)
}

/// How much of a file decides whether it is text.
const SNIFFED_BYTES: usize = 32;

/// Reads the contents of a file as a module: binary of either byte order, a hexadecimal listing of words or bytes (as
/// in a C array), or assembly.
///
/// Assembly keeps its numeric ids. Its version is that of its `; Version:` comment, or else the newest that `env`
/// accepts. The module is not validated.
///
/// ```
/// let listing = b"0x07230203, 0x00010000, 0x0, 0x1, 0x0, 0x00020011, 0x1";
/// let words = spvopt::read_module(listing, Default::default())?;
/// assert_eq!(spvopt::read_module(&spvopt::module_bytes(&words), Default::default())?, words);
/// # Ok::<(), spvopt::Error>(())
/// ```
///
/// # Errors
///
/// [`InvalidBinary`](crate::ErrorKind::InvalidBinary) or [`InvalidText`](crate::ErrorKind::InvalidText), by what the file
/// seems to be.
pub fn read_module(file: &[u8], env: TargetEnv) -> Result<Vec<u32>, Error> {
    let from_binary = |bytes: &[u8]| binary::words_from_bytes(bytes).map_err(Error::from_binary);
    if binary::has_magic(file) {
        return from_binary(file);
    }
    let contents = text::utf8(file);
    // No text holds a null or the magic number's bell character, and every header has both.
    if contents.iter().take(SNIFFED_BYTES).any(|byte| matches!(byte, 0x00 | 0x07)) {
        from_binary(file)
    } else if is_shader_source(&contents) {
        let advice = "this looks like a shader's source: compile it to SPIR-V first, as with glslang -V or dxc -spirv";
        Err(Error::new(ErrorKind::InvalidText, advice))
    } else if text::is_hex(&contents) {
        from_binary(&text::bytes_from_hex(&contents).map_err(Error::from_text)?)
    } else {
        let target_env = text::stated_version(&contents).is_none().then_some(env.0);
        let options = text::AssembleOptions { target_env, preserve_numeric_ids: true };
        text::assemble(contents, &options).map_err(Error::from_text)
    }
}

/// A listing begins with a number, and assembly has a memory model. Source has functions, and neither of those.
fn is_shader_source(text: &[u8]) -> bool {
    let has = |part: &[u8]| text.windows(part.len()).any(|window| window == part);
    !has(b"OpMemoryModel")
        && !has(b"OpCapability")
        && !has(b"0x07230203")
        && [b"(", b")", b"{", b"}"].iter().all(|&mark| has(mark))
        && !text::is_hex(text)
}

/// The contents of a module's binary file, in little-endian order.
#[must_use]
pub fn module_bytes(words: &[u32]) -> Vec<u8> {
    binary::bytes_from_words(words)
}

/// Like [`module_bytes`], but a big-endian `input` that still holds these words comes back as it is. The program writes
/// this, so that a run which changes nothing gives the file that it read.
#[must_use]
pub fn module_bytes_like(words: &[u32], input: &[u8]) -> Vec<u8> {
    let is_big_endian_input = input.iter().copied().eq(words.iter().flat_map(|word| word.to_be_bytes()));
    if is_big_endian_input { input.to_vec() } else { module_bytes(words) }
}
