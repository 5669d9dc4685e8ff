//! Modules as words and as bytes.

use crate::{Error, SpirvResult};
use std::fmt;

/// A module. Those that this crate makes are `OwnedU32`.
pub enum Binary {
    /// In the original, words that C++ owns.
    #[cfg(feature = "use-compiled-tools")]
    External(external::ExternalBinary),
    /// Words.
    OwnedU32(Vec<u32>),
    /// The bytes of whole, aligned words.
    OwnedU8(Vec<u8>),
}

/// What the original needs for C++.
#[cfg(feature = "use-compiled-tools")]
pub mod external {
    /// There are none here, but callers' patterns may name it.
    pub struct ExternalBinary(std::convert::Infallible);

    impl AsRef<[u32]> for ExternalBinary {
        fn as_ref(&self) -> &[u32] {
            match self.0 {}
        }
    }

    impl AsRef<[u8]> for ExternalBinary {
        fn as_ref(&self) -> &[u8] {
            match self.0 {}
        }
    }
}

impl Binary {
    /// Its bytes, in this machine's order.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::OwnedU8(bytes) => bytes,
            _ => from_binary(self.as_words()),
        }
    }

    /// Its words.
    ///
    /// # Panics
    ///
    /// If the caller has made an `OwnedU8` of something other than whole, aligned words.
    pub fn as_words(&self) -> &[u32] {
        match self {
            #[cfg(feature = "use-compiled-tools")]
            Self::External(external) => external.as_ref(),
            Self::OwnedU32(words) => words,
            Self::OwnedU8(bytes) => to_binary(bytes).expect("the bytes are whole, aligned words"),
        }
    }
}

impl AsRef<[u32]> for Binary {
    fn as_ref(&self) -> &[u32] {
        self.as_words()
    }
}

impl AsRef<[u8]> for Binary {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl TryFrom<Vec<u8>> for Binary {
    type Error = Error;

    /// The bytes are copied, since they need not be aligned.
    fn try_from(bytes: Vec<u8>) -> Result<Self, Error> {
        let (words, []) = bytes.as_chunks() else { return Err(NOT_WORDS) };
        Ok(Self::OwnedU32(words.iter().copied().map(u32::from_ne_bytes).collect()))
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = if matches!(self, Self::OwnedU8(_)) { "OwnedU8" } else { "OwnedU32" };
        f.debug_struct(name).field("word_count", &(self.as_bytes().len() / size_of::<u32>())).finish()
    }
}

const NOT_WORDS: Error = Error { inner: SpirvResult::InvalidBinary, diagnostic: None };

/// Views words as bytes.
pub fn from_binary(bin: &[u32]) -> &[u8] {
    bytemuck::cast_slice(bin)
}

/// Views bytes as words, if they are aligned and none is left over.
pub fn to_binary(bytes: &[u8]) -> Result<&[u32], Error> {
    // An empty vector's address is not aligned.
    if bytes.is_empty() { Ok(&[]) } else { bytemuck::try_cast_slice(bytes).map_err(|_| NOT_WORDS) }
}
