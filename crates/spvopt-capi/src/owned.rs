//! Results that C owns: a struct, and the array that it points to.
//!
//! Each is a block of its own from `malloc`. Some bindings make such a pair with C++'s `new` and leave it to this
//! library to destroy, so nothing can be hidden beside the struct, and Rust's allocator will not do.

use std::alloc::{Layout, handle_alloc_error};
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::ptr::NonNull;

unsafe extern "C" {
    fn malloc(size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

/// A struct of C's that points to an array.
pub trait View: Copy {
    fn array(&self) -> *mut c_void;
}

#[repr(transparent)]
pub struct Owned<V: View>(NonNull<V>);

/// Where a caller wants a result. What was there is overwritten.
pub type Out<'a, V> = Option<&'a mut MaybeUninit<Option<Owned<V>>>>;

/// The same, for a result that C hands back to this library to destroy.
pub type BoxOut<'a, T> = Option<&'a mut MaybeUninit<Option<Box<T>>>>;

impl<V: View> Owned<V> {
    /// Copies the items. The view must keep the address that it is given as its array.
    pub fn new<T: Copy>(items: &[T], view: impl FnOnce(*mut T) -> V) -> Self {
        Self(allocate(&[view(allocate(items).as_ptr())]))
    }
}

impl<V: View> Deref for Owned<V> {
    type Target = V;

    fn deref(&self) -> &V {
        // SAFETY: the block lives until this is dropped.
        unsafe { self.0.as_ref() }
    }
}

impl<V: View> Drop for Owned<V> {
    fn drop(&mut self) {
        // SAFETY: both blocks came from `malloc`, and have no other owner.
        unsafe {
            free(self.array());
            free(self.0.as_ptr().cast());
        }
    }
}

fn allocate<T: Copy>(items: &[T]) -> NonNull<T> {
    let layout = Layout::for_value(items);
    // SAFETY: the block is large enough, and aligned for any type of C's.
    unsafe {
        let block =
            NonNull::new(malloc(layout.size().max(1)).cast::<T>()).unwrap_or_else(|| handle_alloc_error(layout));
        block.as_ptr().copy_from_nonoverlapping(items.as_ptr(), items.len());
        block
    }
}

/// `spv_binary_t` and `spv_const_binary_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Binary {
    pub code: *mut u32,
    pub word_count: usize,
}

impl Binary {
    pub fn new(words: &[u32]) -> Owned<Self> {
        Owned::new(words, |code| Self { code, word_count: words.len() })
    }
}

impl View for Binary {
    fn array(&self) -> *mut c_void {
        self.code.cast()
    }
}

/// `spv_text_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text {
    start: *mut c_char,
    /// Without the terminating null.
    length: usize,
}

impl Text {
    pub fn new(text: String) -> Owned<Self> {
        let length = text.len();
        Owned::new((text + "\0").as_bytes(), |start| Self { start: start.cast(), length })
    }
}

impl View for Text {
    fn array(&self) -> *mut c_void {
        self.start.cast()
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvBinaryDestroy(_: Option<Owned<Binary>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spvTextDestroy(_: Option<Owned<Text>>) {}
