//! Letting one run reuse the memory of the last.

use std::sync::Once;

/// More than the largest block that an ordinary shader needs.
const LARGE_BLOCK: usize = 4 << 20;

/// glibc gives memory back to the system after each run, and pays a page fault for each page in the next, until it has
/// seen a large block freed. It then keeps up to twice that size. A program's own `mallopt` settings take precedence.
pub(crate) fn keep_freed_memory() {
    static DONE: Once = Once::new();
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        DONE.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(LARGE_BLOCK))));
    }
}
