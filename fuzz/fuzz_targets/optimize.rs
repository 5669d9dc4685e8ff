//! A valid module is optimized to a valid one, and an invalid one that is not validated causes no panic.

#![no_main]

use spvopt::{ErrorKind, Optimizer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let optimizer = Optimizer::performance().unroll_limit(2_000);
    match optimizer.run(&words) {
        Err(error) if error.kind() == ErrorKind::InvalidModule => _ = optimizer.skip_validation(true).run(&words),
        Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{error:#}"),
        Ok(_) => {}
    }
});
