//! No pipeline panics on a module that was not validated, as DXC's are not.

#![no_main]

use spvopt::{Optimizer, Pipeline};

const PIPELINES: [Pipeline; 3] = [Pipeline::Performance, Pipeline::Smallest, Pipeline::Legalization];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    for pipeline in PIPELINES {
        // The library catches a panic, but the fuzzer's hook sees it first.
        _ = Optimizer::new().pipeline(pipeline).unroll_limit(2_000).skip_validation(true).run(&words);
    }
});
