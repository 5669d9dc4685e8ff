//! A limit on growth holds for a whole run, however many pipelines it has, and debug information counts toward none.

use spvopt::Optimizer;

const START: &str = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %cell
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %hundred = OpConstant %uint 100
    %shared_uint = OpTypePointer Workgroup %uint %cell = OpVariable %shared_uint Workgroup\n";
const END: &str = "OpReturn OpFunctionEnd\n";

fn words_after(flags: &[&str], optimizer: Optimizer, text: &str) -> usize {
    let words = spvopt::assemble(format!("{START}{text}"), &Default::default()).unwrap();
    let optimizer = flags.iter().try_fold(optimizer.skip_validation(true), |so_far, flag| so_far.pass(flag));
    optimizer.unwrap().run(&words).unwrap().len()
}

#[test]
fn inlining_has_one_budget() {
    let function =
        |name: &str, body: &str| format!("%{name} = OpFunction %void None %action %{name}_l = OpLabel {body} {END}");
    let mut text = function("f0", "%n = OpAtomicIAdd %uint %cell %one %zero %one");
    for n in 0..30 {
        let calls = format!("%a{n} = OpFunctionCall %void %f{n} %b{n} = OpFunctionCall %void %f{n}");
        text += &function(&format!("f{}", n + 1), &calls);
    }
    text += &function("main", "%call = OpFunctionCall %void %f30");
    // An atomic has seven words, and the budget is a little over 500,000 instructions.
    let words = words_after(&["--inline-entry-points-exhaustive", "--legalize-hlsl", "-O"], Optimizer::new(), &text);
    assert!(words < 7 * 510_000, "{words} words");
}

#[test]
fn unrolling_has_one_budget() {
    let mut text = "%main = OpFunction %void None %action %done0 = OpLabel\n".to_owned();
    for n in 1..=40 {
        text += &format!(
            "OpBranch %head{n} %head{n} = OpLabel %i{n} = OpPhi %uint %zero %done{} %next{n} %head{n}
            %n{n} = OpAtomicIAdd %uint %cell %one %zero %i{n} %next{n} = OpIAdd %uint %i{n} %one
            %more{n} = OpULessThan %bool %next{n} %hundred
            OpLoopMerge %done{n} %head{n} Unroll OpBranchConditional %more{n} %head{n} %done{n} %done{n} = OpLabel\n",
            n - 1
        );
    }
    text += END;
    let [once, thrice] =
        [&["-O"][..], &["-O", "-O", "-O"]].map(|flags| words_after(flags, Optimizer::new().unroll_limit(1000), &text));
    let unlimited = words_after(&["-O"], Optimizer::new(), &text);
    assert!(thrice <= once && 2 * once < unlimited, "{once}, {thrice} and {unlimited} words");
}

#[test]
fn debug_information_does_not_sway_the_smallest_code() {
    // From a function that is cheaper to copy to one that is cheaper to call. Each copy would repeat its names.
    for length in 1..8 {
        let lines = |line: &dyn Fn(u32) -> String| (0..length).map(line).collect::<String>();
        let names = lines(&|n| format!("OpName %n{n} \"{}\"\n", "a long name ".repeat(8)));
        let work = lines(&|n| format!("OpLine %file {n} 0 %n{n} = OpAtomicIAdd %uint %cell %one %zero %one\n"));
        let calls: String = (0..3).map(|n| format!("%call{n} = OpFunctionCall %void %f\n")).collect();
        let start = START.replace("%void = ", &format!("%file = OpString \"a.comp\" {names} %void = "));
        let text = format!(
            "{start} %f = OpFunction %void None %action %f_l = OpLabel {work} {END}
            %main = OpFunction %void None %action %main_l = OpLabel {calls} {END}"
        );
        let words = spvopt::assemble(text, &Default::default()).unwrap();
        let calls_after = |flags: [&str; 2]| {
            let optimizer = flags.iter().try_fold(Optimizer::new(), |so_far, flag| so_far.pass(flag)).unwrap();
            let listing = spvopt::disassemble(&optimizer.run(&words).unwrap(), &Default::default()).unwrap();
            listing.matches("OpFunctionCall").count()
        };
        let stripped_first = calls_after(["--strip-debug", "-Oz"]);
        assert_eq!(calls_after(["-Oz", "--strip-debug"]), stripped_first, "{length} instructions");
        assert!(length > 1 || stripped_first == 0);
    }
}
