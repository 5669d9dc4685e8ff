//! The passes and pipelines of the optimizer.
//!
//! This crate is internal to `spvopt`: its interface may change in any release.
//!
//! Imports run one way:
//!
//! | Layer | Modules |
//! | --- | --- |
//! | What is run | [`table`], `pipelines`, `run` |
//! | Passes: each a function in a file, in the folder of its family, whose `mod.rs` lists its flags | `calls` to `values` |
//! | What they share | `pass`, `step`, `refusal`, `fold`, `portability`, `partition`, `debug`, `options`, `error` |

mod calls;
mod constants;
mod control;
mod debug;
mod error;
mod fold;
mod legalize;
mod loops;
mod memory;
mod module;
mod options;
mod partition;
mod pass;
mod pipelines;
mod portability;
mod precision;
mod refusal;
mod resources;
mod run;
mod step;
pub mod table;
mod values;

pub use constants::{SpecKey, SpecValue, settable as settable_constants, specialization};
pub use error::{PassError, Result};
pub use legalize::explain_illegality;
pub use options::Options;
pub use pass::{Entry, Kind, Pass, Role};
pub use pipelines::{preparation, schedule};
pub use resources::{Consumer, next_stage};
pub use run::{clear_up, run};
pub use step::{Halt, Observer, panic_message};
pub use values::trace_folding;
