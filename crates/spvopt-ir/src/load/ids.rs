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
        self.dense.get(id as usize).copied().unwrap_or_else(|| self.get_sparse(id))
    }

    #[cold]
    fn get_sparse(&self, id: u32) -> Definition {
        self.sparse.get(&id).copied().unwrap_or(Definition::None)
    }

    /// The value that an id already names, as the function with the index `owner` sees it.
    #[inline]
    pub fn visible(&self, id: u32, owner: u32) -> Option<Value> {
        match self.get(id) {
            Definition::Global(value) => Some(value),
            Definition::Local(function, value) if function == owner => Some(value),
            _ => None,
        }
    }

    /// Defines an id if it is a usual one, and new. Returns whether it was.
    #[inline]
    pub fn try_define(&mut self, id: u32, definition: Definition) -> bool {
        let Some(slot @ Definition::None) = self.dense.get_mut(id as usize).filter(|_| id != 0) else { return false };
        (*slot, self.largest) = (definition, self.largest.max(id));
        true
    }

    #[inline]
    pub fn define(&mut self, id: u32, definition: Definition, position: usize) -> Result<()> {
        if self.try_define(id, definition) { Ok(()) } else { self.define_unusual(id, definition, position) }
    }

    #[cold]
    fn define_unusual(&mut self, id: u32, definition: Definition, position: usize) -> Result<()> {
        if id == 0 || id >= self.bound {
            return fail(position, format_args!("the result id {id} is not between 0 and the id bound {}", self.bound));
        }
        if self.get(id) != Definition::None {
            return fail(position, format_args!("%{id} is defined more than once"));
        }
        self.sparse.insert(id, definition);
        self.largest = self.largest.max(id);
        Ok(())
    }

    pub fn largest(&self) -> u32 {
        self.largest
    }
}
