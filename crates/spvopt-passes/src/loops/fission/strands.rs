//! Dividing a loop's work into parts that share no value, and choosing where to cut between them.

use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_ir::analysis::{IndexedAccess, Lists, Loop, Move, Relation, Uses, may_move};
use spvopt_ir::{Body, Query, Value};

pub type Values = FxHashSet<Value>;

/// Whether a value of a loop is one of its results.
pub fn is_used_after(body: Body<'_>, of_loop: &Loop, uses: &Uses, value: Value) -> bool {
    uses.of(value).iter().any(|&user| !of_loop.defines(&body, user) && !body.is_debug_info(user))
}

/// Some of a loop's instructions, and those of the loop that they are computed from.
pub fn needs(body: Body<'_>, of_loop: &Loop, roots: impl Iterator<Item = Value>) -> Values {
    let (mut needed, mut pending): (Values, Vec<Value>) = (Values::default(), roots.collect());
    while let Some(value) = pending.pop() {
        if of_loop.defines(&body, value) && needed.insert(body.resolve(value)) {
            pending.extend(body.inst(value).args());
        }
    }
    needed
}

/// The sets of instructions that must stay in one loop, numbered in the order of their first results or effects.
pub struct Strands {
    /// Each instruction's strand, and its place in the loop.
    places: FxHashMap<Value, (usize, usize)>,
    sizes: Vec<usize>,
}

impl Strands {
    pub fn new(
        body: Body<'_>,
        of_loop: &Loop,
        code: &[Value],
        control: &Values,
        is_root: impl Fn(&Value) -> bool,
    ) -> Self {
        let (mut common, mut positions) = (control.clone(), FxHashMap::default());
        for (position, &value) in code.iter().enumerate() {
            let is_common = |&arg: &Value| !of_loop.defines(&body, arg) || common.contains(&body.resolve(arg));
            if may_move(body, value, Move::RECOMPUTE).is_ok() && body.inst(value).args().iter().all(is_common) {
                common.insert(value);
            } else if !common.contains(&value) {
                positions.insert(value, position);
            }
        }

        let mut neighbours: Vec<(u32, Value)> = Vec::new();
        for (&user, position) in code.iter().zip(0..).filter(|entry| positions.contains_key(entry.0)) {
            for arg in body.inst(user).args().iter().map(|&arg| body.resolve(arg)) {
                neighbours
                    .extend(positions.get(&arg).into_iter().flat_map(|&other| [(position, arg), (other as u32, user)]));
            }
        }
        let neighbours = Lists::group(code.len(), &neighbours);
        let mut strands = Self { places: FxHashMap::default(), sizes: Vec::new() };
        for &root in code.iter().filter(|&value| is_root(value)) {
            let (mut pending, before) = (vec![root], strands.places.len());
            while let Some(value) = pending.pop() {
                if let Some(position) = positions.remove(&value) {
                    strands.places.insert(value, (strands.sizes.len(), position));
                    pending.extend(neighbours.get(position));
                }
            }
            strands.sizes.extend(Some(strands.places.len() - before).filter(|&size| size > 0));
        }
        strands
    }

    pub fn count(&self) -> usize {
        self.sizes.len()
    }

    pub fn of(&self, value: Value) -> Option<usize> {
        self.places.get(&value).map(|place| place.0)
    }

    /// How many strands go to the first loop.
    pub fn best_cut(&self, body: Body<'_>, of_loop: &Loop, accesses: &[IndexedAccess<'_>]) -> Option<usize> {
        let placed = accesses.iter().filter_map(|it| Some((*self.places.get(&it.access.instruction)?, it)));
        let mut placed: Vec<((usize, usize), &IndexedAccess<'_>)> = placed.collect();
        placed.sort_by_key(|&(place, _)| place);
        let is_nested = |it: &IndexedAccess<'_>| of_loop.part(it.access.block).is_none_or(|part| part.is_loop);
        let is_reversed = |early: &IndexedAccess<'_>, late: &IndexedAccess<'_>, is_later_in_code: bool| {
            let directions = early.dependence(late, body).directions;
            let may_come_after = is_later_in_code || is_nested(early) && is_nested(late);
            directions.contains(Relation::GREATER) || directions.contains(Relation::EQUAL) && may_come_after
        };

        // `tied` is the last strand that those before the cut must share a loop with. Only a later one is news.
        let (total, mut size, mut tied) = (self.sizes.iter().sum::<usize>(), 0, 0);
        let mut before_cut = placed.iter().peekable();
        let imbalance = |cut: usize| {
            (size, tied) = (size + self.sizes[cut - 1], tied.max(cut - 1));
            while let Some(&((_, position), early)) = before_cut.next_if(|((strand, _), _)| *strand < cut) {
                let mut untied = placed.iter().rev().take_while(|((strand, _), _)| *strand > tied);
                let last = untied.find(|&&((_, other), late)| is_reversed(early, late, position > other));
                tied = last.map_or(tied, |&((strand, _), _)| strand);
            }
            (tied < cut).then_some((size.abs_diff(total - size), cut))
        };
        (1..self.sizes.len()).filter_map(imbalance).min().map(|best| best.1)
    }
}
