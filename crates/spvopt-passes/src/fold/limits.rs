//! The cap that several groups of rules share.

use spvopt_ir::{Cap, Query};

/// The most parts that a rule lists anew for one instruction, so that filling a large array stays linear. It covers
/// the longest vector of fixed length.
pub const MAX_REBUILT_PARTS: u32 = 16;

/// Whether a rule may list so many parts.
pub fn may_rebuild(count: u32, code: &impl Query) -> bool {
    Cap::new(MAX_REBUILT_PARTS as usize, "parts that a fold rule lists anew").admits(count as usize, code)
}
