//! What each id of the input stands for.

use super::{Result, fail};
use crate::{Block, Value};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Definition {
    None,
    Global(Value),
    /// A value of the function with this index.
    Local(u32, Value),
    Label(u32, Block),
    Group,
    /// The result of a `DebugLine` or a `DebugScope`, which became an attachment.
    Location,
}

pub(super) struct Ids {
    dense: Vec<Definition>,
    /// The ids that are large for a module of this size, so that a huge bound costs nothing.
    sparse: FxHashMap<u32, Definition>,
    bound: u32,
    largest: u32,
}

impl Ids {
    pub fn new(bound: u32, module_words: usize) -> Self {
        let dense = vec![Definition::None; module_words.saturating_mul(2).min(bound as usize)];
        Self { dense, sparse: FxHashMap::default(), bound, largest: 0 }
    }

    #[inline]
    pub fn get(&self, id: u32) -> Definition {
        self.dense.get(id as usize).or_else(|| self.sparse.get(&id)).copied().unwrap_or(Definition::None)
    }

    #[inline]
    pub fn define(&mut self, id: u32, definition: Definition, position: usize) -> Result<()> {
        if id == 0 || id >= self.bound {
            return fail(position, format_args!("the result id {id} is not between 0 and the id bound {}", self.bound));
        }
        let slot = match self.dense.get_mut(id as usize) {
            Some(slot) => slot,
            None => self.sparse.entry(id).or_insert(Definition::None),
        };
        if *slot != Definition::None {
            return fail(position, format_args!("%{id} is defined more than once"));
        }
        (*slot, self.largest) = (definition, self.largest.max(id));
        Ok(())
    }

    pub fn largest(&self) -> u32 {
        self.largest
    }
}
