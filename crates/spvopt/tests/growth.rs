//! Shapes whose output would grow with the square of their size.

use spvopt::{AssembleOptions, Optimizer, TargetEnv};

const PRELUDE: &str = include_str!("passes/prelude.spvasm");

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|n| line(n) + "\n").collect()
}

/// The output's text, for a function that has `%x` from the input and leaves `%result`.
fn optimized(flag: &str, declarations: &str, variables: &str, code: &str) -> String {
    let text = format!(
        "{PRELUDE}{declarations} %main = OpFunction %void None %main_type %entry = OpLabel {variables}
        %from = OpAccessChain %word_pointer %input %uint_0 %uint_0 %x = OpLoad %uint %from {code}
        %to = OpAccessChain %word_pointer %output %uint_0 %uint_0 OpStore %to %result OpReturn OpFunctionEnd"
    );
    let input = spvopt::assemble(text, &AssembleOptions::new().target_env(TargetEnv::VULKAN_1_1)).unwrap();
    let output = Optimizer::new().pass(flag).unwrap().run(&input).unwrap();
    assert!(output.len() < 2 * input.len(), "{} words became {}", input.len(), output.len());
    spvopt::disassemble(&output, &Default::default()).unwrap()
}

/// How many variables are left of a switch whose every case writes one of its own, and `%last`.
fn variables_left(cases: usize, is_read_after: bool) -> usize {
    let variables = lines(cases, |n| format!("%v{n} = OpVariable %local_uint Function %uint_1"));
    let targets = lines(cases, |n| format!("{n} %case{n}"));
    let arms = lines(cases, |n| {
        format!("%case{n} = OpLabel OpStore %v{n} %x %a{n} = OpLoad %uint %v{n} OpStore %last %a{n} OpBranch %join")
    });
    let reads = if is_read_after { cases } else { 0 };
    let sums = lines(reads, |n| format!("%b{n} = OpLoad %uint %v{n} %sum{} = OpIAdd %uint %sum{n} %b{n}", n + 1));
    let code = format!(
        "OpSelectionMerge %join None OpSwitch %x %join {targets} {arms} %join = OpLabel
        %sum0 = OpLoad %uint %last {sums} %result = OpCopyObject %uint %sum{reads}"
    );
    let variables = format!("%last = OpVariable %local_uint Function %uint_0 {variables}");
    optimized("--ssa-rewrite", "", &variables, &code)
        .lines()
        .filter(|line| line.contains("OpVariable") && line.contains(" Function"))
        .count()
}

#[test]
fn variables_stay_in_memory_only_if_their_phis_would_be_out_of_proportion() {
    assert_eq!(variables_left(10, true), 0);
    assert_eq!(variables_left(300, false), 0);
    assert_eq!(variables_left(300, true), 300);
}

#[test]
fn copies_of_a_wide_aggregate_cost_nothing() {
    const WIDTH: usize = 200;
    let declarations = format!(
        "%width = OpConstant %uint {WIDTH} %Wide = OpTypeArray %uint %width %local_wide = OpTypePointer Function %Wide
        %zeros = OpConstantNull %Wide {}",
        lines(WIDTH, |n| format!("%n{n} = OpConstant %int {n}"))
    );
    let variables = lines(WIDTH + 1, |n| format!("%copy{n} = OpVariable %local_wide Function %zeros"));
    let steps = lines(WIDTH, |n| {
        format!(
            "%whole{n} = OpLoad %Wide %copy{n} OpStore %copy{next} %whole{n}
            %old{n} = OpAccessChain %local_uint %copy{next} %n{half} %a{n} = OpLoad %uint %old{n}
            %c{n} = OpULessThan %bool %a{n} %x OpSelectionMerge %join{n} None OpBranchConditional %c{n} %then{n} %join{n}
            %then{n} = OpLabel %b{n} = OpIAdd %uint %a{n} %x
            %new{n} = OpAccessChain %local_uint %copy{next} %n{n} OpStore %new{n} %b{n} OpBranch %join{n}
            %join{n} = OpLabel",
            next = n + 1,
            half = n / 2
        )
    });
    let last = format!("%end = OpAccessChain %local_uint %copy{WIDTH} %n{} %result = OpLoad %uint %end", WIDTH - 1);
    let output = optimized("-O", &declarations, &variables, &(steps + &last));
    assert!(!output.contains("OpComposite") && !output.contains("OpTypeArray"), "{output}");
}

/// Each function calls the next, and again under a flag that `main` gives as false. The flag goes through variables, as
/// in glslang's output.
#[test]
fn a_long_chain_of_shared_functions_is_inlined_without_its_dead_calls() {
    const LENGTH: usize = 600;
    let start =
        "%f# = OpFunction %uint None %link %a# = OpFunctionParameter %uint %flag# = OpFunctionParameter %local_bool
        %start# = OpLabel %first# = OpVariable %local_bool Function %second# = OpVariable %local_bool Function
        %twice# = OpLoad %bool %flag# %b# = OpBitReverse %uint %a# %c# = OpIAdd %uint %b# %a#";
    let calls = "OpStore %first# %twice# %once# = OpFunctionCall %uint %next %c# %first#
        OpSelectionMerge %end# None OpBranchConditional %twice# %then# %end#
        %then# = OpLabel OpStore %second# %twice# %again# = OpFunctionCall %uint %next %once# %second# OpBranch %end#
        %end# = OpLabel %d# = OpPhi %uint %once# %start# %again# %then# OpReturnValue %d#";
    let functions = lines(LENGTH + 1, |n| {
        let rest =
            if n == LENGTH { "OpReturnValue %c#".into() } else { calls.replace("%next", &format!("%f{}", n + 1)) };
        format!("{start} {rest} OpFunctionEnd").replace('#', &n.to_string())
    });
    let declarations = format!(
        "%local_bool = OpTypePointer Function %bool %link = OpTypeFunction %uint %uint %local_bool {functions}"
    );
    let code = "OpStore %flag %false %result = OpFunctionCall %uint %f0 %x %flag";
    let text = optimized("-O", &declarations, "%flag = OpVariable %local_bool Function", code);
    assert_eq!(["OpFunctionCall", "OpBitReverse"].map(|op| text.matches(op).count()), [0, LENGTH + 1]);
}
