//! Fragments, images and kernels.

use crate::shader::{assemble, compute, job, module, shown, words};
use spvopt_interpreter::{Buffer, Job, Resource, run};

/// A fragment shader that writes `%colour`, and has `%x`: 0.5 on the left of the quad and 1.5 on the right.
pub fn fragment(body: &str) -> Vec<u32> {
    module(
        r#"OpEntryPoint Fragment %main "main"   OpDecorate %coord BuiltIn FragCoord   OpDecorate %out Location 0
        OpDecorate %texture DescriptorSet 0   OpDecorate %texture Binding 0"#,
        "%input = OpTypePointer Input %vec4   %coord = OpVariable %input Input
        %output = OpTypePointer Output %float   %out = OpVariable %output Output
        %Image = OpTypeImage %float 2D 0 0 0 1 Unknown   %Sampled = OpTypeSampledImage %Image
        %sampled = OpTypePointer UniformConstant %Sampled   %texture = OpVariable %sampled UniformConstant",
        &format!(
            "%position = OpLoad %vec4 %coord   %x = OpCompositeExtract %float %position 0   {body}   OpStore %out %colour"
        ),
    )
}

pub fn slope_after(discard: &str) -> Vec<u32> {
    fragment(&format!(
        "%is_left = OpFOrdLessThan %bool %x %1f   OpSelectionMerge %kept None   OpBranchConditional %is_left %left %kept
        %left = OpLabel   {discard}
        %kept = OpLabel   %square = OpFMul %float %x %x   %colour = OpDPdx %float %square"
    ))
}

pub fn sample(level: &str) -> Vec<u32> {
    fragment(&format!(
        "%image = OpLoad %Sampled %texture   %uv = OpVectorShuffle %vec2 %position %position 0 1
        %texel = OpImageSampleExplicitLod %vec4 %image %uv Lod {level}   %colour = OpCompositeExtract %float %texel 2"
    ))
}

#[test]
fn a_demoted_fragment_still_helps_with_derivatives() {
    let results = |discard| shown(run(&slope_after(discard), &Job::default()));
    assert_eq!(results("OpBranch %kept"), "2.0 2.0 2.0 2.0 false false false false");
    assert_eq!(results("OpDemoteToHelperInvocation   OpBranch %kept"), "2.0 2.0 true false true false");
    assert_eq!(results("OpKill"), "undefined undefined true false true false");
}

#[test]
fn a_run_tells_of_stand_ins() {
    assert!(run(&sample("%0f"), &Job::default()).unwrap().stand_in.unwrap().contains("OpImageSampleExplicitLod"));
}

pub fn image_shift() -> Vec<u32> {
    compute(
        "OpDecorate %picture DescriptorSet 1   OpDecorate %picture Binding 0
        %Image = OpTypeImage %uint 2D 0 0 0 2 Rg32ui   %handle = OpTypePointer UniformConstant %Image
        %picture = OpVariable %handle UniformConstant",
        "%image = OpLoad %Image %picture   %above = OpCompositeConstruct %uvec2 %id %0u
        %below = OpCompositeConstruct %uvec2 %id %1u   %texel = OpImageRead %uvec4 %image %above
        OpImageWrite %image %below %texel   %y = OpCompositeExtract %uint %texel 1",
    )
}

#[test]
fn storage_images_have_edges_and_channels() {
    let texels = words(Resource::Descriptor { set: 1, binding: 0 }, &Vec::from_iter(0..16));
    let image = Buffer { extent: Some([2, 2, 1]), ..texels };
    assert_eq!(shown(run(&image_shift(), &job([image]))), "1 5 0 0 0 1 4 5");
}

pub fn kernel() -> Vec<u32> {
    assemble(
        r#"OpCapability Kernel   OpEntryPoint Kernel %main "main"   OpDecorate %group FPRoundingMode RTP
        %group = OpDecorationGroup   OpGroupDecorate %group %rounded   OpDecorate %global BuiltIn GlobalInvocationId
        %void = OpTypeVoid   %ulong = OpTypeInt 64 0   %uint = OpTypeInt 32 0   %float = OpTypeFloat 32
        %ids = OpTypeVector %ulong 3   %input = OpTypePointer Input %ids   %global = OpVariable %input Input
        %pointer = OpTypePointer CrossWorkgroup %uint   %signature = OpTypeFunction %void %pointer %float
        %main = OpFunction %void None %signature
        %out = OpFunctionParameter %pointer   %scale = OpFunctionParameter %float   %entry = OpLabel
        %all = OpLoad %ids %global   %id = OpCompositeExtract %ulong %all 0   %real = OpConvertUToF %float %id
        %scaled = OpFMul %float %real %scale   %rounded = OpConvertFToU %uint %scaled
        %at = OpInBoundsPtrAccessChain %pointer %out %id   OpStore %at %rounded   OpReturn   OpFunctionEnd"#,
    )
}

#[test]
fn a_kernel_takes_buffers_and_scalars() {
    let buffers = vec![words(Resource::Argument(0), &[0; 8]), words(Resource::Argument(1), &[0.5f32.to_bits()])];
    assert_eq!(shown(run(&kernel(), &Job { buffers, workgroups: [2, 1, 1], ..Job::default() })), "0 1 1 2 2 3 3 4");
}
