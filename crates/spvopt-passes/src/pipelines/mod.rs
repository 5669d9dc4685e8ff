//! The pipelines, as lists of [steps](steps).

mod legalization;
mod smallest;
mod specialized;
mod steps;

use crate::pass::{Entry, Role};
use crate::step::Pipeline;
use crate::step::Step::{Each, Routine};
pub use specialized::{preparation, schedule};
use steps::*;

pub const PASSES: &[Entry] = &[
    Entry::pipeline("O", PERFORMANCE, "Optimize for performance."),
    Entry::pipeline("Os", SIZE, "Optimize as -O does, and also remove unused struct members."),
    Entry::pipeline(
        "Oz",
        Pipeline { prepare: &[], finish: &[Routine("search-for-smallest", smallest::shrink)] },
        "Optimize for the fewest bytes.\n\
         It inlines and unrolls only where that shrinks the module, merges identical functions, removes unused struct \
         members as -Os does, and compacts ids.\n\
         Debug information aside, the output is never larger than the input.",
    ),
    Entry::pipeline(
        "legalize-hlsl",
        legalization::LEGALIZATION,
        "Make the output of an HLSL front end valid for Vulkan.\n\
         The input is validated as with --before-hlsl-legalization. If a resource is still chosen at run time after\n\
         the last pass, the error names it.",
    )
    .with_role(Role::Legalization),
];

const PERFORMANCE: Pipeline = Pipeline {
    prepare: &[SETTLE_CONSTANTS, INLINE, PRIVATE_TO_LOCAL, INTO_VALUES, PROPAGATE, RESHAPE, UNGUARD_LOOPS],
    finish: &[
        unrolling(&[UNROLL]),
        POLISH,
        REMOVE_DEAD_FUNCTIONS,
        REMOVE_UNREAD_STORES,
        MAKE_TRANSLATABLE,
        DROP_REPEATED_NAMES,
        REMOVE_DEAD_GLOBALS,
    ],
};

const SIZE: Pipeline = Pipeline {
    prepare: PERFORMANCE.prepare,
    finish: &[Each(PERFORMANCE.finish), REMOVE_DEAD_MEMBERS, REMOVE_DEAD_GLOBALS],
};

#[cfg(test)]
mod tests {
    use super::*;

    /// A step, one that must run after its first turn, and why.
    const ORDER: &[(&str, &str, &str)] = &[
        ("settle-constants", "inline", "cleaning a callee compares constants by their handles"),
        ("inline", "private-to-local", "a variable that several functions used may then have one user"),
        ("private-to-local", "promote-variables", "only a local variable that no call is passed becomes a value"),
        ("promote-variables", "unroll-loops", "a trip count needs its counter to be a phi"),
        ("unroll-loops", "propagate-array-copies", "unrolling turns indices into constants"),
        ("unroll-loops", "convert-ifs", "unrolling removes branches that would otherwise become selects"),
        ("remove-watchdogs", "unroll-loops", "every copy of an iteration would have the watchdog's test"),
        ("hoist-common-code", "remove-overwritten-stores", "stores are compared by their pointers"),
        ("sink-common-tails", "convert-ifs", "an arm with a store cannot become a select"),
        ("convert-ifs", "thread-selections", "threading makes arms too long to convert"),
        ("thread-selections", "bypass-empty-blocks", "a conditional break is threaded only while it is a selection"),
        ("remove-dead-functions", "remove-unread-stores", "a function that nothing calls may read the variable"),
        ("convert-ifs", "bypass-empty-blocks", "bypassing drops the selections that conversion works on"),
        ("bypass-empty-blocks", "make-translatable", "bypassing drops the selections that naga needs in cases"),
        ("convert-ifs", "remove-dead-globals", "folding leaves constants and variables unused"),
    ];

    #[test]
    fn steps_keep_their_order() {
        for names in [PERFORMANCE, SIZE].map(|pipeline| pipeline.step_names()) {
            let first = |name| names.iter().position(|&step| step == name).unwrap_or_else(|| panic!("no {name}"));
            for &(earlier, later, reason) in ORDER {
                assert!(first(earlier) < first(later), "{later} must follow {earlier}: {reason}");
            }
            assert_eq!(names.last(), Some(&"remove-dead-globals"), "any other step may leave a declaration unused");
        }
    }
}
