//! The caps that several groups of rules share.

/// How many instructions a part of a composite is traced through, so that long chains take linear time. It covers
/// filling the largest matrix part by part, several times over.
pub const MAX_STEPS: usize = 64;

/// The most parts that a rule lists anew for one instruction, so that filling a large array stays linear. It covers
/// the longest vector of fixed length.
pub const MAX_REBUILT_PARTS: u32 = 16;
