//! Crossing between C and Rust: pointers come in, and panics must not go out.

use crate::diagnostic::{Failure, Status};
use spvopt_format::binary::MAGIC;
use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char};
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::sync::OnceLock;

type PanicHook = Box<dyn Fn(&PanicHookInfo<'_>) + Send + Sync>;

/// The hook that was there before, which a program with Rust code of its own still needs.
static HOST_HOOK: OnceLock<PanicHook> = OnceLock::new();

thread_local! {
    static IS_SHIELDED: Cell<bool> = const { Cell::new(false) };
}

/// Turns a panic into a failure, and keeps it off standard error.
pub fn shield<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    // A thread that is unwinding may not change the hook.
    if !std::thread::panicking() {
        HOST_HOOK.get_or_init(replace_hook);
    }
    let outer = IS_SHIELDED.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_SHIELDED.set(outer);
    result.unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure::new(Status::INTERNAL, format!("internal failure: {}", cause.unwrap_or("no message"))))
    })
}

fn replace_hook() -> PanicHook {
    let host = panic::take_hook();
    panic::set_hook(Box::new(|info| {
        if let (Some(host), false) = (HOST_HOOK.get(), IS_SHIELDED.get()) {
            host(info);
        }
    }));
    host
}

/// An argument that may not be null.
pub fn required<T>(argument: Option<T>, name: &str) -> Result<T, Failure> {
    argument.ok_or_else(|| Failure::new(Status::INVALID_POINTER, format!("the {name} must not be null")))
}

/// # Safety
///
/// `start` is null, or points to `count` values that outlive `'a`.
pub unsafe fn slice<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, count) })
}

/// # Safety
///
/// `start` is null, or points to a terminated string that outlives `'a`.
pub unsafe fn string<'a>(start: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: the caller's promise.
    (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_string_lossy())
}

/// A list that may be null only if it is empty.
///
/// # Safety
///
/// As for [`slice`].
pub unsafe fn list<'a, T>(start: *const T, count: usize, name: &str) -> Result<&'a [T], Failure> {
    // SAFETY: the caller's promise.
    if count == 0 { Ok(&[]) } else { required(unsafe { slice(start, count) }, name) }
}

/// # Safety
///
/// As for [`slice`], and for [`string`] of each.
pub unsafe fn flags<'a>(start: *const *const c_char, count: usize) -> Result<Vec<Cow<'a, str>>, Failure> {
    // SAFETY: the caller's promise.
    unsafe { list(start, count, "list of flags")?.iter().map(|&flag| required(string(flag), "flag")).collect() }
}

/// A module's words in this machine's byte order. They are borrowed if they had it already.
///
/// # Safety
///
/// As for [`slice`].
pub unsafe fn module<'a>(start: *const u32, count: usize) -> Result<Cow<'a, [u32]>, Failure> {
    // SAFETY: the caller's promise.
    match unsafe { slice(start, count) } {
        None | Some([]) => Err(Failure::new(Status::INVALID_BINARY, "the module is null or empty")),
        Some(words) if words[0] == MAGIC.swap_bytes() => Ok(words.iter().map(|word| word.swap_bytes()).collect()),
        Some(words) => Ok(words.into()),
    }
}

/// A message as C can hold it.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// A string that C sees as a `const char*` member of a struct, for as long as the struct lives.
#[repr(transparent)]
pub struct KeptString(*mut c_char);

impl KeptString {
    pub fn new(text: &str) -> Self {
        Self(c_string(text).into_raw())
    }

    pub fn as_ptr(&self) -> *const c_char {
        self.0
    }
}

impl Drop for KeptString {
    fn drop(&mut self) {
        // SAFETY: it came from `into_raw`, and C only reads it.
        drop(unsafe { CString::from_raw(self.0) });
    }
}
