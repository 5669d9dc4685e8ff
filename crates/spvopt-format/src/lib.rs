//! SPIR-V's grammar, its binary form and its assembly text.
//!
//! This crate is internal to `spvopt`: its interface may change in any release.

pub mod binary;
mod environment;
pub mod grammar;
pub mod text;

pub use environment::{Api, TargetEnv, Version};
pub use grammar::constants::*;
pub use grammar::{Class, ExtSet, OperandKind};
