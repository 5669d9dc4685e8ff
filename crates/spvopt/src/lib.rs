//! Tools for SPIR-V modules, in pure Rust. A module is a slice of words.
//!
//! ```
//! use spvopt::{AssembleOptions, DisassembleOptions};
//!
//! let text = "%number = OpTypeFloat 32   %x = OpConstant %number 0.5";
//! let words = spvopt::assemble(text, &AssembleOptions::new())?;
//! let listing = spvopt::disassemble(&words, &DisassembleOptions::new())?;
//! assert!(listing.contains("%float_0_5 = OpConstant %float 0.5"));
//! # Ok::<(), spvopt::Error>(())
//! ```

#![warn(missing_docs)]

mod environment;
mod error;
mod file;
mod flags;
mod optimize;
mod text;
mod validate;
mod verify;

pub use environment::TargetEnv;
pub use error::{Error, ErrorKind};
pub use file::{module_bytes, read_module};
pub use flags::PassFlag;
pub use optimize::{Event, FloatMode, Optimizer, Snapshot, optimize};
pub use text::{AssembleOptions, DisassembleOptions, assemble, disassemble};
pub use validate::{ValidateOptions, validate};
pub use verify::{Coverage, Difference, Verdict, VerifyOptions, verify};
