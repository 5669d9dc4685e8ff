//! The rules between lanes: what only the second module breaks is a difference.

use crate::shader::{assemble, compute, job, module};
use crate::stages::fragment;
use crate::verdicts::check;
use spvopt_interpreter::run;

const TEXTURES: &str = "OpDecorate %textures DescriptorSet 1   OpDecorate %textures Binding 0
    %Image = OpTypeImage %uint 2D 0 0 0 1 Unknown   %Sampled = OpTypeSampledImage %Image
    %Textures = OpTypeArray %Sampled %4u   %all = OpTypePointer UniformConstant %Textures
    %one = OpTypePointer UniformConstant %Sampled   %textures = OpVariable %all UniformConstant
    %uv = OpConstantComposite %vec2 %1f %1f";
const SAMPLE: &str = "%at = OpAccessChain %one %textures %u   %texture = OpLoad %Sampled %at
    %texel = OpImageSampleExplicitLod %uvec4 %texture %uv Lod %0f   %y = OpCompositeExtract %uint %texel 0";
const NOT_UNIFORM: [&str; 2] = ["different", "a descriptor index that differs between lanes without NonUniform at %"];

/// A loop that each lane leaves once `%u`, which `choose` gives, is its own `%id`.
fn taking_turns(globals: &str, choose: &str, before_break: &str, after_loop: &str) -> Vec<u32> {
    let body = format!(
        "OpBranch %head   %head = OpLabel   OpLoopMerge %after %again None   OpBranch %test
        %test = OpLabel   {choose}   %is_own = OpIEqual %bool %u %id
        OpSelectionMerge %other None   OpBranchConditional %is_own %own %other
        %own = OpLabel   {before_break}   OpBranch %after
        %other = OpLabel   OpBranch %again   %again = OpLabel   OpBranch %head
        %after = OpLabel   {after_loop}"
    );
    compute(globals, &body)
}

const FIRST_LANE: &str = "%u = OpGroupNonUniformBroadcastFirst %uint %subgroup %id";

#[test]
fn a_sample_may_not_leave_a_waterfall_loop() {
    let inside = taking_turns(TEXTURES, FIRST_LANE, SAMPLE, "");
    let outside = |decoration| taking_turns(&format!("{decoration} {TEXTURES}"), FIRST_LANE, "", SAMPLE);
    check(&inside, &outside(""), &NOT_UNIFORM);
    check(&inside, &outside("OpDecorate %u NonUniform"), &NOT_UNIFORM);
    check(&inside, &outside("OpDecorate %texture NonUniform"), &["same"]);
    check(&outside(""), &inside, &["same"]);
    check(&outside(""), &outside(""), &["same"]);
    assert!(run(&outside(""), &job([])).unwrap().breach.unwrap().contains("NonUniform"));
    assert_eq!(run(&inside, &job([])).unwrap().breach, None);
}

#[test]
fn a_copy_made_in_a_waterfall_loop_may_not_be_read_from_its_source_afterwards() {
    let buffers = "OpDecorate %buffers DescriptorSet 1   OpDecorate %buffers Binding 0   OpDecorate %Row ArrayStride 4
        OpDecorate %Block Block   OpMemberDecorate %Block 0 Offset 0   %Row = OpTypeArray %uint %4u
        %Block = OpTypeStruct %Row   %Blocks = OpTypeArray %Block %4u   %all = OpTypePointer StorageBuffer %Blocks
        %row = OpTypePointer StorageBuffer %Row   %buffers = OpVariable %all StorageBuffer";
    let copy = "%at = OpAccessChain %row %buffers %u %0u   %copy = OpLoad %Row %at";
    let copied = taking_turns(buffers, FIRST_LANE, copy, "%y = OpCompositeExtract %uint %copy 2");
    let read = "%at = OpAccessChain %word %buffers %u %0u %2u   %y = OpLoad %uint %at";
    check(&copied, &taking_turns(buffers, FIRST_LANE, "", read), &NOT_UNIFORM);
    check(&copied, &taking_turns(buffers, FIRST_LANE, read, ""), &["same"]);
}

#[test]
fn a_flat_index_needs_non_uniform_too() {
    let shader = |decoration| {
        let header = r#"OpEntryPoint Fragment %main "main"   OpDecorate %material Location 0
            OpDecorate %material Flat   OpDecorate %out Location 0"#;
        let globals = format!(
            "{decoration} {TEXTURES}   %input = OpTypePointer Input %uint   %material = OpVariable %input Input
            %output = OpTypePointer Output %uint   %out = OpVariable %output Output"
        );
        module(header, &globals, &format!("%u = OpLoad %uint %material   {SAMPLE}   OpStore %out %y"))
    };
    check(&shader("OpDecorate %texture NonUniform"), &shader(""), &NOT_UNIFORM);
    check(&shader(""), &shader(""), &["same"]);
}

/// Each lane waits until a shared word is its `%id`, and then sets it to `next`.
fn relay(volatile: &str, first: &str, next: &str, passes_on_in_loop: bool) -> Vec<u32> {
    let globals =
        format!("{volatile}   %shared = OpTypePointer Workgroup %uint   %turn = OpVariable %shared Workgroup");
    let access = if volatile.is_empty() { "Volatile" } else { "" };
    let pass_on = format!("%y = {next} %uint %id %1u   OpStore %turn %y {access}");
    let (inside, outside) = if passes_on_in_loop { (&pass_on[..], "") } else { ("", &pass_on[..]) };
    let body = format!(
        "OpStore %turn {first} {access}   OpControlBarrier %workgroup %workgroup %0u
        OpBranch %head   %head = OpLabel   OpLoopMerge %after %again None   OpBranch %test
        %test = OpLabel   %u = OpLoad %uint %turn {access}   %is_own = OpIEqual %bool %u %id
        OpSelectionMerge %other None   OpBranchConditional %is_own %own %other
        %own = OpLabel   {inside}   OpBranch %after
        %other = OpLabel   OpBranch %again   %again = OpLabel   OpBranch %head
        %after = OpLabel   {outside}"
    );
    compute(&globals, &body)
}

#[test]
fn a_store_that_others_wait_for_may_not_leave_the_loop() {
    for volatile in ["OpDecorate %turn Volatile", ""] {
        let upward = |in_loop| relay(volatile, "%0u", "OpIAdd", in_loop);
        check(&upward(true), &upward(false), &["different", "a wait that cannot end"]);
        check(&upward(true), &upward(true), &["same"]);
        check(&upward(false), &upward(false), &["same"]);
    }
}

#[test]
fn a_lane_may_wait_for_a_later_one() {
    let downward = |in_loop| relay("", "%3u", "OpISub", in_loop);
    check(&downward(true), &downward(true), &["same"]);
    check(&downward(true), &downward(false), &["different", "a wait that cannot end"]);
}

#[test]
fn a_derivative_may_not_move_into_divergent_control_flow() {
    // Both rows take it together or not at all, so its value is right: the quad is still not whole.
    let shader = |early, late| {
        fragment(&format!(
            "{early}   %row = OpCompositeExtract %float %position 1   %is_top = OpFOrdLessThan %bool %row %1f
            OpSelectionMerge %end None   OpBranchConditional %is_top %top %end
            %top = OpLabel   {late}   OpBranch %end   %end = OpLabel   %colour = OpPhi %float %slope %top %0f %entry"
        ))
    };
    let slope = "%slope = OpDPdxFine %float %x";
    check(&shader(slope, ""), &shader("", slope), &["different", "a derivative in divergent control flow at %"]);
    check(&shader("", slope), &shader(slope, ""), &["same"]);
}

#[test]
fn a_helpers_store_may_not_be_forwarded() {
    let shader = |demote, value| {
        let header = r#"OpEntryPoint Fragment %main "main"   OpDecorate %coord BuiltIn FragCoord
            OpDecorate %out Location 0   OpDecorate %floats ArrayStride 4   OpDecorate %Buffer Block
            OpMemberDecorate %Buffer 0 Offset 0   OpDecorate %data DescriptorSet 0   OpDecorate %data Binding 0"#;
        let globals = "%input = OpTypePointer Input %vec4   %coord = OpVariable %input Input
            %output = OpTypePointer Output %float   %out = OpVariable %output Output
            %floats = OpTypeRuntimeArray %float   %Buffer = OpTypeStruct %floats   %width = OpConstant %uint 64
            %buffer = OpTypePointer StorageBuffer %Buffer   %real = OpTypePointer StorageBuffer %float
            %data = OpVariable %buffer StorageBuffer";
        let body = format!(
            "%position = OpLoad %vec4 %coord   %whole = OpConvertFToU %uvec4 %position
            %column = OpCompositeExtract %uint %whole 0   %row = OpCompositeExtract %uint %whole 1
            %start = OpIMul %uint %row %width   %index = OpIAdd %uint %start %column
            %is_second = OpIEqual %bool %column %1u
            OpSelectionMerge %end None   OpBranchConditional %is_second %second %end
            %second = OpLabel   {demote}   OpBranch %end
            %end = OpLabel   %at = OpAccessChain %real %data %0u %index   OpStore %at %1f   %read = OpLoad %float %at
            %slope = OpDPdxFine %float {value}   OpStore %out %slope"
        );
        module(header, globals, &body)
    };
    // Without a demotion, the helpers are those at the edge of a primitive.
    for demote in ["OpDemoteToHelperInvocation", ""] {
        check(&shader(demote, "%read"), &shader(demote, "%1f"), &["different", "output location 0"]);
        check(&shader(demote, "%read"), &shader(demote, "%read"), &["same"]);
    }
}

/// Each file is what glslang made of a shader, and then what a faulty optimizer made of that.
#[test]
fn whole_shaders_that_were_miscompiled_are_caught() {
    for (text, expected) in [
        (include_str!("miscompiled/waterfall-merge.spvasm"), NOT_UNIFORM),
        (include_str!("miscompiled/waterfall-array-copy.spvasm"), NOT_UNIFORM),
        (include_str!("miscompiled/break-block-deadlock.spvasm"), ["different", "a wait that cannot end"]),
        (include_str!("miscompiled/helper-store-forwarding.spvasm"), ["different", "output location 0"]),
    ] {
        let (original, miscompiled) = text.split_once(";; miscompiled").unwrap();
        check(&assemble(original), &assemble(miscompiled), &expected);
        check(&assemble(original), &assemble(original), &["same"]);
    }
}
