//! Facts about a module or a function. None of them changes anything.

mod ancestry;
mod call_graph;
mod comparison;
mod constructs;
mod dependence;
mod descriptors;
mod dominators;
mod effects;
mod evolution;
mod global_memory;
mod interference;
mod interval;
mod lists;
mod loops;
mod memory;
mod needs;
mod nest;
mod order;
mod pointers;
mod poison;
mod pressure;
mod ranges;
mod relation;
mod subscript;
mod trip_count;
mod uniformity;
mod uses;
mod variable_uses;

pub use ancestry::Ancestry;
pub use call_graph::CallGraph;
pub use comparison::Comparison;
pub use constructs::{Constructs, Nesting};
pub use dependence::{COMPARED_ACCESSES, IndexedAccess, Iterations, LoopMemory, MemoryAccess, QuietFunctions};
pub use descriptors::{descriptor_indices, descriptor_sources, names_descriptor, non_uniform_capability};
pub use dominators::Dominators;
pub use effects::{Effects, Move, Ties, effects, effects_of, may_move, needs_derivatives};
pub use evolution::{Affine, Evolution};
pub use global_memory::{GlobalMemory, Region, RegionFacts, follows_scheduling, is_ordinary_variable};
pub use interval::Interval;
pub use lists::Lists;
pub use loops::{ExitTest, Loop, Part};
pub use memory::{Memory, Place};
pub use needs::{Needs, Parts};
pub use nest::LoopNest;
pub use order::Order;
pub use pointers::{
    Link, PointerUse, held_type, is_in_bounds, is_relaxed_place, links, pointer_operands, root_of, takes_only_data,
    visit_pointer_uses,
};
pub use poison::may_be_poison;
pub use pressure::{Pressure, count_variables, needs_register};
pub use ranges::Known;
pub(crate) use ranges::WorkgroupSize;
pub use relation::Relation;
pub use subscript::{Dependence, Subscript};
pub use trip_count::{TripCount, Uncounted};
pub use uniformity::is_uniform;
pub use uses::{Uses, use_counts};
pub use variable_uses::VariableUses;

use std::sync::{Arc, OnceLock};

/// The analyses that depend only on a function's control flow. The editor drops them when that changes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cache {
    pub order: OnceLock<Arc<Order>>,
    pub dominators: OnceLock<Arc<Dominators>>,
    pub constructs: OnceLock<Arc<Constructs>>,
}

impl Cache {
    pub const fn new() -> Self {
        Self { order: OnceLock::new(), dominators: OnceLock::new(), constructs: OnceLock::new() }
    }
}
