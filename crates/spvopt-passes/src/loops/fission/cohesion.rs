//! Which loops are not worth examining for fission, found for a whole nest at once.
//!
//! To divide a loop into strands is to walk all the loops inside it. But what belongs together in a loop does so in
//! those around it too, so going outward, strands only ever join. Here each use of a value, and each access with its
//! neighbours in the code, joins two strands in the innermost loop that it binds them in.
//!
//! What any branch of the nest depends on is taken to be in no strand.

use super::strands::{is_used_after, needs};
use crate::partition::Partition;
use crate::refusal::{Planned, Refusal, require};
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_ir::analysis::{
    Iterations, Loop, LoopMemory, LoopNest, MemoryAccess, Move, Region, Relation, Uses, effects, may_move,
};
use spvopt_ir::{Block, BlockMap, Body, Query, Value};

pub const STEERED: Refusal = Refusal::Because("its branches depend on memory that it writes");
pub const INDIVISIBLE: Refusal = Refusal::Because("its work has no independent parts");

pub struct Cohesion {
    /// The most strands that each loop may have.
    strands: BlockMap<isize>,
    is_steered: BlockMap<bool>,
}

impl Cohesion {
    pub fn new(body: Body<'_>, nest: &LoopNest, memory: &LoopMemory, uses: &Uses) -> Self {
        let mut cohesion = Self { strands: body.block_map(0), is_steered: body.block_map(false) };
        let mut partition = Partition::default();
        let tops = nest.headers().iter().filter(|&&top| nest.parent(top).is_none() && nest.has_inner_loop(top));
        for top in tops.filter_map(|&header| nest.at(&body, header)) {
            let (work, accesses) = (Work::new(body, nest, &top, uses), memory.plain_accesses(top.span()));
            let steering = accesses.iter().filter(|it| it.writes && work.control.contains(&it.instruction));
            steering.filter_map(|it| nest.innermost(it.block)).for_each(|header| cohesion.is_steered[header] = true);
            let mut bonds = work.bonds(accesses, &mut cohesion.strands);
            for &header in top.blocks().iter().rev().filter(|&&block| body.is_loop_header(block)) {
                let Bonds { mut values, accesses } = bonds.remove(&header).unwrap_or_default();
                let mut further_out = Vec::new();
                if let Some(of_loop) = nest.at(&body, header).filter(|_| !accesses.is_empty()) {
                    cohesion.is_steered[header] |= work.compare(&of_loop, &accesses, &mut values, &mut further_out);
                }
                let joins = values.into_iter().filter(|&[first, second]| partition.join(first, second)).count();
                cohesion.strands[header] -= joins as isize;
                if let Some(parent) = nest.parent(header) {
                    bonds.entry(parent).or_default().values.append(&mut further_out);
                    cohesion.strands[parent] += cohesion.strands[header];
                    cohesion.is_steered[parent] |= cohesion.is_steered[header];
                }
            }
        }
        cohesion
    }

    /// Refuses a loop with inner loops that cannot be split.
    pub fn check(&self, header: Block) -> Planned<()> {
        require(!self.is_steered[header], STEERED)?;
        require(self.strands[header] > 1, INDIVISIBLE)
    }
}

/// What may join strands in one loop, and in none inside it.
#[derive(Default)]
struct Bonds<'m> {
    values: Vec<[Value; 2]>,
    accesses: Vec<[&'m MemoryAccess; 2]>,
}

/// The code of an outermost loop.
struct Work<'a> {
    body: Body<'a>,
    nest: &'a LoopNest,
    code: Vec<Value>,
    control: FxHashSet<Value>,
    /// The innermost loop in which a value belongs to a strand. In any inside that, both halves would compute it.
    owners: FxHashMap<Value, Block>,
}

impl<'a> Work<'a> {
    fn new(body: Body<'a>, nest: &'a LoopNest, top: &Loop, uses: &Uses) -> Self {
        let code = top.blocks().iter().flat_map(|&block| body.insts(block)).map(|inst| inst.value());
        let code: Vec<Value> = code.filter(|&value| !body.is_debug_info(value)).collect();
        let control = needs(body, top, code.iter().copied().filter(|&value| body.op(value).is_terminator()));
        let is_root =
            |&value: &Value| is_used_after(body, top, uses, value) || effects(&body, value).has_side_effects();
        let live = needs(body, top, code.iter().copied().filter(is_root));

        let mut work = Self { body, nest, code, control, owners: FxHashMap::default() };
        for &value in work.code.iter().filter(|value| live.contains(value) && !work.control.contains(value)) {
            let (inst, is_pinned) = (body.inst(value), may_move(body, value, Move::RECOMPUTE).is_err());
            let is_owned = |header| is_pinned || inst.args().iter().any(|&arg| work.is_owned(arg, header));
            let owner = inst.block().and_then(|home| nest.innermost_where(home, is_owned));
            work.owners.extend(owner.map(|owner| (value, owner)));
        }
        work
    }

    /// Whether a value belongs to one of a loop's strands.
    fn is_owned(&self, value: Value, header: Block) -> bool {
        self.owners.get(&self.body.resolve(value)).is_some_and(|&owner| self.nest.contains(header, owner))
    }

    /// Counts each value as a strand of its owner, and lists what may join them.
    fn bonds<'m>(&self, accesses: &'m [MemoryAccess], strands: &mut BlockMap<isize>) -> FxHashMap<Block, Bonds<'m>> {
        let mut bonds = FxHashMap::<Block, Bonds<'m>>::default();
        for (user, &owner) in self.code.iter().filter_map(|&user| Some((user, self.owners.get(&user)?))) {
            strands[owner] += 1;
            for arg in self.body.inst(user).args().iter().map(|&arg| self.body.resolve(arg)) {
                if let Some(header) = self.owners.get(&arg).and_then(|&other| self.nest.common(owner, other)) {
                    bonds.entry(header).or_default().values.push([user, arg]);
                }
            }
        }

        // The neighbours are the last write, the last write of the same region, and for a write the reads since that.
        let mut last_write = None;
        let mut regions = FxHashMap::<Option<Region>, (Option<&MemoryAccess>, Vec<&MemoryAccess>)>::default();
        for access in accesses {
            let (written, reads) = regions.entry(access.place.as_ref().map(|place| place.region)).or_default();
            let mut neighbours: Vec<&MemoryAccess> = last_write.into_iter().chain(*written).collect();
            if access.writes {
                (last_write, *written) = (Some(access), Some(access));
                neighbours.append(reads);
            } else {
                reads.push(access);
            }
            for earlier in neighbours {
                if let Some(header) = self.nest.common(access.block, earlier.block) {
                    bonds.entry(header).or_default().accesses.push([earlier, access]);
                }
            }
        }
        bonds
    }

    /// Sorts out the pairs of accesses that cannot be parted in a loop, and those that cannot in the loops around it.
    /// Returns whether a branch depends on what the loop writes.
    fn compare(
        &self,
        of_loop: &Loop,
        pairs: &[[&MemoryAccess; 2]],
        here: &mut Vec<[Value; 2]>,
        further_out: &mut Vec<[Value; 2]>,
    ) -> bool {
        let iterations = Iterations::of(self.body, self.nest, of_loop);
        for &[earlier, later] in pairs {
            let pair = [earlier.instruction, later.instruction];
            let directions = iterations.index(earlier).dependence(&iterations.index(later), self.body).directions;
            if !directions.is_empty() && pair.iter().any(|value| self.control.contains(value)) {
                return true;
            }
            if !directions.is_empty() && pair.iter().all(|value| self.owners.contains_key(value)) {
                let is_mutual = directions.contains(Relation::LESS | Relation::GREATER);
                if is_mutual { &mut *here } else { &mut *further_out }.push(pair);
            }
        }
        false
    }
}
