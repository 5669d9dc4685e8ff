//! Calls the functions as C would. The programs under `tests/programs` check them against SPIRV-Tools'.
#![expect(clippy::undocumented_unsafe_blocks, reason = "every call keeps the crate's contract")]

mod arguments;
mod headers;
mod options;
mod variants;

use crate::context::{Context, spvContextCreate};
use crate::diagnostic::{DiagnosticOut, Position, Status};
use crate::optimizer::{Optimizer, spvOptimizerCreate, spvOptimizerRegisterPassFromFlag, spvOptimizerRun};
use crate::optimizer_options::OptimizerOptions;
use std::ffi::CStr;
use std::mem::MaybeUninit;

const UNIVERSAL_1_6: u32 = 24;

/// Multiplies its parameter by zero, in a function that needs inlining.
const LIBRARY: &str = r#"
    OpCapability Shader
    OpCapability Linkage
    OpMemoryModel Logical GLSL450
    OpName %x "named"
    OpDecorate %outer LinkageAttributes "outer" Export
    %float = OpTypeFloat 32
    %zero = OpConstant %float 0
    %type = OpTypeFunction %float %float
    %outer = OpFunction %float None %type
    %x = OpFunctionParameter %float
    %outer_entry = OpLabel
    %result = OpFunctionCall %float %inner %x
    OpReturnValue %result
    OpFunctionEnd
    %inner = OpFunction %float None %type
    %y = OpFunctionParameter %float
    %inner_entry = OpLabel
    %product = OpFMul %float %y %zero
    OpReturnValue %product
    OpFunctionEnd
"#;

fn context() -> Box<Context> {
    spvContextCreate(UNIVERSAL_1_6).unwrap()
}

fn assemble(text: &str) -> Vec<u32> {
    spvopt::assemble(text, &Default::default()).unwrap()
}

fn optimizer(flag: &CStr) -> Box<Optimizer> {
    let mut optimizer = spvOptimizerCreate(UNIVERSAL_1_6).unwrap();
    assert!(unsafe { spvOptimizerRegisterPassFromFlag(Some(&mut optimizer), flag.as_ptr()) });
    optimizer
}

fn run(optimizer: &Optimizer, words: &[u32], options: &OptimizerOptions) -> Result<Vec<u32>, Status> {
    let mut out = MaybeUninit::new(None);
    let status =
        unsafe { spvOptimizerRun(Some(optimizer), words.as_ptr(), words.len(), Some(&mut out), Some(options)) };
    let binary = unsafe { out.assume_init() }.ok_or(status)?;
    assert_eq!(status, Status::SUCCESS);
    Ok(unsafe { std::slice::from_raw_parts(binary.code, binary.word_count) }.to_vec())
}

/// The result of a call that must fail, with its diagnostic.
#[track_caller]
fn failure(call: impl FnOnce(DiagnosticOut<'_>) -> Status) -> (Status, Position, String) {
    let mut out = MaybeUninit::new(None);
    let status = call(Some(&mut out));
    let diagnostic = unsafe { out.assume_init() }.expect("a diagnostic");
    (status, diagnostic.position, unsafe { CStr::from_ptr(diagnostic.error) }.to_str().unwrap().to_owned())
}
