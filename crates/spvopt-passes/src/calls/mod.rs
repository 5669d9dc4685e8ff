//! Passes over calls and returns.

use crate::table::Entry;

pub const PASSES: &[Entry] = &[];
