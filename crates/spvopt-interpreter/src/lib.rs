//! Runs SPIR-V modules from their words, and compares what two of them compute.
//!
//! It shares no code with the optimizer's IR or its constant folder, so that it can catch their mistakes.
//! An entry point is lowered, under one setting of its specialization constants, to a program of scalar steps on
//! registers (`lower`). A machine runs that program on inputs that are either given ([`run()`]) or invented as they
//! are first read ([`verify()`]).
//!
//! This crate is internal to `spvopt`: its interface may change in any release.

mod address;
mod float;
mod inputs;
mod lower;
mod machine;
mod module;
mod program;
mod random;
mod recipe;
mod refusal;
mod run;
mod scalar;
mod stop;
mod types;
mod verify;

pub use address::{Place, Resource};
pub use float::Format;
pub use run::{Buffer, Job, Outcome, Written, run, spec_ids};
pub use scalar::{Number, Scalar};
pub use verify::{Coverage, Difference, Mismatch, Options, Verdict, verify};

/// Why a module could not be run to its end.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("{}{}", .0, .0.line().map(|line| format!(" (instruction {line})")).unwrap_or_default())]
    Decode(#[from] spvopt_format::binary::DecodeError),
    /// The module or the request is malformed, or is beyond what the interpreter models.
    #[error("{0}")]
    Unsupported(String),
    #[error("undefined behaviour: {0}")]
    Undefined(String),
    #[error("the fuel ran out after {0} steps")]
    OutOfFuel(u64),
}
