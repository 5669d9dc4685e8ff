//! The loop passes on 8-bit counters, where every way to wrap around is within a few hundred iterations.

use fastrand::Rng;
use spvopt::{Optimizer, Verdict, VerifyOptions};

const SEEDS: u64 = 500;
const PASSES: [&str; 3] = ["--loop-unroll", "--loop-unroll-partial=3", "--loop-peeling"];
const COMPARISONS: [&str; 10] = [
    "IEqual",
    "INotEqual",
    "ULessThan",
    "SLessThan",
    "ULessThanEqual",
    "SLessThanEqual",
    "UGreaterThan",
    "SGreaterThan",
    "UGreaterThanEqual",
    "SGreaterThanEqual",
];

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// A byte near a place where one reading or the other wraps.
fn edge(random: &mut Rng, center: u8) -> u8 {
    center.wrapping_add(pick(random, &[0, 1, 2, 3, 5, 8, 255, 254, 253, 250]))
}

/// A loop that hashes its counter, with a branch on it. Its start and its bounds are constants, or partly unknown.
fn random_loop(random: &mut Rng) -> String {
    let center = pick(random, &[0, 128]);
    let [first, second, third] = [(); 3].map(|()| edge(random, center));
    let start = pick(random, &["%zero", "%zero", "%few", "%any"]);
    let bound = pick(random, &["%zero", "%zero", "%few", "%any", "%some"]);
    let turn = pick(random, &["%third", "%third", "%start", "%bound", "%before", "%after"]);
    let (step, tested) = (pick(random, &[1, 1, 1, 255, 255, 2, 3, 254, 253, 64]), pick(random, &["%i", "%i", "%next"]));
    let (test, branch) = (pick(random, &COMPARISONS), pick(random, &COMPARISONS));
    let targets = pick(random, &["%body %exit", "%exit %body"]);
    let prelude = include_str!("passes/prelude.spvasm");
    format!(
        "OpCapability Int8
        {prelude}
        %byte = OpTypeInt 8 0
        %zero = OpConstant %byte 0
        %one = OpConstant %byte 1
        %three = OpConstant %byte 3
        %first = OpConstant %byte {first}
        %second = OpConstant %byte {second}
        %third = OpConstant %byte {third}
        %step = OpConstant %byte {step}
        %main = OpFunction %void None %main_type
        %entry = OpLabel
        %source = OpAccessChain %word_pointer %input %uint_0 %uint_0
        %target = OpAccessChain %word_pointer %output %uint_0 %uint_0
        %word = OpLoad %uint %source
        %any = OpUConvert %byte %word
        %few = OpBitwiseAnd %byte %any %three
        %some = OpShiftRightLogical %byte %any %three
        %start = OpIAdd %byte %first {start}
        %bound = OpIAdd %byte %second {bound}
        %before = OpISub %byte %bound %one
        %after = OpIAdd %byte %bound %one
        OpBranch %loop
        %loop = OpLabel
        %i = OpPhi %byte %start %entry %next %continue
        %hash = OpPhi %uint %uint_1 %entry %mixed %continue
        %next = OpIAdd %byte %i %step
        %more = Op{test} %bool {tested} %bound
        OpLoopMerge %exit %continue Unroll
        OpBranchConditional %more {targets}
        %body = OpLabel
        %wide = OpUConvert %uint %i
        %turns = Op{branch} %bool {tested} {turn}
        OpSelectionMerge %join None
        OpBranchConditional %turns %then %join
        %then = OpLabel
        OpBranch %join
        %join = OpLabel
        %factor = OpPhi %uint %uint_3 %then %uint_7 %body
        %scaled = OpIMul %uint %hash %factor
        %mixed = OpIAdd %uint %scaled %wide
        OpBranch %continue
        %continue = OpLabel
        OpBranch %loop
        %exit = OpLabel
        OpStore %target %hash
        OpReturn
        OpFunctionEnd"
    )
}

#[test]
fn loops_compute_the_same_however_their_counters_wrap() {
    let options = VerifyOptions::new().seeds(6).fuel(10_000);
    let mut confirmed = [0; PASSES.len()];
    for seed in 0..SEEDS {
        let text = random_loop(&mut Rng::with_seed(seed));
        let input = spvopt::read_module(text.as_bytes(), "vulkan1.1".parse().unwrap()).unwrap();
        for (pass, confirmed) in PASSES.into_iter().zip(&mut confirmed) {
            let output = Optimizer::new().pass(pass).unwrap().run(&input).unwrap();
            match (output != input).then(|| spvopt::verify(&input, &output, &options)) {
                Some(Verdict::Same(_)) => *confirmed += 1,
                // Some of the loops never end.
                Some(Verdict::Inconclusive(_)) | None => {}
                Some(verdict) => panic!("{pass}: {verdict}\n{text}"),
            }
        }
    }
    assert!(confirmed.iter().all(|&count| count >= 10), "{confirmed:?}");
}
