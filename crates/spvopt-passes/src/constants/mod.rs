//! Passes over constants and specialization constants.

use crate::table::Entry;

pub const PASSES: &[Entry] = &[];
