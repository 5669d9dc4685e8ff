//! Passes over descriptors, bindings and the interface between stages.

use crate::table::Entry;

pub const PASSES: &[Entry] = &[];
