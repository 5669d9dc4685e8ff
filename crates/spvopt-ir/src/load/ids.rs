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

/// What kind of thing an id is, and whose. The kinds are ordered so that one comparison says whether the function being
/// read may use an id as a value: its own values come after all else but the globals.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Owner(u32);

impl Owner {
    const NONE: Self = Self(0);
    /// Of the id 0, which can never be defined.
    const RESERVED: Self = Self(1);
    const GROUP: Self = Self(2);
    const LOCATION: Self = Self(3);
    const FIRST_FUNCTION: u32 = 4;
    pub const GLOBALS: Self = Self(u32::MAX);

    #[inline]
    fn labels_of(function: u32) -> Self {
        Self(Self::FIRST_FUNCTION + 2 * function)
    }

    #[inline]
    pub fn values_of(function: u32) -> Self {
        Self(Self::labels_of(function).0 + 1)
    }
}

/// A [`Definition`], packed. A label's value has the index of its block.
#[derive(Clone, Copy)]
struct Entry {
    owner: Owner,
    value: Value,
}

impl Entry {
    #[inline(always)]
    fn of(definition: Definition) -> Self {
        let (owner, value) = match definition {
            Definition::Global(value) => (Owner::GLOBALS, value),
            Definition::Local(function, value) => (Owner::values_of(function), value),
            Definition::Label(function, block) => (Owner::labels_of(function), Value::local(block.index())),
            Definition::None => (Owner::NONE, Value::local(0)),
            Definition::Group => (Owner::GROUP, Value::local(0)),
            Definition::Location => (Owner::LOCATION, Value::local(0)),
        };
        Self { owner, value }
    }

    #[inline]
    fn definition(self) -> Definition {
        match (self.owner, self.owner.0.checked_sub(Owner::FIRST_FUNCTION)) {
            (Owner::GLOBALS, _) => Definition::Global(self.value),
            (_, Some(rank)) if rank % 2 == 1 => Definition::Local(rank / 2, self.value),
            (_, Some(rank)) => Definition::Label(rank / 2, Block::new(self.value.index())),
            (Owner::GROUP, _) => Definition::Group,
            (Owner::LOCATION, _) => Definition::Location,
            _ => Definition::None,
        }
    }
}

pub(super) struct Ids {
    dense: Vec<Entry>,
    /// The ids that are large for a module of this size, so that a huge bound costs nothing.
    sparse: FxHashMap<u32, Entry>,
    bound: u32,
}

impl Ids {
    pub fn new(bound: u32, module_words: usize) -> Self {
        let mut dense = vec![Entry::of(Definition::None); module_words.saturating_mul(2).min(bound as usize).max(1)];
        dense[0].owner = Owner::RESERVED;
        Self { dense, sparse: FxHashMap::default(), bound }
    }

    #[inline]
    fn entry(&self, id: u32) -> Entry {
        self.dense.get(id as usize).copied().unwrap_or_else(|| self.sparse_entry(id))
    }

    #[cold]
    fn sparse_entry(&self, id: u32) -> Entry {
        self.sparse.get(&id).copied().unwrap_or(Entry::of(Definition::None))
    }

    #[inline]
    pub fn get(&self, id: u32) -> Definition {
        self.entry(id).definition()
    }

    /// The value that a usual id already names, as the globals or the function being read see it.
    #[inline(always)]
    pub fn visible(&self, id: u32, user: Owner) -> Option<Value> {
        self.dense.get(id as usize).filter(|entry| entry.owner >= user).map(|entry| entry.value)
    }

    #[inline]
    pub fn global(&self, id: u32) -> Option<Value> {
        Some(self.entry(id)).filter(|entry| entry.owner == Owner::GLOBALS).map(|entry| entry.value)
    }

    /// The block that an id names in a function.
    #[inline]
    pub fn label(&self, id: u32, function: u32) -> Option<Block> {
        let entry = self.entry(id);
        (entry.owner == Owner::labels_of(function)).then(|| Block::new(entry.value.index()))
    }

    /// Defines an id if it is a usual one, and new.
    #[inline(always)]
    pub fn try_define(&mut self, id: u32, definition: Definition) -> Option<()> {
        *self.dense.get_mut(id as usize).filter(|entry| entry.owner == Owner::NONE)? = Entry::of(definition);
        Some(())
    }

    #[inline]
    pub fn define(&mut self, id: u32, definition: Definition, position: usize) -> Result<()> {
        self.try_define(id, definition).map_or_else(|| self.define_unusual(id, definition, position), Ok)
    }

    #[cold]
    fn define_unusual(&mut self, id: u32, definition: Definition, position: usize) -> Result<()> {
        if id == 0 || id >= self.bound {
            return fail(position, format_args!("the result id {id} is not between 0 and the id bound {}", self.bound));
        }
        if self.get(id) != Definition::None {
            return fail(position, format_args!("%{id} is defined more than once"));
        }
        self.sparse.insert(id, Entry::of(definition));
        Ok(())
    }

    pub fn largest(&self) -> u32 {
        let dense = || self.dense.iter().rposition(|entry| entry.owner != Owner::NONE).unwrap_or(0) as u32;
        self.sparse.keys().copied().max().unwrap_or_else(dense)
    }
}
