//! Passes over loops.

mod branches;
mod budget;
mod fission;
mod fusion;
mod hoisting;
mod invariance;
mod layout;
mod lookahead;
mod partial;
mod payoff;
mod peeling;
mod phases;
mod shape;
mod sinking;
mod strength;
mod survey;
mod unroll;
mod unswitch;
mod watchdogs;

use crate::fold::FloatPolicy;
use crate::pass::{Entry, Run, number};
use crate::refusal::{Planned, require};
use crate::values::{Work, simplify};
use crate::{Options, PassError, Result};
use budget::Budget;
use spvopt_ir::analysis::{COMPARED_ACCESSES, GlobalMemory, Loop, LoopMemory, LoopNest, MemoryAccess, QuietFunctions};
use spvopt_ir::{Cap, Editor, Module};
use std::sync::Arc;
pub use unroll::{Unrolling, unroll_loops};
pub use watchdogs::remove_watchdogs;

/// Unrolling one loop can give others their trip counts. Each round follows that one step further.
pub const UNROLL_ROUNDS: Cap = Cap::new(16, "rounds of unrolling");
/// A round of the other passes computes the analyses once, and transforms loops that share no block. So it takes one
/// level of a nest, from the top, or splits a loop once more.
const ROUNDS: Cap = Cap::new(16, "rounds over a function's loops");

pub const PASSES: &[Entry] = &[
    Entry::plain(
        "loop-unroll",
        |module, options| unroll(module, options, Unrolling::Hinted),
        "Fully unroll each loop that is marked Unroll and has a known maximum trip count.\n\
         A loop with a PartialCount is unrolled by that factor. One that would pass --unroll-limit instructions \
         stays.",
    ),
    Entry::configured(
        "loop-unroll-partial",
        "FACTOR",
        |factor| with_count(factor, |module, options, factor| unroll(module, options, Unrolling::HintedBy(factor))),
        "Put FACTOR iterations in each trip of the loops that are marked Unroll, and mark them DontUnroll.\n\
         A loop's own PartialCount takes precedence. A loop of no more than FACTOR iterations is unrolled in full.",
    ),
    Entry::configured(
        "loop-fusion",
        "REGISTERS",
        |registers| {
            with_count(registers, |module, _, registers| {
                let context = Context::new(module);
                module.edit_each(|editor| fusion::fuse_loops(editor, &context, registers));
            })
        },
        "Join neighbouring loops with the same start, test and step, if at most REGISTERS values are then live.",
    ),
    Entry::configured(
        "loop-fission",
        "REGISTERS",
        |registers| {
            with_count(registers, |module, options, registers| {
                let context = Context::new(module);
                module.edit_each(|editor| fission::split_loops(editor, options, &context, registers));
            })
        },
        "Split each loop that keeps more than REGISTERS values and variables live, if its work has independent parts.",
    ),
    Entry::plain(
        "loop-peeling",
        |module, options| module.edit_each(|editor| peeling::peel_loops(editor, options)),
        "Run a loop's first or last iterations apart from it, where that decides a branch in the rest.",
    ),
    Entry::setting(
        "loop-peeling-threshold",
        "INSTRUCTIONS",
        |options, threshold| positive_number(threshold).map(|count| options.peeling_threshold = count as usize),
        "The most that --loop-peeling may add for one loop; 1000 by default. It applies wherever it stands.",
    ),
    Entry::plain(
        "loop-unswitch",
        |module, options| {
            let memory = GlobalMemory::new(&module.globals);
            module.edit_each(|editor| unswitch::unswitch_loops(editor, options, &memory));
        },
        "Move invariant branches out of loops, with a copy of the loop for each way.\n\
         A loop with a barrier, a derivative or a subgroup operation needs a condition that is uniform.",
    ),
    Entry::plain(
        "loop-invariant-code-motion",
        |module, _| with_memory(module, hoisting::hoist_invariants),
        "Compute before a loop what is the same in every iteration.",
    ),
    Entry::plain(
        "strength-reduction",
        |module, _| module.edit_each(strength::reduce_strength),
        "Use shifts and masks for powers of two, and additions for multiples of a loop's counter.",
    ),
    Entry::plain(
        "code-sink",
        |module, _| module.edit_each(sinking::sink_code),
        "Move arithmetic and loads of constant memory down into the branches that use them.",
    ),
];

/// What dependence tests need to know about the module.
struct Context {
    memory: GlobalMemory,
    quiet: QuietFunctions,
}

impl Context {
    fn new(module: &Module) -> Self {
        let memory = GlobalMemory::new(&module.globals);
        Self { quiet: QuietFunctions::new(module, &memory), memory }
    }
}

/// Edits all the loops as one nest. Where a kernel's make none, they are taken one by one, inner ones first.
fn for_each_nest(editor: &mut Editor<'_>, mut edit: impl FnMut(&mut Editor<'_>, &LoopNest)) {
    let nest = LoopNest::new(editor);
    if !nest.is_complete() {
        for &header in nest.headers().iter().rev() {
            Loop::walk(editor, header).inspect(|of_loop| edit(editor, &LoopNest::of_one(of_loop)));
        }
    } else if !nest.headers().is_empty() {
        edit(editor, &nest);
    }
}

/// A loop's accesses, if it has no other effects and they are few enough to compare.
fn comparable_accesses<'a>(memory: &'a LoopMemory, of_loop: &Loop) -> Planned<&'a [MemoryAccess]> {
    let accesses = memory.accesses(of_loop.span())?;
    require(accesses.len() <= COMPARED_ACCESSES.most, COMPARED_ACCESSES)?;
    Ok(accesses)
}

fn with_memory(module: &mut Module, run: fn(&mut Editor<'_>, &GlobalMemory)) {
    let memory = GlobalMemory::new(&module.globals);
    module.edit_each(|editor| run(editor, &memory));
}

fn positive_number(argument: &str) -> Result<u32> {
    match number(argument)? {
        0 => Err(PassError("needs a number above 0".to_owned())),
        count => Ok(count),
    }
}

fn with_count(argument: &str, run: fn(&mut Module, &Options, u32)) -> Result<Run> {
    let count = positive_number(argument)?;
    Ok(Arc::new(move |module, options| {
        run(module, options, count);
        Ok(())
    }))
}

fn unroll(module: &mut Module, options: &Options, which: Unrolling) {
    let floats = FloatPolicy::new(module, options);
    module.edit_each(|editor| {
        let mut round = 0;
        while UNROLL_ROUNDS.allows_round(&mut round, editor) && unroll_loops(editor, options, which) {
            simplify(editor, &floats, Work::FOLD | Work::PRUNE);
            editor.dissolve_wrappers();
        }
    });
}
