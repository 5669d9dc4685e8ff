//! A large function that is called under many conditions, which is too long for a file test. Its calls are inlined
//! only after the caller has been simplified.

use spvopt::{Optimizer, Verdict};

const STEPS: usize = 110;
const CALLS: usize = 16;

const PRELUDE: &str = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %data
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Data Block OpMemberDecorate %Data 0 Offset 0
    OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0
    %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0 %three = OpConstant %uint 3 %half = OpConstant %uint 2147483648
    %true = OpConstantTrue %bool %false = OpConstantFalse %bool
    %Data = OpTypeStruct %uint %data_pointer = OpTypePointer StorageBuffer %Data
    %word_pointer = OpTypePointer StorageBuffer %uint %data = OpVariable %data_pointer StorageBuffer
    %local = OpTypePointer Function %uint\n";

/// Code that makes `%x{STEPS}` from `%x0`.
fn steps() -> String {
    let step = |n| format!("%y{n} = OpBitReverse %uint %x{n} %x{} = OpIAdd %uint %y{n} %three\n", n + 1);
    (0..STEPS).map(step).collect()
}

/// Of every four calls, one is sure to run, one depends on the input, and two are dead.
fn shader() -> Vec<u32> {
    let mut text = format!(
        "{PRELUDE} %update = OpTypeFunction %void %local
        %hash = OpFunction %void None %update %state = OpFunctionParameter %local %start = OpLabel
        %x0 = OpLoad %uint %state {}",
        steps()
    );
    text += &format!(
        "OpStore %state %x{STEPS} OpReturn OpFunctionEnd
        %main = OpFunction %void None %action %entry = OpLabel %sum = OpVariable %local Function
        %word = OpAccessChain %word_pointer %data %zero %input = OpLoad %uint %word OpStore %sum %input\n"
    );
    for n in 0..CALLS {
        let condition = [String::from("%true"), format!("%low{n}"), "%false".into(), "%false".into()];
        text += &format!(
            "%now{n} = OpLoad %uint %sum %low{n} = OpULessThan %bool %now{n} %half
            OpSelectionMerge %after{n} None OpBranchConditional {} %then{n} %after{n}
            %then{n} = OpLabel %call{n} = OpFunctionCall %void %hash %sum OpBranch %after{n} %after{n} = OpLabel\n",
            condition[n % 4]
        );
    }
    text += "%result = OpLoad %uint %sum OpStore %word %result OpReturn OpFunctionEnd";
    spvopt::assemble(text, &Default::default()).unwrap()
}

#[test]
fn calls_that_wait_are_inlined_in_the_end() {
    let input = shader();
    let mut inlined = 0;
    let optimizer = Optimizer::performance().validate_after_all(true).explain(true);
    let count_inlined = |event: spvopt::Event<'_>| {
        if let spvopt::Event::Remark { remark, .. } = event {
            inlined += usize::from(remark.to_string().contains("call inlined"));
        }
    };
    let output = optimizer.run_with(&input, count_inlined).unwrap();

    assert_eq!(inlined, CALLS / 2);
    let text = spvopt::disassemble(&output, &Default::default()).unwrap();
    assert_eq!(text.matches("OpBitReverse").count(), STEPS * CALLS / 2);
    assert!(!text.contains("OpFunctionCall") && text.matches("OpFunctionEnd").count() == 1);
    assert!(matches!(spvopt::verify(&input, &output, &Default::default()), Verdict::Same(_)));
}

/// Calls of a function that takes its long branch if the kind in its first argument is 3, after it has run `prologue`.
/// Before each call, a struct of kind 0 is stored in `%request`, and `between` runs, with `#` for the call's number.
fn dispatcher(prologue: &str, between: &str, second_argument: &str) -> Vec<u32> {
    let mut text = format!(
        "{PRELUDE} %Request = OpTypeStruct %uint %uint %request_pointer = OpTypePointer Function %Request
        %handler = OpTypeFunction %uint %request_pointer %request_pointer %setter = OpTypeFunction %void %request_pointer
        %one = OpConstant %uint 1
        %set = OpFunction %void DontInline %setter %target = OpFunctionParameter %request_pointer %set_start = OpLabel
        %target_kind = OpAccessChain %local %target %zero OpStore %target_kind %three OpReturn OpFunctionEnd
        %handle = OpFunction %uint None %handler %first = OpFunctionParameter %request_pointer
        %second = OpFunctionParameter %request_pointer %start = OpLabel {prologue}
        %kind_at = OpAccessChain %local %first %zero %kind = OpLoad %uint %kind_at
        %x_at = OpAccessChain %local %first %one %x0 = OpLoad %uint %x_at %is_long = OpIEqual %bool %kind %three
        OpSelectionMerge %end None OpBranchConditional %is_long %long %end %long = OpLabel {} OpBranch %end
        %end = OpLabel %answer = OpPhi %uint %x0 %start %x{STEPS} %long OpReturnValue %answer OpFunctionEnd
        %main = OpFunction %void None %action %entry = OpLabel
        %request = OpVariable %request_pointer Function %other = OpVariable %request_pointer Function
        %word = OpAccessChain %word_pointer %data %zero\n",
        steps()
    );
    let call = format!(
        "%now# = OpLoad %uint %word %odd# = OpINotEqual %bool %now# %half
        OpSelectionMerge %after# None OpBranchConditional %odd# %then# %after# %then# = OpLabel
        %made# = OpCompositeConstruct %Request %zero %now# OpStore %request %made# {between}
        %call# = OpFunctionCall %uint %handle %request {second_argument}
        %next# = OpIAdd %uint %call# %one OpStore %word %next# OpBranch %after# %after# = OpLabel\n"
    );
    text.extend((0..CALLS).map(|n| call.replace('#', &n.to_string())));
    spvopt::assemble(text + "OpReturn OpFunctionEnd", &Default::default()).unwrap()
}

/// The most instructions that the inliner copied for one call.
fn largest_copy(input: &[u32]) -> usize {
    let mut largest = 0;
    let measure = |event: spvopt::Event<'_>| {
        if let spvopt::Event::Remark { remark, .. } = event
            && let Some((_, size)) =
                remark.to_string().split_once("call inlined").and_then(|(_, why)| why.split_once(", of "))
        {
            largest = largest.max(size.trim_end_matches(" instructions").parse().unwrap());
        }
    };
    let output = Optimizer::performance().validate_after_all(true).explain(true).run_with(input, measure).unwrap();
    assert!(matches!(spvopt::verify(input, &output, &Default::default()), Verdict::Same(_)));
    largest
}

#[test]
fn a_branch_that_an_argument_rules_out_is_not_copied() {
    let write_second = "%at = OpAccessChain %local %second %zero OpStore %at %three";
    for prologue in ["", write_second] {
        assert!((1..STEPS).contains(&largest_copy(&dispatcher(prologue, "", "%other"))));
    }
}

#[test]
fn an_argument_that_may_have_changed_rules_nothing_out() {
    let changes = [
        ("%at = OpAccessChain %local %first %zero OpStore %at %three", "", "%other"),
        ("%at = OpAccessChain %local %second %zero OpStore %at %three", "", "%request"),
        ("%done = OpFunctionCall %void %set %first", "", "%other"),
        ("", "%at# = OpAccessChain %local %request %zero OpStore %at# %three", "%other"),
        ("", "%done# = OpFunctionCall %void %set %request", "%other"),
    ];
    for (prologue, between, second_argument) in changes {
        let input = dispatcher(prologue, between, second_argument);
        assert!(largest_copy(&input) > 2 * STEPS, "{prologue}{between}");
    }
}
