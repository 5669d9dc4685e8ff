//! Passes over the module as a whole.

use crate::table::Entry;

pub const PASSES: &[Entry] = &[];
