//! A SPIR-V module in memory, with its [analyses](analysis) and its [editor](edit).
//!
//! This crate is internal to `spvopt`: its interface may change in any release.
//!
//! A [`Module`] is its [`Globals`] and its [`Function`]s. Each owns an arena of instructions, and a [`Value`] is a
//! handle to one instruction in either. [`Query`] reads instructions, types and constants; [`Body`] pairs a function
//! with the globals for reading, and [`Editor`] for writing.
//!
//! The IR differs from the binary form in these ways:
//!
//! - An instruction's id operands ([`Inst::args`]) are apart from its literal words ([`Inst::literals`]).
//! - Names, decorations, lines and scopes are attachments of what they describe. Decoration groups are expanded.
//! - A block holds its successors and its merge declaration ([`Header`]); its terminator holds no labels.
//! - A phi has one argument for each of its block's predecessors, in their order.
//! - Parameters and local variables are in lists of the function, and in no block.
//! - Blocks have no order: the writer lays them out.

pub mod analysis;
mod annotation;
mod arena;
mod body;
mod cap;

pub mod edit;
mod form;
mod function;
mod globals;
mod growth;
mod handle;
mod header;
pub mod integer;
mod load;
mod location;
mod module;
mod query;
mod remark;
mod types;
mod write;

pub use annotation::{Annotation, Annotations, Marks, Notes};
pub use arena::Inst;
pub use body::Body;
pub use cap::Cap;
pub use edit::Editor;
pub use form::{ChainKind, EntryPoint, Form};
pub use function::Function;
pub use globals::{Globals, Section};
pub use growth::{Growth, LoopGrowth};
pub use handle::{Block, BlockMap, GlobalSet, LocalSet, Value, ValueMap};
pub use header::Header;
pub use load::{LoadError, Unknown};
pub use location::{DebugLine, Line, Location, LocationId, Scope};
pub use module::{Module, Others};
pub use query::Query;
pub use remark::{Remark, StepLabel, Subject};
pub use types::{Contents, Type};
pub use write::WriteError;

/// The specification's limit on the nesting of structured control flow.
pub const MAX_NESTING: u32 = 1023;
/// The specification's limit on the id bound, and so on the results of a module.
pub const MAX_RESULTS: usize = 0x3F_FFFF;
