//! Small modules, written as only what sets them apart.

use spvopt_format::text;
use spvopt_interpreter::{Buffer, Error, Job, Outcome, Resource, run};

pub const SOURCE: Resource = Resource::Descriptor { set: 0, binding: 0 };
pub const TARGET: Resource = Resource::Descriptor { set: 0, binding: 1 };

const TYPES: &str = "
    %void = OpTypeVoid   %action = OpTypeFunction %void   %bool = OpTypeBool
    %uint = OpTypeInt 32 0   %ulong = OpTypeInt 64 0   %float = OpTypeFloat 32
    %uvec2 = OpTypeVector %uint 2   %uvec4 = OpTypeVector %uint 4
    %vec2 = OpTypeVector %float 2   %vec4 = OpTypeVector %float 4
    %0u = OpConstant %uint 0   %1u = OpConstant %uint 1   %2u = OpConstant %uint 2   %3u = OpConstant %uint 3
    %4u = OpConstant %uint 4   %workgroup = OpConstant %uint 2   %subgroup = OpConstant %uint 3
    %0f = OpConstant %float 0   %1f = OpConstant %float 1   %undef = OpUndef %uint";

pub fn assemble(text: &str) -> Vec<u32> {
    text::assemble(text, &Default::default()).unwrap_or_else(|error| panic!("{error:?}"))
}

/// A module whose entry point `%main` has this body.
pub fn module(header: &str, globals: &str, body: &str) -> Vec<u32> {
    assemble(&format!(
        r#"%glsl = OpExtInstImport "GLSL.std.450"   %opencl = OpExtInstImport "OpenCL.std"
        {header} {TYPES} {globals}
        %main = OpFunction %void None %action   %entry = OpLabel   {body}   OpReturn   OpFunctionEnd"#
    ))
}

/// A compute shader of four invocations. Invocation `%id` has `%x = src[id]`, and stores `%y` in `dst[id]`.
pub fn compute(globals: &str, body: &str) -> Vec<u32> {
    let header = r#"OpEntryPoint GLCompute %main "main"   OpExecutionMode %main LocalSize 4 1 1
        OpDecorate %index BuiltIn LocalInvocationIndex
        OpDecorate %words ArrayStride 4   OpDecorate %Buffer Block   OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %src DescriptorSet 0   OpDecorate %src Binding 0
        OpDecorate %dst DescriptorSet 0   OpDecorate %dst Binding 1"#;
    let globals = format!(
        "%words = OpTypeRuntimeArray %uint   %Buffer = OpTypeStruct %words
        %buffer = OpTypePointer StorageBuffer %Buffer   %word = OpTypePointer StorageBuffer %uint
        %src = OpVariable %buffer StorageBuffer   %dst = OpVariable %buffer StorageBuffer
        %input = OpTypePointer Input %uint   %index = OpVariable %input Input   {globals}"
    );
    let body = format!(
        "%id = OpLoad %uint %index   %in = OpAccessChain %word %src %0u %id   %out = OpAccessChain %word %dst %0u %id
        %x = OpLoad %uint %in   {body}   OpStore %out %y"
    );
    module(header, &globals, &body)
}

pub fn words(resource: Resource, contents: &[u32]) -> Buffer {
    Buffer::new(resource, contents.iter().flat_map(|word| word.to_le_bytes()).collect())
}

/// Runs with `src = [10, 20, 30, 40]`, and room for four results.
pub fn job(more: impl IntoIterator<Item = Buffer>) -> Job {
    let buffers = [words(SOURCE, &[10, 20, 30, 40]), words(TARGET, &[0; 4])].into_iter().chain(more).collect();
    Job { buffers, fuel: 100_000, ..Job::default() }
}

/// The values that were written, or the error.
pub fn shown(outcome: Result<Outcome, Error>) -> String {
    match outcome {
        Ok(outcome) => outcome.written.iter().map(|written| written.value.to_string()).collect::<Vec<_>>().join(" "),
        Err(error) => error.to_string(),
    }
}

pub fn results(module: &[u32]) -> String {
    shown(run(module, &job([])))
}
