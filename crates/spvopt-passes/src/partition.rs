//! Sets of values that can be joined.

use spvopt_ir::{Value, ValueMap};

/// At first each value is alone in its set.
#[derive(Debug, Default)]
pub struct Partition {
    leaders: ValueMap<Option<Value>>,
}

impl Partition {
    /// One value that stands for the whole of another's set.
    pub fn leader(&mut self, mut value: Value) -> Value {
        while let Some(parent) = self.leaders[value] {
            self.leaders[value] = self.leaders[parent].or(Some(parent));
            value = parent;
        }
        value
    }

    /// Joins two values' sets under the leader of the first. Returns whether they were apart.
    pub fn join(&mut self, first: Value, second: Value) -> bool {
        let (leader, follower) = (self.leader(first), self.leader(second));
        if leader != follower {
            self.leaders[follower] = Some(leader);
        }
        leader != follower
    }
}
