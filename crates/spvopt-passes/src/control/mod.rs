//! Passes over branches and blocks.

mod arms;
mod common_code;
mod common_tails;
mod conditions;
mod empty_blocks;
mod exits;
mod if_conversion;
mod merge_blocks;
mod selects;
mod small_switches;
mod speculation;
mod threading;
mod unreachable_in_loops;

use crate::pass::Entry;
use crate::portability::make_translatable;
use crate::values::{self, Work};
pub use common_code::hoist_common_code;
pub use common_tails::sink_common_tails;
pub use conditions::join_conditions;
pub use empty_blocks::bypass_empty_blocks;
pub use exits::merge_equal_exits;
pub use if_conversion::{Conversion, convert_ifs};
pub use merge_blocks::{merge_blocks, merge_chain};
pub use threading::thread_selections;

pub const PASSES: &[Entry] = &[
    Entry::plain(
        "eliminate-dead-branches",
        |module, options| {
            values::sweep(module, options, Work::PRUNE);
            module.edit_each(|editor| {
                editor.dissolve_wrappers_adding_no_switch();
                make_translatable(editor);
            });
        },
        "Decide the branches on constants, and remove the code and the constructs that this leaves unused.",
    ),
    Entry::plain(
        "cfg-cleanup",
        |module, _| {
            module.edit_each(|editor| {
                bypass_empty_blocks(editor);
                make_translatable(editor);
            });
        },
        "Remove unreachable blocks, and empty ones that a branch or a switch can skip.",
    ),
    Entry::plain(
        "merge-blocks",
        |module, _| {
            module.edit_each(|editor| {
                editor.dissolve_wrappers_adding_no_switch();
                merge_blocks(editor);
            });
        },
        "Join each block with its only successor, where the structured rules allow.",
    ),
    Entry::plain(
        "if-conversion",
        |module, _| module.edit_each(|editor| _ = convert_ifs(editor, Conversion::EveryPhi)),
        "Turn phis into selects, hoisting cheap and safe operands, and remove the branches and small \
         switches that this empties.",
    ),
    Entry::plain(
        "share-common-code",
        |module, _| {
            module.edit_each(|editor| {
                hoist_common_code(editor);
                sink_common_tails(editor);
                make_translatable(editor);
            });
        },
        "Do once, before a branch or after it, the work that several of its ways do.",
    ),
    Entry::plain(
        "merge-selections",
        |module, _| {
            module.edit_each(|editor| {
                merge_equal_exits(editor);
                thread_selections(editor);
                join_conditions(editor);
            });
        },
        "Make one selection of two that are nested, lead to the same exit, or of which the first decides the second.",
    ),
    Entry::plain(
        "workaround-1209",
        |module, _| module.edit_each(unreachable_in_loops::break_instead_of_unreachable),
        "Replace OpUnreachable inside a loop with a break, for drivers that mishandle it.\n\
         Run it last: other passes may bring OpUnreachable back.",
    ),
];
