//! No module, however damaged or outsized, makes the interpreter panic or run away.

use crate::execution::{divergent_loop, exchange, row_major_matrix};
use crate::shader::{compute, results};
use crate::stages::{image_shift, kernel, sample, slope_after};
use spvopt_interpreter::{Options, Verdict, verify};

#[test]
fn damaged_modules_get_a_verdict_or_a_reason() {
    let modules = [
        divergent_loop(),
        exchange(true),
        row_major_matrix(),
        image_shift(),
        kernel(),
        sample("%0f"),
        slope_after("OpKill"),
    ];
    let options = Options { seeds: 2, steered_runs: 2, fuel: 20_000, ..Options::default() };
    let mut random = fastrand::Rng::with_seed(1);
    let mut below = |limit: usize| random.usize(..limit);
    let (mut same, mut different) = (0, 0);
    for original in modules.iter().cycle().take(3000) {
        let mut damaged = original.clone();
        for _ in 0..=below(3) {
            let (at, bound) = (5 + below(damaged.len() - 5), original[3] as usize);
            damaged[at] = match damaged[at] >> 16 {
                0 => [below(bound), below(bound), 64, 1 << 31, u32::MAX as usize][below(5)] as u32,
                length => length << 16 | below(400) as u32,
            };
        }
        for (first, second) in [(original, &damaged), (&damaged, original)] {
            match verify(first, second, &options) {
                Verdict::Same { .. } => same += 1,
                Verdict::Different(_) => different += 1,
                Verdict::NoVerdict { reason, .. } => assert!(!reason.is_empty()),
            }
        }
    }
    assert!(same > 100 && different > 100, "the damage should often leave something that runs");
}

#[test]
fn outsized_types_are_refused() {
    let nested = |depth: u32, length: &str| {
        let levels: String =
            (1..=depth).map(|level| format!("%t{level} = OpTypeArray %t{} {length}\n", level - 1)).collect();
        let globals = format!("%t0 = OpTypeStruct   {levels}   %null = OpConstantNull %t{depth}");
        results(&compute(&globals, &format!("%copy = OpCopyObject %t{depth} %null   %y = OpCopyObject %uint %x")))
    };
    assert!(nested(5000, "%1u").starts_with("a type nested more than 300 deep"));
    assert!(nested(100, "%4u").starts_with("a value of more than"));
}

#[test]
fn long_chains_of_blocks_and_calls_need_no_stack() {
    let link = |n: u32| {
        format!(
            "%f{n} = OpFunction %void None %action   %l{n} = OpLabel   %c{n} = OpFunctionCall %void %f{}
            OpReturn   OpFunctionEnd\n",
            n + 1
        )
    };
    let last = "%f10000 = OpFunction %void None %action   %last = OpLabel   OpReturn   OpFunctionEnd";
    let blocks: String = (0..10_000).map(|n| format!("OpBranch %b{n}   %b{n} = OpLabel\n")).collect();
    let body = format!("{blocks}   %call = OpFunctionCall %void %f0   %y = OpCopyObject %uint %x");
    let module = compute(&((0..10_000).map(link).collect::<String>() + last), &body);
    assert!(matches!(verify(&module, &module, &Options::quick(1)), Verdict::Same { .. }));
}
