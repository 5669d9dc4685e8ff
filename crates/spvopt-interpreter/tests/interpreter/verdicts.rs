//! What counts as the same, as different, and as proving nothing.

use crate::execution::exchange;
use crate::shader::compute;
use crate::stages::{fragment, sample, slope_after};
use spvopt_interpreter::{Options, verify};

#[track_caller]
pub fn check_with(options: &Options, first: &[u32], second: &[u32], expected: &[&str]) {
    let verdict = verify(first, second, options).to_string();
    assert!(verdict.starts_with(expected[0]) && expected.iter().all(|part| verdict.contains(part)), "{verdict}");
}

#[track_caller]
pub fn check(first: &[u32], second: &[u32], expected: &[&str]) {
    check_with(&Options { fuel: 100_000, budget: 1_000_000, ..Options::default() }, first, second, expected);
}

fn plain(body: &str) -> Vec<u32> {
    compute("", body)
}

/// A compute shader that reads the floats `%a` and `%b`, and writes `%result`.
pub fn floats(globals: &str, body: &str) -> Vec<u32> {
    let globals = format!(
        "OpDecorate %floats_in DescriptorSet 2   OpDecorate %floats_in Binding 0   OpDecorate %Pair Block
        OpDecorate %floats_out DescriptorSet 2   OpDecorate %floats_out Binding 1   OpDecorate %pairs ArrayStride 8
        OpMemberDecorate %Pair 0 Offset 0   %pairs = OpTypeRuntimeArray %vec2   %Pair = OpTypeStruct %pairs
        %block = OpTypePointer StorageBuffer %Pair   %real = OpTypePointer StorageBuffer %float
        %floats_in = OpVariable %block StorageBuffer   %floats_out = OpVariable %block StorageBuffer   {globals}"
    );
    let body = format!(
        "%at_a = OpAccessChain %real %floats_in %0u %id %0u   %a = OpLoad %float %at_a
        %at_b = OpAccessChain %real %floats_in %0u %id %1u   %b = OpLoad %float %at_b   {body}
        %at_result = OpAccessChain %real %floats_out %0u %id %0u   OpStore %at_result %result   %y = OpUndef %uint"
    );
    compute(&globals, &body)
}

#[test]
fn a_difference_names_its_place_and_both_values() {
    let (first, second) = (plain("%y = OpIAdd %uint %id %1u"), plain("%y = OpBitwiseOr %uint %id %1u"));
    check(&first, &second, &["different", "seed 0", "set 0, binding 1, byte 4 is 2 in the first module and 1 in"]);
}

#[test]
fn edge_values_are_tried() {
    let halved = |shift| plain(&format!("%y = {shift} %uint %x %1u"));
    check(&plain("%y = OpUDiv %uint %x %2u"), &halved("OpShiftRightLogical"), &["same"]);
    check(&plain("%y = OpSDiv %uint %x %2u"), &halved("OpShiftRightArithmetic"), &["different"]);
}

#[test]
fn only_the_first_module_may_be_undefined() {
    let choose = |otherwise| plain(&format!("%odd = OpIEqual %bool %id %1u   %y = OpSelect %uint %odd %x {otherwise}"));
    check(&choose("%undef"), &choose("%3u"), &["same"]);
    check(&choose("%3u"), &choose("%undef"), &["different", "undefined in the second"]);
    check(&plain("%y = OpCopyObject %uint %undef"), &choose("%3u"), &["no verdict", "writes nothing"]);
}

#[test]
fn undefined_behaviour_counts_only_against_the_second_module() {
    let (safe, faulty) =
        (plain("%y = OpCopyObject %uint %x"), plain("%z = OpUDiv %uint %x %id   %y = OpCopyObject %uint %x"));
    check(&safe, &faulty, &["different", "division by zero"]);
    check(&faulty, &safe, &["no verdict", "division by zero"]);
}

#[test]
fn a_second_module_that_never_ends_differs() {
    let endless = plain("OpBranch %spin   %spin = OpLabel   OpBranch %spin   %next = OpLabel   %y = OpUndef %uint");
    check(&plain("%y = OpCopyObject %uint %x"), &endless, &["different", "fuel"]);
}

#[test]
fn a_dropped_barrier_is_seen_and_a_race_proves_nothing() {
    check(&exchange(true), &exchange(false), &["different"]);
    check(&exchange(false), &exchange(true), &["no verdict", "a data race"]);
}

#[test]
fn a_stray_store_differs_unless_it_changes_nothing() {
    let storing = |value| plain(&format!("OpStore %in {value}   %y = OpCopyObject %uint %x"));
    check(&plain("%y = OpCopyObject %uint %x"), &storing("%x"), &["same"]);
    check(&plain("%y = OpCopyObject %uint %x"), &storing("%0u"), &["different", "binding 0"]);
    check(&storing("%0u"), &plain("%y = OpCopyObject %uint %x"), &["different", "binding 0"]);
}

#[test]
fn a_load_may_not_escape_its_length_check() {
    let guarded = |early, late| {
        plain(&format!(
            "%length = OpArrayLength %uint %src 0   %far = OpIMul %uint %id %4u   %at = OpAccessChain %word %src %0u %far
            {early}   %fits = OpULessThan %bool %far %length   OpBranchConditional %fits %read %end
            %read = OpLabel   {late}   OpBranch %end   %end = OpLabel   %y = OpPhi %uint %value %read %0u %entry"
        ))
    };
    let load = "%value = OpLoad %uint %at";
    check(&guarded("", load), &guarded(load, ""), &["different", "outside a buffer"]);
}

#[test]
fn inputs_do_not_depend_on_declarations() {
    let reading = |members: &str, offsets: &str, member: &str| {
        let globals = format!(
            "OpDecorate %Push Block   {offsets}   %Push = OpTypeStruct {members}
            %block = OpTypePointer PushConstant %Push   %member = OpTypePointer PushConstant %uint
            %push = OpVariable %block PushConstant"
        );
        compute(&globals, &format!("%at = OpAccessChain %member %push {member}   %y = OpLoad %uint %at"))
    };
    let whole = reading("%float %uint", "OpMemberDecorate %Push 0 Offset 0   OpMemberDecorate %Push 1 Offset 4", "%1u");
    check(&whole, &reading("%uint", "OpMemberDecorate %Push 0 Offset 4", "%0u"), &["same"]);
    check(&whole, &reading("%uint", "OpMemberDecorate %Push 0 Offset 0", "%0u"), &["different"]);
}

#[test]
fn steering_finds_a_block_behind_a_magic_number() {
    let hidden = |value| {
        let body = format!(
            "%hit = OpIEqual %bool %x %magic   OpBranchConditional %hit %rare %end   %rare = OpLabel   OpBranch %end
            %end = OpLabel   %y = OpPhi %uint {value} %rare %0u %entry"
        );
        compute("%magic = OpConstant %uint 0x5eed1234", &body)
    };
    check(&hidden("%1u"), &hidden("%2u"), &["different"]);
    check(&hidden("%1u"), &hidden("%1u"), &["same", "3 of 3 blocks"]);
    check_with(&Options::quick(16), &hidden("%1u"), &hidden("%2u"), &["same", "2 of 3 blocks"]);
}

#[test]
fn specialization_constants_vary_unless_they_are_held() {
    let open = compute("OpDecorate %n SpecId 3   %n = OpSpecConstant %uint 4", "%y = OpIAdd %uint %x %n");
    let (frozen, other) = (plain("%y = OpIAdd %uint %x %4u"), plain("%y = OpIAdd %uint %x %2u"));
    check_with(&Options::quick(2), &open, &frozen, &["different", "spec 3="]);
    check_with(&Options { varies_spec_constants: false, ..Options::default() }, &open, &frozen, &["same"]);
    check_with(&Options { spec_constants: [(3, "2".into())].into(), ..Options::default() }, &open, &other, &["same"]);
}

#[test]
fn legal_changes_in_rounding_pass_unless_floats_are_strict() {
    let constants = "%big = OpConstant %float 4096   %tenth = OpConstant %float 0.1
        %ten = OpConstant %float 10";
    for (first, second) in [
        ("%sum = OpFAdd %float %a %big   %result = OpFSub %float %sum %big", "%result = OpCopyObject %float %a"),
        ("%result = OpFMul %float %a %0f", "%result = OpCopyObject %float %0f"),
        ("%p = OpFMul %float %a %b   %result = OpFAdd %float %p %a", "%result = OpExtInst %float %glsl Fma %a %b %a"),
        (
            "%p = OpFMul %float %a %tenth   %q = OpFMul %float %p %ten   %result = OpExtInst %float %glsl Floor %q",
            "%result = OpExtInst %float %glsl Floor %a",
        ),
    ] {
        let (first, second) = (floats(constants, first), floats(constants, second));
        check(&first, &second, &["same"]);
        check_with(&Options { strict_floats: true, ..Options::default() }, &first, &second, &["different"]);
    }
}

#[test]
fn a_fraction_that_cancellation_wipes_out_raises_no_alarm() {
    let fraction = |body: &str| {
        floats("%big = OpConstant %float 1e8", &format!("{body}   %result = OpExtInst %float %glsl Fract %c"))
    };
    let cancelled = "%far = OpFMul %float %b %big   %sum = OpFAdd %float %a %far   %c = OpFSub %float %sum %far";
    check(&fraction(cancelled), &fraction("%c = OpCopyObject %float %a"), &["same"]);
}

#[test]
fn a_small_wrong_factor_is_not_put_down_to_rounding() {
    let scaled =
        |factor| floats(&format!("%factor = OpConstant %float {factor}"), "%result = OpFMul %float %a %factor");
    check(&scaled("0.3"), &scaled("0.30001"), &["different"]);
}

#[test]
fn an_undefined_float_is_not_put_down_to_rounding() {
    let product = |factor| floats("%unset = OpUndef %float", &format!("%result = OpFMul %float %a {factor}"));
    check_with(&Options::quick(1), &product("%b"), &product("%unset"), &["different"]);
}

#[test]
fn float_controls_withdraw_the_licence() {
    let preserving = |body| floats("OpExecutionMode %main SignedZeroInfNanPreserve 32", body);
    check(
        &preserving("%result = OpFMul %float %a %0f"),
        &preserving("%result = OpCopyObject %float %0f"),
        &["different"],
    );
}

#[test]
fn the_bits_of_a_computed_nan_are_not_compared() {
    let strict = Options { strict_floats: true, ..Options::default() };
    let bits = |op| plain(&format!("%a = OpBitcast %float %x   %b = {op}   %y = OpBitcast %uint %b"));
    check_with(&strict, &bits("OpFMul %float %a %1f"), &bits("OpCopyObject %float %a"), &["same"]);
    check_with(&strict, &bits("OpCopyObject %float %a"), &bits("OpFMul %float %a %1f"), &["different"]);
}

#[test]
fn fragments_differ_in_samples_and_discards() {
    check(&sample("%0f"), &sample("%0f"), &["same"]);
    check(&sample("%0f"), &sample("%1f"), &["different", "output location 0"]);
    check(
        &slope_after("OpDemoteToHelperInvocation   OpBranch %kept"),
        &slope_after("OpBranch %kept"),
        &["different", "discard"],
    );
}

#[test]
fn an_implicit_level_may_not_sink_into_a_branch() {
    let sampling = |early, late| {
        fragment(&format!(
            "%image = OpLoad %Sampled %texture   {early}   %is_left = OpFOrdLessThan %bool %x %1f
            OpSelectionMerge %end None   OpBranchConditional %is_left %left %end
            %left = OpLabel   {late}   %red = OpCompositeExtract %float %texel 0   OpBranch %end
            %end = OpLabel   %colour = OpPhi %float %red %left %0f %entry"
        ))
    };
    let sample = "%texel = OpImageSampleImplicitLod %vec4 %image %position";
    check(&sampling(sample, ""), &sampling("", sample), &["different", "divergent control flow"]);
    check(&sampling("", sample), &sampling(sample, ""), &["same"]);
}

#[test]
fn entry_points_must_match_and_modules_must_decode() {
    let shader = plain("%y = OpCopyObject %uint %x");
    check(&shader, &fragment("%colour = OpCopyObject %float %x"), &["different", "is not in the second module"]);
    check(&shader, &shader[..shader.len() - 4], &["no verdict", "in the second module"]);
    check(&[], &shader, &["no verdict", "in the first module"]);
}
