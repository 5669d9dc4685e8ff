//! Passes over loops.

use crate::table::Entry;

pub const PASSES: &[Entry] = &[];
