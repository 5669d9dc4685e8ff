//! Any text assembles or is refused without a panic, and what assembles can be disassembled without one.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(words) = spvopt::assemble(text, &Default::default()) {
        _ = spvopt::disassemble(&words, &Default::default());
    }
});
