//! Results that C owns: a struct that it can read, and the storage that the struct points into.

use std::any::Any;
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// C sees only `view`. The storage is freed from its own record, so a caller that changes the view does no harm.
#[repr(C)]
pub struct Owned<View> {
    pub view: View,
    storage: Box<dyn Any>,
}

/// Where a caller wants a result.
pub type Out<'a, View> = Option<&'a mut MaybeUninit<Option<Box<Owned<View>>>>>;

impl<View> Owned<View> {
    pub fn new<T: 'static>(storage: Vec<T>, view: impl FnOnce(&mut [T]) -> View) -> Box<Self> {
        let mut storage = Box::new(storage);
        Box::new(Self { view: view(&mut storage), storage })
    }
}

/// `spv_binary_t` and `spv_const_binary_t`.
#[repr(C)]
pub struct Binary {
    pub code: *mut u32,
    pub word_count: usize,
}

impl Binary {
    pub fn new(words: Vec<u32>) -> Box<Owned<Self>> {
        Owned::new(words, |words| Self { word_count: words.len(), code: words.as_mut_ptr() })
    }
}

/// `spv_text_t`.
#[repr(C)]
pub struct Text {
    pub start: *const c_char,
    /// Without the terminating null.
    pub length: usize,
}

impl Text {
    pub fn new(text: String) -> Box<Owned<Self>> {
        let length = text.len();
        Owned::new((text + "\0").into_bytes(), |bytes| Self { start: bytes.as_ptr().cast(), length })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvBinaryDestroy(_: Option<Box<Owned<Binary>>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvTextDestroy(_: Option<Box<Owned<Text>>>) {}
