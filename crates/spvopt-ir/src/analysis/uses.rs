//! Who uses each value. These are snapshots: take one for a sweep, never for an edit.

use crate::{Body, Inst, Query, Value, ValueMap};

/// Many short lists in one allocation, each found by an index.
#[derive(Debug)]
pub struct Lists<T> {
    ends: Vec<u32>,
    entries: Vec<T>,
}

impl<T: Copy> Lists<T> {
    /// Groups entries by their index, which is below `count`, keeping their order.
    pub fn group(count: usize, pairs: &[(u32, T)]) -> Self {
        let mut ends = vec![0; count + 1];
        pairs.iter().for_each(|&(index, _)| ends[index as usize + 1] += 1);
        (1..=count).for_each(|index| ends[index] += ends[index - 1]);
        let mut entries: Vec<T> = pairs.iter().map(|pair| pair.1).collect();
        for &(index, entry) in pairs {
            entries[ends[index as usize] as usize] = entry;
            ends[index as usize] += 1;
        }
        Self { ends, entries }
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[T] {
        let Some(&end) = self.ends.get(index) else { return &[] };
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.entries[start as usize..end as usize]
    }
}

/// The users of each local value, once for each operand, debug instructions included.
#[derive(Debug)]
pub struct Uses(Lists<Value>);

impl Uses {
    pub fn new(body: Body<'_>) -> Self {
        Self::among(body, body.function.all_insts())
    }

    /// The same for only some users.
    pub fn among<'a>(body: Body<'_>, users: impl Iterator<Item = Inst<'a>>) -> Self {
        let mut pairs = Vec::with_capacity(2 * body.inst_count());
        for user in users {
            let operands = user.args().iter().map(|&arg| body.resolve(arg)).filter(|arg| arg.is_local());
            pairs.extend(operands.map(|arg| (arg.index() as u32, user.value())));
        }
        Self(Lists::group(body.value_count(), &pairs))
    }

    #[inline]
    pub fn of(&self, value: Value) -> &[Value] {
        if value.is_local() { self.0.get(value.index()) } else { &[] }
    }
}

/// How many operands name each local value, those of debug instructions aside.
pub fn use_counts(body: Body<'_>) -> ValueMap<u32> {
    let mut counts = body.value_map(0);
    for user in body.all_insts().filter(|user| !body.is_debug_info(user.value())) {
        for arg in
            user.args().iter().filter(|arg| arg.is_local()).map(|&arg| body.resolve(arg)).filter(|arg| arg.is_local())
        {
            counts[arg] += 1;
        }
    }
    counts
}
