//! Passes over values in SSA form.

use crate::table::Entry;

pub const PASSES: &[Entry] = &[];
