//! A fast SPIR-V optimizer, with a validator, an assembler and a disassembler. A module is a slice of words.
//!
//! ```
//! # let bytes = include_bytes!("../examples/blur.spvasm");
//! let words = spvopt::read_module(bytes, Default::default())?;
//! let optimized = spvopt::optimize(&words)?;
//! let file: Vec<u8> = spvopt::module_bytes(&optimized);
//! # Ok::<(), spvopt::Error>(())
//! ```
//!
//! | To | Use |
//! | --- | --- |
//! | Choose passes and options | [`Optimizer`] |
//! | Specialize at run time | [`Prepared`] |
//! | Check that a module is valid | [`validate`] |
//! | Check that two modules compute the same | [`verify`] |
//! | Convert to and from text | [`assemble`], [`disassemble`] |
//!
//! The library uses no files, threads or clocks, and gives the same output for the same input on every machine.

#![warn(missing_docs)]

mod environment;
mod error;
mod file;
mod flags;
mod optimize;
mod prepared;
mod remark;
mod run;
mod text;
mod validate;
mod verify;

pub use environment::TargetEnv;
pub use error::{Error, ErrorKind};
pub use file::{module_bytes, read_module};
pub use flags::PassFlag;
pub use optimize::{FloatMode, Optimizer, optimize};
pub use prepared::Prepared;
pub use remark::{Remark, Subject};
pub use run::{Event, Snapshot};
pub use text::{AssembleOptions, DisassembleOptions, assemble, disassemble};
pub use validate::{ValidateOptions, validate};
pub use verify::{Coverage, Difference, Verdict, VerifyOptions, verify};
