//! The passes and pipelines of the optimizer.
//!
//! This crate is internal to `spvopt`: its interface may change in any release.
//!
//! A pass is a function in a file, in the folder of its family. Each family's `mod.rs` lists its flags, and
//! [`table`] joins the lists.

mod calls;
mod constants;
mod control;
mod debug;
mod fold;
mod legalize;
mod loops;
mod memory;
mod module;
mod options;
mod pipeline;
mod precision;
mod resources;
mod smallest;
pub mod table;
mod values;

pub use constants::{SpecKey, SpecValue, specialization};
pub use legalize::explain_illegality;
pub use options::Options;
pub use pipeline::{append, preparation};
pub use resources::{Consumer, next_stage};
pub use table::{Pass, PassError, Role};
