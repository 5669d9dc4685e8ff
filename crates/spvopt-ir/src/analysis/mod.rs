//! Facts about a module or a function. None of them changes anything.

mod call_graph;
mod constructs;
mod dominators;
mod effects;
mod loops;
mod memory;
mod order;
mod trip_count;
mod uses;

pub use call_graph::CallGraph;
pub use constructs::{Constructs, Nesting};
pub use dominators::Dominators;
pub use effects::{Effects, effects};
pub use loops::Loop;
pub use memory::{GlobalMemory, Memory, Place, Region, RegionFacts, pointer_operands, root_of};
pub use order::Order;
pub use trip_count::TripCount;
pub use uses::{Lists, Uses, use_counts};

use std::sync::{Arc, OnceLock};

/// The analyses that depend only on a function's control flow. The editor drops them when that changes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cache {
    pub order: OnceLock<Arc<Order>>,
    pub dominators: OnceLock<Arc<Dominators>>,
    pub constructs: OnceLock<Arc<Constructs>>,
}
