//! Inputs that are built to make an optimizer run away. Each must get an answer, on a 256 KB stack.

use spvopt::{ErrorKind, Optimizer};

const START: &str = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %cell
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0 %one = OpConstant %uint 1 %billion = OpConstant %uint 1000000000
    %shared_uint = OpTypePointer Workgroup %uint %local_uint = OpTypePointer Function %uint
    %cell = OpVariable %shared_uint Workgroup\n";
const MAIN: &str = "%main = OpFunction %void None %action %entry = OpLabel\n";
const END: &str = "OpReturn OpFunctionEnd\n";

fn assemble(text: &str) -> Vec<u32> {
    spvopt::assemble(format!("{START}{text}"), &Default::default()).unwrap()
}

fn run(flag: &'static str, words: Vec<u32>) -> Result<Vec<u32>, spvopt::Error> {
    let work = move || Optimizer::new().pass(flag)?.run(&words);
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap()
}

fn count(words: &[u32], opcode: &str) -> usize {
    spvopt::disassemble(words, &Default::default()).unwrap().matches(opcode).count()
}

fn repeat(times: usize, line: impl Fn(usize) -> String) -> String {
    (0..times).map(|index| line(index) + "\n").collect()
}

#[test]
fn a_call_tree_that_doubles_forty_times_keeps_its_calls() {
    let leaf =
        format!("%f0 = OpFunction %void None %action %l = OpLabel %n = OpAtomicIAdd %uint %cell %one %zero %one {END}");
    let tree = repeat(40, |n| {
        format!(
            "%f{} = OpFunction %void None %action %l{n} = OpLabel %a{n} = OpFunctionCall %void %f{n} %b{n} = OpFunctionCall %void %f{n} {END}",
            n + 1
        )
    });
    let words = assemble(&format!("{leaf}{tree}{MAIN} %call = OpFunctionCall %void %f40 {END}"));
    let output = run("-O", words).unwrap();
    assert!(count(&output, "OpFunctionCall") > 0 && output.len() < 4_000_000);
}

#[test]
fn a_hinted_loop_of_a_billion_trips_stays() {
    let body = "OpBranch %head %head = OpLabel %i = OpPhi %uint %zero %entry %next %head
        %n = OpAtomicIAdd %uint %cell %one %zero %i %next = OpIAdd %uint %i %one %more = OpULessThan %bool %next %billion
        OpLoopMerge %done %head Unroll OpBranchConditional %more %head %done %done = OpLabel ";
    assert_eq!(count(&run("-O", assemble(&format!("{MAIN}{body}{END}"))).unwrap(), "OpLoopMerge"), 1);
}

#[test]
fn a_long_hinted_loop_that_may_return_is_unrolled_only_on_request() {
    let text = format!(
        "%trips = OpConstant %uint 500 {MAIN} OpBranch %head %head = OpLabel %i = OpPhi %uint %zero %entry %next %latch
        %more = OpULessThan %bool %i %trips OpLoopMerge %done %latch Unroll OpBranchConditional %more %body %done
        %body = OpLabel %n = OpAtomicIAdd %uint %cell %one %zero %i %is_over = OpULessThan %bool %billion %n
        OpSelectionMerge %rest None OpBranchConditional %is_over %leave %rest %leave = OpLabel OpReturn
        %rest = OpLabel OpBranch %latch %latch = OpLabel %next = OpIAdd %uint %i %one OpBranch %head %done = OpLabel {END}"
    );
    assert_eq!(count(&run("-O", assemble(&text)).unwrap(), "OpAtomicIAdd"), 1);
    assert_eq!(count(&run("--loop-unroll", assemble(&text)).unwrap(), "OpAtomicIAdd"), 500);
    assert_eq!(count(&run("-O", assemble(&text.replace("500", "50"))).unwrap(), "OpAtomicIAdd"), 50);
}

#[test]
fn a_huge_array_is_not_taken_apart() {
    let text = format!(
        "%huge = OpTypeArray %uint %billion %local_huge = OpTypePointer Function %huge %empty = OpConstantNull %huge {MAIN}
        %a = OpVariable %local_huge Function %empty %b = OpVariable %local_huge Function
        %x = OpLoad %uint %cell %p = OpAccessChain %local_uint %a %one OpStore %p %x OpCopyMemory %b %a
        %q = OpAccessChain %local_uint %b %x %y = OpLoad %uint %q OpStore %cell %y {END}"
    );
    assert!(run("-O", assemble(&text)).unwrap().len() < 200);
}

#[test]
fn the_deepest_nesting_is_optimized_and_deeper_is_refused() {
    let nest = |depth| {
        let open = repeat(depth, |n| {
            format!(
                "%x{n} = OpAtomicIAdd %uint %cell %one %zero %one %c{n} = OpIEqual %bool %x{n} %one OpSelectionMerge %m{n} None OpBranchConditional %c{n} %t{n} %m{n} %t{n} = OpLabel"
            )
        });
        let close = repeat(depth, |n| format!("OpBranch %m{0} %m{0} = OpLabel", depth - 1 - n));
        assemble(&format!("{MAIN}{open}{close}{END}"))
    };
    assert_eq!(count(&run("-O", nest(1023)).unwrap(), "OpSelectionMerge"), 1022);
    assert_eq!(run("-O", nest(5000)).unwrap_err().kind(), ErrorKind::InvalidModule);
}

#[test]
fn deeply_nested_types_and_long_chains_need_no_stack() {
    let types =
        repeat(5000, |n| format!("%t{} = OpTypeArray %t{n} %one %k{0} = OpConstantComposite %t{0} %k{n}", n + 1));
    let peel = repeat(5000, |n| format!("%v{0} = OpCompositeExtract %t{0} %v{1} 0", 4999 - n, 5000 - n));
    let text = format!(
        "%t0 = OpTypeFloat 32 %k0 = OpConstant %t0 1 {types} %pointer = OpTypePointer Function %t5000 {MAIN}
        %v = OpVariable %pointer Function %k5000 %v5000 = OpLoad %t5000 %v {peel} %bits = OpBitcast %uint %v0 OpStore %cell %bits {END}"
    );
    for flag in ["-O", "-Os", "-Oz"] {
        assert!(run(flag, assemble(&text)).unwrap().len() < 100);
    }
}

#[test]
fn recursion_gets_an_answer() {
    let calls = |name: &str, callee: &str| {
        format!(
            "%{name} = OpFunction %void None %action %{name}_l = OpLabel %{name}_c = OpFunctionCall %void %{callee} {END}"
        )
    };
    let output = run("-O", assemble(&[calls("f", "g"), calls("g", "f"), calls("main", "f")].concat())).unwrap();
    assert_eq!(count(&output, "OpFunctionCall"), 2);
}

#[test]
fn a_huge_id_bound_costs_nothing() {
    let mut words = assemble(&format!("{MAIN}{END}"));
    words[3] = u32::MAX;
    assert!(run("-O", words.clone()).unwrap_err().message().contains("bound"));
    let lenient = Optimizer::performance().validate_options(spvopt::ValidateOptions::new().max_id_bound(u32::MAX));
    assert!(lenient.run(&words).unwrap()[3] < 20);
}

#[test]
fn a_variable_must_fit_its_type_even_in_an_unknown_storage_class() {
    let text = format!("%pointer = OpTypePointer !16646 %uint %misfit = OpVariable %pointer Private {MAIN}{END}");
    let error = run("-O", assemble(&text)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidModule);
    assert!(error.message().ends_with("cannot be in Private"), "{error}");
}

#[test]
fn an_error_about_something_huge_is_short() {
    let (name, many) = ("n".repeat(1000), |word: &str| word.repeat(20_000));
    let cases = [
        (format!("%s = OpTypeStruct {}", many("%uint ")), "more than 16383 members"),
        (format!("%f = OpTypeFunction %void {}", many("%uint ")), "more than 255 parameters"),
        (format!("%s = OpTypeStruct {} %c = OpConstant %s !1", "%uint ".repeat(9000)), "OpConstant"),
        (
            format!(
                "{MAIN} OpSelectionMerge %m None OpSwitch %one %m {} %m = OpLabel {END}",
                repeat(20_000, |n| format!("{n} %m"))
            ),
            "more than 16383 cases",
        ),
    ];
    for (text, cause) in cases {
        let start = START.replace("%void = ", &format!("OpName %uint \"{name}\" %void = "));
        let end = if text.contains("%main") { String::new() } else { format!("{MAIN}{END}") };
        let words = spvopt::assemble(format!("{start}{text} {end}"), &Default::default()).unwrap();
        let message = format!("{:#}", run("-O", words).unwrap_err());
        assert!(message.contains(cause) && message.len() < 800 && message.lines().count() == 2, "{message}");
    }
}
