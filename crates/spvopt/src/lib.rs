//! A fast SPIR-V optimizer, with a linker, a validator, an assembler and a disassembler.
//!
//! A module goes in as [words or bytes](WordOrByte), and comes out as words.
//!
//! ```
//! # let words = spvopt::read_module(include_bytes!("../examples/blur.spvasm"), Default::default())?;
//! # let bytes = spvopt::module_bytes(&words);
//! let optimized: Vec<u32> = spvopt::optimize(&bytes)?;
//! let file: Vec<u8> = spvopt::module_bytes(&optimized);
//! # Ok::<(), spvopt::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Choose passes and options | [`Optimizer`] |
//! | Fix specialization constants | [`Optimizer::specialize`], or [`Prepared`] for many variants |
//! | List them, with their types and defaults | [`spec_constants`] |
//! | Learn what was done to each loop, branch and call | [`Remark`] |
//! | Join modules that import and export symbols | [`link`] |
//! | Check that a module is valid | [`validate`] |
//! | Check that two modules compute the same | [`verify`] |
//! | Convert to and from text | [`assemble`], [`disassemble`]; [`read_module`] takes any form |
//!
//! The library uses no files, threads or clocks, and gives the same output for the same input on every machine.
//! Every type is [`Send`] and [`Sync`]. Bad input gives an [`Error`], never a panic.
//!
//! # Features
//!
//! `cli`, on by default, builds the `spvopt` program. Depend on the crate with `default-features = false` to leave the
//! program's dependencies out.
//!
//! `flags`, which `cli` turns on, adds `from_flags` to [`Optimizer`], [`ValidateOptions`] and [`VerifyOptions`]. They read
//! options as the program does.

#![warn(missing_docs, missing_debug_implementations, clippy::missing_errors_doc, clippy::return_self_not_must_use)]

#[cfg(feature = "flags")]
#[doc(hidden)]
pub mod command_line;
mod declaration;
mod environment;
mod error;
mod file;
mod flags;
mod float_mode;
mod heap;
mod link;
mod live_inputs;
mod optimize;
mod prepared;
mod remark;
mod run;
mod specialization;
mod text;
mod validate;
mod verify;

pub use declaration::{SpecDeclaration, SpecType, spec_constants};
pub use environment::TargetEnv;
pub use error::{Error, ErrorKind};
pub use file::{WordOrByte, module_bytes, module_bytes_like, read_module};
pub use flags::{PassFlag, Pipeline};
pub use float_mode::FloatMode;
pub use link::{LinkOptions, link};
pub use live_inputs::LiveInputs;
pub use optimize::Optimizer;
pub use prepared::Prepared;
pub use remark::{Remark, Subject};
pub use run::{Event, Snapshot, optimize};
pub use specialization::{SpecConstant, SpecValue};
pub use text::{AssembleOptions, DisassembleOptions, assemble, disassemble};
pub use validate::{ValidateOptions, validate};
pub use verify::{Coverage, Difference, Verdict, Verification, VerifyOptions, verify};
