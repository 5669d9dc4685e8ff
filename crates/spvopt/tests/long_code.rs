//! What depends on the length or the depth of code, and is too long for a file test.

use spvopt::{Optimizer, Verdict};

const PRELUDE: &str = include_str!("passes/prelude.spvasm");

/// The output for a function that starts by reading `%x`, which must compute the same.
fn optimized(flag: &str, code: &str) -> String {
    let text = format!(
        "{} %main = OpFunction %void None %main_type %entry = OpLabel
        %in = OpAccessChain %word_pointer %input %uint_0 %uint_0 %x = OpLoad %uint %in
        %out = OpAccessChain %word_pointer %output %uint_0 %uint_0 {code} OpReturn OpFunctionEnd",
        PRELUDE.replace("\"main\"", "\"main\" %input %output")
    );
    checked(flag, text)
}

/// The same for a kernel, whose parameters are `%out` and `%x`.
fn optimized_kernel(flag: &str, code: &str) -> String {
    let text = format!(
        "OpCapability Addresses OpCapability Kernel OpMemoryModel Physical32 OpenCL OpEntryPoint Kernel %main \"main\"
        %void = OpTypeVoid %bool = OpTypeBool %uint = OpTypeInt 32 0 %pointer = OpTypePointer CrossWorkgroup %uint
        %uint_0 = OpConstant %uint 0 %uint_1 = OpConstant %uint 1 %uint_3 = OpConstant %uint 3
        %main_type = OpTypeFunction %void %pointer %uint %main = OpFunction %void None %main_type
        %out = OpFunctionParameter %pointer %x = OpFunctionParameter %uint %entry = OpLabel
        {code} OpReturn OpFunctionEnd"
    );
    checked(flag, text)
}

fn checked(flag: &str, text: String) -> String {
    let input = spvopt::assemble(text, &Default::default()).unwrap();
    let output = Optimizer::new().pass(flag).unwrap().run(&input).unwrap();
    let verdict = spvopt::verify(&input, &output, &Default::default());
    assert!(matches!(verdict, Verdict::Same(_)), "{flag}: {verdict:?}");
    spvopt::disassemble(&output, &Default::default()).unwrap()
}

#[test]
fn a_condition_is_tested_again_after_a_long_arm() {
    let branches_left = |length: usize| {
        let steps: String = (0..length).map(|n| format!("%v{} = OpBitReverse %uint %v{n}\n", n + 1)).collect();
        let code = format!(
            "%v0 = OpNot %uint %x %c = OpULessThan %bool %x %uint_7
            OpSelectionMerge %between None OpBranchConditional %c %first %between
            %first = OpLabel {steps} OpStore %out %v{length} OpBranch %between
            %between = OpLabel OpSelectionMerge %end None OpBranchConditional %c %second %end
            %second = OpLabel OpStore %in %v0 OpBranch %end %end = OpLabel"
        );
        optimized("--merge-selections", &code).matches("OpBranchConditional").count()
    };
    assert_eq!([branches_left(10), branches_left(200)], [1, 2]);
}

/// Loops around some code, whose counters are `%i0` and up. The outermost runs `trips` times, and the others once.
fn nest(depth: usize, trips: &str, control: &str, innermost: &str) -> String {
    let open = "OpBranch %before# %before# = OpLabel OpBranch %head#
        %head# = OpLabel %i# = OpPhi %uint %uint_0 %before# %next# %latch# %more# = OpULessThan %bool %i# TRIPS
        OpLoopMerge %done# %latch# CONTROL OpBranchConditional %more# %body# %done# %body# = OpLabel\n";
    let close =
        "OpBranch %latch# %latch# = OpLabel %next# = OpIAdd %uint %i# %uint_1 OpBranch %head# %done# = OpLabel\n";
    let open = |level| open.replace("TRIPS", if level == 0 { trips } else { "%uint_1" }).replace("CONTROL", control);
    let mut code: String = (0..depth).map(|level| open(level).replace('#', &level.to_string())).collect();
    code += innermost;
    code.extend((0..depth).rev().map(|level| close.replace('#', &level.to_string())));
    code
}

const TALL: usize = 40;

fn loops_in(text: &str) -> usize {
    text.matches("OpLoopMerge").count()
}

/// How many loops begin before the first of some instruction.
fn loops_before(text: &str, op: &str) -> usize {
    loops_in(text.split_once(op).unwrap().0)
}

/// Code that stores a value to the output's element `%i0 + offset`.
fn store(offset: &str, value: &str) -> String {
    format!(
        "%at_{value} = OpIAdd %uint %i0 {offset} %to_{value} = OpAccessChain %word_pointer %output %uint_0 %at_{value}
        OpStore %to_{value} %{value}\n"
    )
}

/// A selection that runs some code.
fn only_if(condition: &str, code: &str) -> String {
    format!(
        "%c = {condition} OpSelectionMerge %join None OpBranchConditional %c %then %join
        %then = OpLabel {code} OpBranch %join %join = OpLabel\n"
    )
}

#[test]
fn the_tallest_nest_is_unrolled() {
    let code = nest(1000, "%uint_3", "Unroll", &store("%uint_0", "x"));
    assert_eq!(["-O", "--loop-unroll"].map(|flag| loops_in(&optimized(flag, &code))), [0; 2]);
}

#[test]
fn a_tall_nest_that_breaks_is_unrolled() {
    let leave =
        format!("%c = OpULessThan %bool %x %uint_7 OpBranchConditional %c %done{} %on %on = OpLabel\n", TALL - 1);
    let code = nest(TALL, "%uint_2", "Unroll", &(leave + &store("%uint_0", "x")));
    assert_eq!(loops_in(&optimized("--loop-unroll", &code)), 0);
}

#[test]
fn a_tall_nest_is_unswitched_at_the_top() {
    let code = nest(TALL, "%uint_3", "None", &only_if("OpULessThan %bool %x %uint_7", &store("%uint_0", "x")));
    let text = optimized("--loop-unswitch", &code);
    assert_eq!([loops_in(&text), loops_before(&text, "OpSelectionMerge")], [2 * TALL, 0]);
}

#[test]
fn a_tall_nest_is_unswitched_below_the_loop_that_its_condition_varies_in() {
    let code = nest(TALL, "%uint_3", "None", &only_if("OpUGreaterThan %bool %x %i1", &store("%uint_0", "x")));
    let text = optimized("--loop-unswitch", &code);
    assert_eq!([loops_in(&text), loops_before(&text, "OpSelectionMerge")], [2 * TALL - 2, 2]);
}

#[test]
fn a_tall_nest_is_peeled_at_the_top() {
    let code = nest(TALL, "%uint_3", "None", &only_if("OpIEqual %bool %i0 %uint_0", &store("%uint_0", "x")));
    let text = optimized("--loop-peeling", &code);
    assert_eq!([loops_in(&text), text.matches("OpSelectionMerge").count()], [2 * TALL - 1, 0]);
}

#[test]
fn a_tall_nest_is_split_at_the_top() {
    let work = format!("%y = OpNot %uint %x {} {}", store("%uint_0", "x"), store("%uint_4", "y"));
    assert_eq!(loops_in(&optimized("--loop-fission=4", &nest(TALL, "%uint_3", "None", &work))), 2 * TALL);
}

/// The same code with other names for what [`nest`] and [`store`] define.
fn renamed(code: &str, prefix: &str) -> String {
    let is_own = |word: &str| {
        ["%before", "%head", "%more", "%body", "%latch", "%next", "%done", "%at_", "%to_", "%i"]
            .iter()
            .any(|start| word.starts_with(start))
    };
    let rename = |word: &str| if is_own(word) { format!("%{prefix}{} ", &word[1..]) } else { format!("{word} ") };
    code.split_whitespace().map(rename).collect()
}

#[test]
fn tall_nests_are_fused_from_the_top() {
    let [first, second] = ["%uint_0", "%uint_4"].map(|offset| nest(TALL, "%uint_3", "None", &store(offset, "x")));
    let text = optimized("--loop-fusion=100", &(first + &renamed(&second, "second_")));
    assert_eq!(loops_in(&text), 2 * TALL - 16);
}

#[test]
fn a_long_chain_is_fused_whole() {
    let link = nest(1, "%uint_3", "None", &store("%uint_0", "i0"));
    let code: String = (0..700).map(|number| renamed(&link, &format!("link{number}_"))).collect();
    assert_eq!(loops_in(&optimized("--loop-fusion=8", &code)), 1);
}

#[test]
fn the_top_of_a_tall_nest_gets_a_new_counter() {
    let code = nest(TALL, "%uint_3", "None", &format!("%y = OpIMul %uint %i0 %uint_7 {}", store("%uint_0", "y")));
    assert!(!optimized("--strength-reduction", &code).contains("OpIMul"));
}

#[test]
fn a_load_that_is_certain_to_run_leaves_a_tall_nest() {
    let work = "%y = OpLoad %uint %in %z = OpUDiv %uint %y %uint_7 %sum = OpIAdd %uint %z %i0\n";
    let code = nest(TALL, "%uint_3", "None", work) + "OpStore %out %x\n";
    assert_eq!(loops_before(&optimized("--loop-invariant-code-motion", &code), "OpUDiv"), 0);
}

#[test]
fn a_kernels_nest_is_transformed_whether_or_not_it_is_regular() {
    let work = "%y = OpIMul %uint %i0 %x %z = OpNot %uint %x %w = OpIAdd %uint %y %z
        %old = OpAtomicIAdd %uint %out %uint_1 %uint_0 %w\n";
    let regular = nest(TALL, "%uint_3", "Unroll", work);
    let guarded =
        format!("%c = OpULessThan %bool %x %uint_3 OpBranchConditional %c %done0 %on %on = OpLabel {regular}");
    // This break passes the merge block of the innermost loop.
    let leave = format!("%c = OpULessThan %bool %w %x OpBranchConditional %c %done{} %on %on = OpLabel\n", TALL - 2);
    let irregular = nest(TALL, "%uint_3", "Unroll", &(work.to_owned() + &leave));
    for code in [&regular, &guarded, &irregular] {
        assert_eq!(loops_before(&optimized_kernel("--loop-invariant-code-motion", code), "OpNot"), 0);
        assert!(!optimized_kernel("--strength-reduction", code).contains("OpIMul"));
        assert!(loops_in(&optimized_kernel("--loop-unroll", code)) < TALL);
    }
    assert_eq!(["-O", "--loop-unroll"].map(|flag| loops_in(&optimized_kernel(flag, &regular))), [0; 2]);
}

#[test]
fn a_value_sinks_past_many_loops() {
    let link = nest(1, "%uint_1", "None", "");
    let loops: String = (0..200).map(|number| renamed(&link, &format!("link{number}_"))).collect();
    let code = format!("%y = OpNot %uint %x {loops} {}", only_if("OpULessThan %bool %x %uint_7", "OpStore %out %y"));
    assert_eq!(loops_before(&optimized("--code-sink", &code), "OpNot"), 200);
}

#[test]
fn a_value_rises_through_a_tall_nest_as_far_as_its_operands_allow() {
    const DEPTH: usize = 14;
    let code = nest(
        DEPTH,
        "%uint_1",
        "None",
        "%square = OpIMul %uint %x %x %mixed = OpBitwiseXor %uint %square %i1 OpStore %out %mixed\n",
    );
    let text = optimized("--loop-invariant-code-motion", &code);
    assert_eq!(["OpIMul", "OpBitwiseXor", "OpStore"].map(|op| loops_before(&text, op)), [0, 2, DEPTH]);
}
