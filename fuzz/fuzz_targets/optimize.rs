//! A valid module is optimized to a valid one.

#![no_main]

use spvopt::{ErrorKind, Event, Optimizer};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    let optimizer = Optimizer::performance().unroll_limit(2_000);
    // A module with something unknown is only partly validated, so it may be invalid all the same.
    let mut has_unknowns = false;
    if let Err(error) = optimizer.run_with(&words, |event| has_unknowns |= matches!(event, Event::Warning { .. })) {
        assert!(error.kind() != ErrorKind::Internal || has_unknowns, "{error:#}");
    }
});
