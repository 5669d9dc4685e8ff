//! The pipelines.

use crate::table::Entry;

pub const PASSES: &[Entry] = &[];
