//! Passes over branches and blocks.

use crate::table::Entry;

pub const PASSES: &[Entry] = &[];
