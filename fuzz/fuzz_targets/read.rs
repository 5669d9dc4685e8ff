//! Any bytes can be read, validated, disassembled and run without a panic.

#![no_main]

use spvopt::{DisassembleOptions, ValidateOptions, VerifyOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(words) = spvopt::read_module(bytes, Default::default()) else { return };
    _ = spvopt::disassemble(&words, &DisassembleOptions::new());
    _ = spvopt::validate(&words, &ValidateOptions::new().target_env("vulkan1.3".parse().unwrap()));
    _ = spvopt::verify(&words, &words, &VerifyOptions::new().seeds(1).fuel(2_000));
});
