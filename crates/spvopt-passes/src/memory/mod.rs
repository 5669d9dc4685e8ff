//! Passes that turn memory into values, or use less of it.

use crate::table::Entry;

pub const PASSES: &[Entry] = &[];
