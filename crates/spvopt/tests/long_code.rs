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
    let input = spvopt::assemble(text, &Default::default()).unwrap();
    let output = Optimizer::new().pass(flag).unwrap().run(&input).unwrap();
    assert!(matches!(spvopt::verify(&input, &output, &Default::default()), Verdict::Same(_)));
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

/// Loops of one iteration each around some code. Their counters are `%i0` and up.
fn nest(depth: usize, control: &str, innermost: &str) -> String {
    let open =
        "%head# = OpLabel %i# = OpPhi %uint %uint_0 %before# %next# %latch# %more# = OpULessThan %bool %i# %uint_1
        OpLoopMerge %done# %latch# None OpBranchConditional %more# %body# %done# %body# = OpLabel\n";
    let close =
        "OpBranch %latch# %latch# = OpLabel %next# = OpIAdd %uint %i# %uint_1 OpBranch %head# %done# = OpLabel\n";
    let open = format!("OpBranch %before# %before# = OpLabel OpBranch %head# {}", open.replace("None", control));
    let mut code: String = (0..depth).map(|level| open.replace('#', &level.to_string())).collect();
    code += innermost;
    code.extend((0..depth).rev().map(|level| close.replace('#', &level.to_string())));
    code
}

#[test]
fn a_tall_nest_is_unrolled_in_several_rounds() {
    let code = nest(100, "Unroll", "OpStore %out %x\n");
    assert_eq!(["-O", "--loop-unroll"].map(|flag| optimized(flag, &code).contains("OpLoopMerge")), [false; 2]);
}

#[test]
fn a_value_rises_through_a_tall_nest_as_far_as_its_operands_allow() {
    const DEPTH: usize = 14;
    let code = nest(
        DEPTH,
        "None",
        "%square = OpIMul %uint %x %x %mixed = OpBitwiseXor %uint %square %i1 OpStore %out %mixed\n",
    );
    let text = optimized("--loop-invariant-code-motion", &code);
    let loops_before = |op| text.split_once(op).unwrap().0.matches("OpLoopMerge").count();
    assert_eq!(["OpIMul", "OpBitwiseXor", "OpStore"].map(loops_before), [0, 2, DEPTH]);
}
