//! Saving glibc's allocator its system calls and page faults, which cost as much as optimizing a small shader.
//!
//! The blocks below are never touched, so they use no memory. Other allocators gain nothing, and are not given them.

/// glibc gives freed memory back to the system, and then pays a page fault for each page that it needs again, until
/// it has seen a large block freed. This shows it one.
pub fn prepare() {
    allocate_and_free(24);
    grow();
}

/// Grows this thread's heap in one step, rather than a few pages at a time.
pub fn grow() {
    allocate_and_free(16);
}

fn allocate_and_free(megabytes: usize) {
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        drop(std::hint::black_box(Vec::<u8>::with_capacity(megabytes << 20)));
    }
}
