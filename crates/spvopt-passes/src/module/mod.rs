//! Passes over the module as a whole.

mod dead_globals;

use crate::table::Entry;
pub use dead_globals::{forget_removed, remove_dead_functions, remove_dead_globals};

pub const PASSES: &[Entry] = &[
    Entry::plain(
        "eliminate-dead-functions",
        |module, _| remove_dead_functions(module),
        "Remove the functions that no entry point or export reaches.",
    ),
    Entry::plain(
        "eliminate-dead-variables",
        dead_globals::remove_dead_variables,
        "Remove the global variables that nothing refers to.",
    ),
    Entry::plain(
        "eliminate-dead-const",
        dead_globals::remove_dead_constants,
        "Remove the constants that nothing refers to.",
    ),
];
