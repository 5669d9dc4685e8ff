//! Typed 32-bit handles, and dense tables indexed by them.

use std::{fmt, num::NonZeroU32, ops};

const GLOBAL: u32 = 1 << 31;

/// An instruction, and the result that it defines. A local value means something only within its function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(NonZeroU32);

impl Value {
    #[inline]
    pub(crate) fn local(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline]
    pub(crate) fn global(index: usize) -> Self {
        Self(Self::local(index).0 | GLOBAL)
    }

    #[inline]
    pub fn is_global(self) -> bool {
        self.0.get() & GLOBAL != 0
    }

    #[inline]
    pub fn is_local(self) -> bool {
        !self.is_global()
    }

    /// Its place in its arena. Values are numbered in the order that they were made.
    #[inline]
    pub fn index(self) -> usize {
        ((self.0.get() & !GLOBAL) - 1) as usize
    }

    /// A number that no other value has, for hashing.
    #[inline]
    pub fn bits(self) -> u32 {
        self.0.get()
    }

    /// A local value's index. A global's is past the end of any table, so a bounds check also tells the two apart.
    #[inline]
    pub(crate) fn local_index(self) -> usize {
        (self.0.get() - 1) as usize
    }

    /// What a local value becomes when the records from index `from` on move to index `to`. A global stays.
    #[inline]
    pub(crate) fn moved(self, from: usize, to: usize) -> Self {
        let distance = if self.is_local() { to.wrapping_sub(from) as u32 } else { 0 };
        NonZeroU32::new(self.0.get().wrapping_add(distance)).map_or(self, Self)
    }

    /// A global value's index. A local's is past the end of any table.
    #[inline]
    pub(crate) fn global_index(self) -> usize {
        self.0.get().wrapping_sub(GLOBAL + 1) as usize
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_global() { "g" } else { "v" }, self.index())
    }
}

/// A basic block of one function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(NonZeroU32);

impl Block {
    #[inline]
    pub(crate) fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    /// Blocks are numbered in the order that they were made, which after loading is the module's order.
    #[inline]
    pub fn index(self) -> usize {
        (self.0.get() - 1) as usize
    }
}

impl fmt::Debug for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "b{}", self.index())
    }
}

/// A table with an entry for every handle: reading one that was never written gives the default.
#[derive(Clone, Debug, Default)]
struct Table<T> {
    entries: Vec<T>,
    default: T,
}

impl<T: Clone> Table<T> {
    fn new(length: usize, default: T) -> Self {
        Self { entries: vec![default.clone(); length], default }
    }

    #[inline]
    fn get(&self, index: usize) -> &T {
        self.entries.get(index).unwrap_or(&self.default)
    }

    #[inline]
    fn get_mut(&mut self, index: usize) -> &mut T {
        if index >= self.entries.len() {
            self.grow(index);
        }
        &mut self.entries[index]
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.entries.resize((index + 1).max(self.entries.len() * 3 / 2), self.default.clone());
    }
}

/// A dense table over values that grows on demand.
///
/// Writing to a global value's entry costs space for all the globals, so a pass that runs on each function should
/// write only to local ones. Reading is free for both.
#[derive(Clone, Debug, Default)]
pub struct ValueMap<T> {
    locals: Table<T>,
    globals: Table<T>,
}

impl<T: Clone> ValueMap<T> {
    /// A table with room for the first `locals` local values.
    pub fn new(locals: usize, default: T) -> Self {
        Self { locals: Table::new(locals, default.clone()), globals: Table::new(0, default) }
    }
}

impl<T: Clone> ops::Index<Value> for ValueMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, value: Value) -> &T {
        match self.locals.entries.get(value.local_index()) {
            Some(entry) => entry,
            None => self.globals.get(value.global_index()),
        }
    }
}

impl<T: Clone> ops::IndexMut<Value> for ValueMap<T> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut T {
        if value.local_index() < self.locals.entries.len() {
            return &mut self.locals.entries[value.local_index()];
        }
        if value.is_global() { &mut self.globals } else { &mut self.locals }.get_mut(value.index())
    }
}

/// A set of one function's local values. It holds all the globals or none, so that asking about an operand takes no
/// branch, which would often be mispredicted. Values that are made later count as globals.
#[derive(Clone, Debug)]
pub struct LocalSet {
    /// One for each local value, and a last one for all the globals.
    flags: Vec<bool>,
}

impl LocalSet {
    pub(crate) fn new(locals: usize, has_globals: bool) -> Self {
        let mut flags = vec![false; locals + 1];
        flags[locals] = has_globals;
        Self { flags }
    }

    #[inline]
    fn slot(&self, value: Value) -> usize {
        value.local_index().min(self.flags.len() - 1)
    }

    #[inline]
    pub fn contains(&self, value: Value) -> bool {
        self.flags[self.slot(value)]
    }

    /// Whether it holds any of some values.
    #[inline]
    pub fn contains_any(&self, values: &[Value]) -> bool {
        // A loop over the usual one or two costs more than the questions, and its end is hard to predict.
        let (Some(&first), Some(&last)) = (values.first(), values.last()) else { return false };
        self.contains(first) | self.contains(last)
            || values.len() > 2 && values.iter().any(|&value| self.contains(value))
    }

    /// Adds a value, and returns whether it is new. A global may be added only if the set has them already.
    #[inline]
    pub fn insert(&mut self, value: Value) -> bool {
        let slot = self.slot(value);
        !std::mem::replace(&mut self.flags[slot], true)
    }
}

/// The counterpart of [`LocalSet`]: a set of global values that holds all the locals or none.
#[derive(Clone, Debug)]
pub struct GlobalSet {
    flags: Vec<bool>,
}

impl GlobalSet {
    pub fn new(globals: &crate::Globals, has_locals: bool) -> Self {
        Self { flags: LocalSet::new(globals.value_count(), has_locals).flags }
    }

    #[inline]
    fn slot(&self, value: Value) -> usize {
        value.global_index().min(self.flags.len() - 1)
    }

    #[inline]
    pub fn contains(&self, value: Value) -> bool {
        self.flags[self.slot(value)]
    }

    /// Adds a value, and returns whether it is new. A local may be added only if the set has them already.
    #[inline]
    pub fn insert(&mut self, value: Value) -> bool {
        let slot = self.slot(value);
        !std::mem::replace(&mut self.flags[slot], true)
    }
}

/// A dense table over the blocks of a function that grows on demand.
#[derive(Clone, Debug, Default)]
pub struct BlockMap<T>(Table<T>);

impl<T: Clone> BlockMap<T> {
    /// A table with room for the first `blocks` blocks.
    pub fn new(blocks: usize, default: T) -> Self {
        Self(Table::new(blocks, default))
    }
}

impl<T: Clone> ops::Index<Block> for BlockMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, block: Block) -> &T {
        self.0.get(block.index())
    }
}

impl<T: Clone> ops::IndexMut<Block> for BlockMap<T> {
    #[inline]
    fn index_mut(&mut self, block: Block) -> &mut T {
        self.0.get_mut(block.index())
    }
}
