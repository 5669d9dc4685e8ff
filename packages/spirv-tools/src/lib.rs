//! The public interface of the `spirv-tools` crate, 0.13, on spvopt. It needs no C++ and no installed programs.
//!
//! ```toml
//! [patch.crates-io]
//! spirv-tools = { git = "URL" }
//! ```

#![warn(missing_docs)]

pub mod assembler;
pub mod binary;
mod environment;
pub mod error;
pub mod opt;
pub mod val;

pub use environment::TargetEnv;
pub use error::{Error, SpirvResult};
