//! Bounds on work, which `--explain` names when one stops a transform.

use crate::Query;
use std::fmt;

/// The most of something that a transform takes on, so that time and memory grow with the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cap {
    pub most: usize,
    /// What it counts, in the plural.
    of: &'static str,
}

impl Cap {
    /// Conditions, counters and subscripts are short, and each question about one starts afresh.
    pub const EXPRESSION: Self = Self::new(64, "instructions behind one value");
    /// Shaders nest a few levels, and the walks over an aggregate's parts recurse.
    pub const AGGREGATE_DEPTH: Self = Self::new(32, "levels in an aggregate");
    /// The length of an instruction has 16 bits, and three words go before its parts.
    pub const PARTS: Self = Self::new(u16::MAX as usize - 3, "parts in one instruction");

    pub const fn new(most: usize, of: &'static str) -> Self {
        Self { most, of }
    }

    /// Whether a count is within the cap. If not, the cap is [reported](Self::report).
    #[inline]
    pub fn admits(self, count: usize, code: &impl Query) -> bool {
        if count > self.most {
            self.report(code);
        }
        count <= self.most
    }

    /// The rounds that a loop may take. To ask for one more [reports](Self::report) the cap.
    pub fn allows_round(self, round: &mut usize, code: &impl Query) -> bool {
        *round += 1;
        self.admits(*round, code)
    }

    /// Says that the cap has stopped a transform.
    #[cold]
    pub fn report(self, code: &impl Query) {
        code.globals().record_cap(self);
    }
}

impl fmt::Display for Cap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the cap of {} {}", self.most, self.of)
    }
}
