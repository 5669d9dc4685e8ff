//! The files that commands read and write. No run loses one: `plan` refuses outputs that would land on an input or on
//! each other, and an `Output` then appears whole or not at all.

mod identity;
mod input;
mod output;
mod plan;
mod signals;
mod tree;

pub use input::Input;
pub use output::{Output, is_big_endian};
pub use plan::{Claim, plan, plan_one, shares_standard_output};
pub use signals::hold_for_all_threads;
pub use tree::{Found, modules_under};

/// The name of standard input, and of standard output.
pub const STANDARD: &str = "-";
