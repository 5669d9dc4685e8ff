//! Passes over values in SSA form.

mod aggregates;
mod chains;
mod dead_code;
mod dead_components;
mod image_reads;
mod known_memory;
mod numbering;
mod optimism;
mod part_maps;
mod propagate;
mod simplify;

use crate::Options;
use crate::fold::FloatPolicy;
use crate::pass::Entry;
use crate::portability::make_translatable;
pub use aggregates::split_values;
pub use dead_code::remove_dead_code;
pub use dead_components::remove_dead_components;
pub use numbering::Numbering;
pub use optimism::may_gain_from_optimism;
pub use propagate::propagate_constants;
pub use simplify::{Work, prune_constant_branches, simplify, trace_folding};
use spvopt_ir::Module;

/// A sweep's tables start with room for at most this many instructions: most of a larger function folds away.
const MAX_RESERVED: usize = 4096;

pub const PASSES: &[Entry] = &[
    Entry::plain(
        "simplify-instructions",
        |module, options| sweep(module, options, Work::FOLD),
        "Fold constants and apply the algebraic and composite rules.",
    ),
    Entry::plain(
        "eliminate-insert-extract",
        |module, options| sweep(module, options, Work::FOLD),
        "The same as --simplify-instructions.",
    ),
    Entry::plain(
        "ccp",
        |module, options| {
            let floats = FloatPolicy::new(module, options);
            module.edit_each(|editor| _ = propagate_constants(editor, &floats));
        },
        "Propagate constants through phis and branches, assuming the best around loops.",
    ),
    Entry::plain(
        "redundancy-elimination",
        |module, options| {
            sweep(module, options, Work::NUMBER | Work::FORWARD | Work::ACROSS_BLOCKS);
            module.edit_each(make_translatable);
        },
        "Reuse values and loads that a dominating instruction has already computed.",
    ),
    Entry::plain(
        "local-redundancy-elimination",
        |module, options| sweep(module, options, Work::NUMBER | Work::FORWARD),
        "Reuse values and loads within each block.",
    ),
    Entry::plain(
        "eliminate-local-single-block",
        |module, options| sweep(module, options, Work::FORWARD),
        "Forward stores to loads, and drop overwritten stores, within each block.",
    ),
    Entry::plain(
        "combine-access-chains",
        |module, options| sweep(module, options, Work::COMBINE_CHAINS),
        "Join each access chain with the one that it continues.",
    ),
    Entry::plain(
        "eliminate-dead-code-aggressive",
        remove_all_dead,
        "Remove everything that cannot affect a result: instructions, constructs, functions and globals.",
    ),
    Entry::plain(
        "vector-dce",
        dead_components,
        "Stop computing the components of vectors and aggregates that nothing reads.",
    ),
    Entry::plain("eliminate-dead-inserts", dead_components, "The same as --vector-dce."),
];

pub fn sweep(module: &mut Module, options: &Options, work: Work) {
    let floats = FloatPolicy::new(module, options);
    module.edit_each(|editor| simplify(editor, &floats, work));
}

pub fn remove_all_dead(module: &mut Module, options: &Options) {
    crate::module::remove_dead_functions(module);
    module.edit_each(remove_dead_code);
    crate::module::remove_dead_globals(module, options);
}

fn dead_components(module: &mut Module, _: &Options) {
    module.edit_each(|editor| _ = remove_dead_components(editor));
}
