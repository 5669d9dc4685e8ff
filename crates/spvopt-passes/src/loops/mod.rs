//! Passes over loops.

mod shape;
mod unroll;

use crate::table::Entry;
use crate::values::{Simplifier, Work};
pub use unroll::{Unroller, Unrolling};

/// Unrolling one loop can give others their trip counts. This many rounds follow that through.
pub const MAX_UNROLL_ROUNDS: usize = 16;

pub const PASSES: &[Entry] = &[Entry::plain(
    "loop-unroll",
    |module, options| {
        let simplifier = Simplifier::new(module, options);
        module.edit_each(|editor| {
            let mut unroller = Unroller::new(editor, options, Unrolling::Hinted);
            for _ in 0..MAX_UNROLL_ROUNDS {
                if !unroller.unroll(editor) {
                    break;
                }
                simplifier.run(editor, Work::FOLD | Work::PRUNE);
                editor.dissolve_wrappers();
            }
        });
    },
    "Fully unroll each loop that is marked Unroll and has a known maximum trip count.\n\
     A loop that would pass --unroll-limit instructions stays.",
)];
