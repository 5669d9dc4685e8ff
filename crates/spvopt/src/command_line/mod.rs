//! Tables of flags, and their parser. The program builds its commands from them, and the `from_flags` constructors read
//! the same rows, so a binding takes the same flags and gives the same messages.
//!
//! Only those constructors are promised to stay.
#![allow(missing_docs, missing_debug_implementations, clippy::missing_errors_doc, clippy::return_self_not_must_use)]

mod failure;
mod from_flags;
pub mod optimizer_flags;
mod parse;
#[cfg(feature = "report")]
pub mod report;
mod table;
pub mod validation_flags;
pub mod verification_flags;

pub use failure::{Failure, Result};
pub use parse::{Request, nearest, read, unknown_flag};
pub use table::{Flag, Given, Offer, Presence, Spec, Style, Value, dashed, requests};
