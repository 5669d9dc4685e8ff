//! Control flow, memory and invocations that work together.

use crate::shader::{compute, job, results, shown, words};
use spvopt_interpreter::{Buffer, Job, Resource, run};

const SHARED: &str = "%four = OpTypeArray %uint %4u   %shared_four = OpTypePointer Workgroup %four
    %shared_word = OpTypePointer Workgroup %uint   %shared = OpVariable %shared_four Workgroup";
const BARRIER: &str = "OpControlBarrier %workgroup %workgroup %0u";

/// Each invocation reads what its neighbour wrote.
pub fn exchange(has_barrier: bool) -> Vec<u32> {
    let body = format!(
        "%own = OpAccessChain %shared_word %shared %id   OpStore %own %x   {}
        %other = OpBitwiseXor %uint %id %1u   %theirs = OpAccessChain %shared_word %shared %other
        %y = OpLoad %uint %theirs",
        if has_barrier { BARRIER } else { "" }
    );
    compute(SHARED, &body)
}

/// Invocation `id` goes round `id` times. It counts who is with it in each trip, as it breaks, and after the loop.
pub fn divergent_loop() -> Vec<u32> {
    compute(
        "%100u = OpConstant %uint 100   %counter = OpTypeFunction %uint
        %count = OpFunction %uint None %counter   %start = OpLabel
        %active = OpGroupNonUniformIAdd %uint %subgroup Reduce %1u   OpReturnValue %active   OpFunctionEnd",
        "OpBranch %header
        %header = OpLabel   %i = OpPhi %uint %0u %entry %next %latch   %sum = OpPhi %uint %0u %entry %more %latch
        OpLoopMerge %exit %latch None   OpBranch %test
        %test = OpLabel   %done = OpIEqual %bool %i %id   OpSelectionMerge %stay None
        OpBranchConditional %done %leave %stay
        %leave = OpLabel   %leaving = OpFunctionCall %uint %count   OpBranch %exit
        %exit = OpLabel   %after = OpFunctionCall %uint %count   %both = OpIMul %uint %after %leaving
        %hundreds = OpIMul %uint %both %100u   OpBranch %end
        %stay = OpLabel   OpBranch %latch
        %latch = OpLabel   %staying = OpFunctionCall %uint %count   %more = OpIAdd %uint %sum %staying
        %next = OpIAdd %uint %i %1u   OpBranch %header
        %end = OpLabel   %y = OpIAdd %uint %hundreds %sum",
    )
}

#[test]
fn invocations_meet_again_at_continue_targets_and_merge_blocks() {
    assert_eq!(results(&divergent_loop()), "400 403 405 406");
}

#[test]
fn phis_read_the_values_from_before_the_edge() {
    let body = "OpBranch %loop
        %loop = OpLabel   %a = OpPhi %uint %x %entry %y %loop   %y = OpPhi %uint %id %entry %a %loop
        %i = OpPhi %uint %0u %entry %next %loop   %next = OpIAdd %uint %i %1u   %again = OpULessThan %bool %i %id
        OpLoopMerge %exit %loop None   OpBranchConditional %again %loop %exit   %exit = OpLabel";
    assert_eq!(results(&compute("", body)), "0 20 2 40");
}

#[test]
fn a_switch_matches_all_64_bits_and_falls_through() {
    let body = "%wide = OpUConvert %ulong %id   OpSelectionMerge %end None
        OpSwitch %wide %end 0x100000000 %one 1 %one 2 %two
        %one = OpLabel   OpBranch %two
        %two = OpLabel   %fell = OpPhi %uint %4u %one %3u %entry   OpBranch %end
        %end = OpLabel   %y = OpPhi %uint %fell %two %x %entry";
    assert_eq!(results(&compute("", body)), "10 4 3 40");
}

#[test]
fn a_variable_starts_afresh_on_each_call() {
    let callee = "%local = OpTypePointer Function %uint   %unary = OpTypeFunction %uint %uint
        %swap = OpFunction %uint None %unary   %new = OpFunctionParameter %uint   %start = OpLabel
        %kept = OpVariable %local Function   %old = OpLoad %uint %kept   OpStore %kept %new
        OpReturnValue %old   OpFunctionEnd";
    let body = "%first = OpFunctionCall %uint %swap %x   %y = OpFunctionCall %uint %swap %x";
    assert_eq!(results(&compute(callee, body)), "undefined undefined undefined undefined");
}

#[test]
fn a_barrier_orders_shared_memory() {
    assert_eq!(results(&exchange(true)), "20 10 40 30");
    assert!(results(&exchange(false)).starts_with("undefined behaviour: a data race"));
}

#[test]
fn atomics_do_not_race_with_each_other() {
    let counter = "%counter = OpAccessChain %word %src %0u %0u   %y = OpAtomicIAdd %uint %counter %1u %0u %x";
    let ordered = compute("", &format!("{BARRIER} {counter}"));
    assert_eq!(results(&ordered), "110 10 20 40 70");
    let mixed = format!("{counter}   %plain = OpLoad %uint %counter");
    assert!(results(&compute("", &mixed)).contains("a data race"));
}

#[test]
fn group_operations_combine_lanes() {
    for (operation, expected) in [
        ("OpGroupNonUniformIAdd %uint %subgroup InclusiveScan %x", "10 30 60 100"),
        ("OpGroupNonUniformUMin %uint %subgroup ExclusiveScan %x", "4294967295 10 10 10"),
        ("OpGroupNonUniformUMax %uint %subgroup ClusteredReduce %x %2u", "20 20 40 40"),
        ("OpGroupNonUniformShuffleUp %uint %subgroup %x %1u", "undefined 10 20 30"),
        ("OpGroupNonUniformQuadSwap %uint %subgroup %x %2u", "40 30 20 10"),
        ("OpGroupNonUniformRotateKHR %uint %subgroup %x %1u %4u", "20 30 40 10"),
        ("OpGroupNonUniformBroadcastFirst %uint %subgroup %x", "10 10 10 10"),
        ("OpGroupNonUniformBallotBitCount %uint %subgroup ExclusiveScan %ballot", "0 1 1 2"),
        ("OpGroupNonUniformBallotFindMSB %uint %subgroup %ballot", "3 3 3 3"),
        ("OpGroupIAdd %uint %workgroup Reduce %x", "100 100 100 100"),
    ] {
        let ballot = "%votes = OpINotEqual %bool %id %1u   %ballot = OpGroupNonUniformBallot %uvec4 %subgroup %votes";
        assert_eq!(results(&compute("", &format!("{ballot} %y = {operation}"))), expected, "{operation}");
    }
}

#[test]
fn cooperative_matrices_multiply() {
    let types = "%A = OpTypeCooperativeMatrixKHR %uint %subgroup %2u %2u %0u
        %C = OpTypeCooperativeMatrixKHR %uint %subgroup %2u %2u %2u   %ones = OpConstantComposite %C %1u";
    let body = "%from = OpAccessChain %word %src %0u %0u   %to = OpAccessChain %word %dst %0u %0u
        %a = OpCooperativeMatrixLoadKHR %A %from %0u %2u   %b = OpCooperativeMatrixLoadKHR %A %from %1u %2u
        %c = OpCooperativeMatrixMulAddKHR %C %a %b %ones   OpCooperativeMatrixStoreKHR %to %c %0u %2u
        %y = OpLoad %uint %out";
    assert_eq!(shown(run(&compute(types, body), &Job { subgroup_size: 4, ..job([]) })), "501 1101 1101 2501");
}

pub fn row_major_matrix() -> Vec<u32> {
    compute(
        "OpDecorate %Push Block   OpMemberDecorate %Push 0 Offset 4
        OpMemberDecorate %Push 0 RowMajor   OpMemberDecorate %Push 0 MatrixStride 12
        %mat2 = OpTypeMatrix %vec2 2   %Push = OpTypeStruct %mat2   %push_block = OpTypePointer PushConstant %Push
        %push_column = OpTypePointer PushConstant %vec2   %push = OpVariable %push_block PushConstant",
        "%which = OpUDiv %uint %id %2u   %row = OpUMod %uint %id %2u
        %at = OpAccessChain %push_column %push %0u %which   %column = OpLoad %vec2 %at
        %element = OpVectorExtractDynamic %float %column %row   %y = OpBitcast %uint %element",
    )
}

#[test]
fn explicit_layouts_are_followed() {
    let push = words(Resource::PushConstants, &[0, 1, 2, 3, 4, 5]);
    assert_eq!(shown(run(&row_major_matrix(), &job([push]))), "1 4 2 5");
}

#[test]
fn physical_pointers_reach_memory_by_address() {
    let types = "OpDecorate %pointer ArrayStride 8   %pointer = OpTypePointer PhysicalStorageBuffer %uint
        %address = OpConstant %ulong 0x100000004";
    let body = "%base = OpConvertUToPtr %pointer %address   %at = OpPtrAccessChain %pointer %base %id
        %y = OpLoad %uint %at Aligned 4";
    let memory = Buffer { element: 1, ..words(Resource::Physical, &[0, 1, 2, 3, 4, 5, 6, 7]) };
    assert_eq!(shown(run(&compute(types, body), &job([memory]))), "1 3 5 7");
}

#[test]
fn an_untyped_pointer_takes_its_type_from_each_access() {
    let view = "OpDecorate %view DescriptorSet 0   OpDecorate %view Binding 0   %byte = OpTypeInt 8 0
        %untyped = OpTypeUntypedPointerKHR StorageBuffer   %view = OpUntypedVariableKHR %untyped StorageBuffer %Buffer";
    let body = "%at = OpUntypedAccessChainKHR %untyped %Buffer %view %0u %id   %low = OpLoad %byte %at
        %wide = OpUConvert %uint %low   %length = OpUntypedArrayLengthKHR %uint %Buffer %view 0
        %y = OpIAdd %uint %wide %length";
    assert_eq!(results(&compute(view, body)), "14 24 34 44");
}

#[test]
fn workgroup_blocks_overlap_and_share_an_initializer() {
    let blocks = "OpDecorate %Block Block   OpMemberDecorate %Block 0 Offset 0   %Block = OpTypeStruct %uint
        %block = OpTypePointer Workgroup %Block   %member = OpTypePointer Workgroup %uint   %null = OpConstantNull %Block
        %used = OpVariable %block Workgroup   %zeroed = OpVariable %block Workgroup %null";
    assert_eq!(results(&compute(blocks, "%at = OpAccessChain %member %used %0u   %y = OpLoad %uint %at")), "0 0 0 0");
}

#[test]
fn an_array_has_the_length_of_its_buffer() {
    assert_eq!(results(&compute("", "%y = OpArrayLength %uint %src 0")), "4 4 4 4");
}

#[test]
fn specialization_reaches_derived_constants() {
    let constants = "OpDecorate %n SpecId 7   %n = OpSpecConstant %uint 2   %square = OpSpecConstantOp %uint IMul %n %n
        %sized = OpTypeArray %uint %square";
    let module = compute(constants, "%y = OpIAdd %uint %square %id");
    let with = |value: &str| shown(run(&module, &Job { spec_constants: [(7, value.into())].into(), ..job([]) }));
    assert_eq!(results(&module), "4 5 6 7");
    assert_eq!(with("3"), "9 10 11 12");
    assert!(with("0").starts_with("an array whose length is not positive"));
    assert!(with("1.5").starts_with("a value that does not fit"));
}

#[test]
fn a_run_stops_with_its_cause() {
    for (body, cause) in [
        ("%y = OpUDiv %uint %x %id", "undefined behaviour: a division by zero"),
        ("%y = OpUMod %uint %x %undef", "undefined behaviour: a division by zero or by an undefined value"),
        ("%at = OpAccessChain %word %src %0u %x   %y = OpLoad %uint %at", "undefined behaviour: an access outside"),
        ("OpSwitch %undef %next   %next = OpLabel   %y = OpUndef %uint", "undefined behaviour: a branch on"),
        ("OpUnreachable   %next = OpLabel   %y = OpUndef %uint", "undefined behaviour: code that is said"),
        (
            "OpBranch %spin   %spin = OpLabel   OpBranch %spin   %next = OpLabel   %y = OpUndef %uint",
            "the fuel ran out",
        ),
        ("%y = OpReadClockKHR %uint %subgroup", "an instruction that is not modelled at %"),
        ("%y = OpFunctionCall %void %main", "recursion"),
    ] {
        let message = results(&compute("", body));
        assert!(message.starts_with(cause), "{body}: {message}");
    }
}
