//! The memory that a loop reads and writes, and which of its accesses may touch the same bytes.

use super::subscript::gcd;
use super::{CallGraph, Dependence, Effects, Evolution, GlobalMemory, Interval, Known, Lists, Loop, LoopNest, Memory};
use super::{
    Move, Place, Region, RegionFacts, Subscript, Ties, TripCount, effects, may_move, pointer_operands, root_of,
};
use crate::{Block, Body, Cap, Form, Marks, Module, Query, Value, integer};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvopt_format::{Class, Op};
use std::{cell::RefCell, ops::Range};

/// Accesses are compared in pairs, so a loop with more is not examined.
pub const COMPARED_ACCESSES: Cap = Cap::new(512, "memory accesses that are compared in pairs");

/// One read or write of memory that can change.
#[derive(Clone, Debug)]
pub struct MemoryAccess {
    pub instruction: Value,
    pub block: Block,
    pub writes: bool,
    /// `None` for any image.
    pub place: Option<Place>,
    /// Whether it touches only what its indices name.
    is_exact: bool,
}

/// An access in terms of one loop's iterations.
#[derive(Clone, Debug)]
pub struct IndexedAccess<'a> {
    pub access: &'a MemoryAccess,
    /// One for each of the first indices of the place's path.
    subscripts: SmallVec<[Option<Subscript>; 2]>,
    last_iteration: u64,
}

/// The functions that do nothing but compute, and read and write through their parameters.
#[derive(Debug, Default)]
pub struct QuietFunctions(FxHashSet<Value>);

impl QuietFunctions {
    pub fn new(module: &Module, memory: &GlobalMemory) -> Self {
        let mut quiet = Self::default();
        for body in CallGraph::new(module).bottom_up().iter().map(|&index| module.body(index)) {
            let is_own = |pointer| {
                let root = root_of(&body, pointer);
                let (_, facts) = memory.region(&body, root);
                root.is_local() && body.inst(root).block().is_none() || is_never_written(facts)
            };
            let is_quiet = |value| match (body.form(value), effects(&body, value)) {
                (Form::Call { callee, .. }, _) => {
                    quiet.0.contains(&callee) && pointer_operands(&body, value).all(is_own)
                }
                (Form::Return { .. } | Form::BranchConditional { .. } | Form::Switch { .. }, _) => true,
                _ if matches!(body.op(value), Op::Branch | Op::Unreachable) => true,
                (_, found) => {
                    may_move(body, value, Move::REGROUP_ACCESS).is_ok()
                        && !found.intersects(Effects::READS_IMAGE | Effects::WRITES_IMAGE)
                        && (!found.intersects(Effects::READS | Effects::WRITES)
                            || pointer_operands(&body, value).all(is_own))
                }
            };
            if body.is_editable() && !body.is_replaceable() && body.all_insts().all(|inst| is_quiet(inst.value())) {
                quiet.0.insert(body.value());
            }
        }
        quiet
    }
}

/// The accesses of a function, in order, so that those of any loop are at hand.
pub struct LoopMemory {
    accesses: Lists<MemoryAccess>,
    /// The first instruction of each block that has other effects too, such as a barrier or a return.
    obstacles: Lists<(Value, Ties)>,
}

impl LoopMemory {
    pub fn new(body: Body<'_>, nest: &LoopNest, memory: &Memory<'_>, quiet: &QuietFunctions) -> Self {
        let mut obstacles = Vec::new();
        let of_block = |&block: &Block| {
            let mut accesses = Vec::new();
            let is_jump = |op| matches!(op, Op::Branch | Op::BranchConditional | Op::Switch | Op::Unreachable);
            let mut code = body.insts(block).filter(|inst| !is_jump(inst.op())).map(|inst| inst.value());
            obstacles
                .push(code.find_map(|value| Some((value, describe(body, memory, quiet, value, &mut accesses).err()?))));
            accesses
        };
        let accesses = nest.sequence().iter().map(of_block).collect();
        Self { accesses, obstacles: obstacles.into_iter().collect() }
    }

    /// The accesses in a span of the nest's sequence, or else an instruction there that has other effects too.
    pub fn accesses(&self, span: Range<usize>) -> Result<&[MemoryAccess], (Value, Ties)> {
        self.obstacles.joined(span.clone()).first().map_or(Ok(self.accesses.joined(span)), |&first| Err(first))
    }

    /// The same whatever else is there.
    pub fn plain_accesses(&self, span: Range<usize>) -> &[MemoryAccess] {
        self.accesses.joined(span)
    }
}

/// Adds the accesses of an instruction, unless it has other effects too.
fn describe(
    body: Body<'_>,
    memory: &Memory<'_>,
    quiet: &QuietFunctions,
    instruction: Value,
    accesses: &mut Vec<MemoryAccess>,
) -> Result<(), Ties> {
    let (found, is_exact) = match body.form(instruction) {
        Form::Call { callee, .. } if quiet.0.contains(&callee) => (Effects::WRITES, true),
        // Other invocations can see the order of atomics on one variable, whatever the indices.
        _ if is_relaxed_atomic(body, instruction) => (Effects::WRITES, false),
        _ => may_move(body, instruction, Move::REGROUP_ACCESS).map(|()| (effects(&body, instruction), true))?,
    };
    let block = body.inst(instruction).block().ok_or(Ties::empty())?;
    let access = |writes, place| MemoryAccess { instruction, block, writes, place, is_exact };
    if found.intersects(Effects::READS_IMAGE | Effects::WRITES_IMAGE) {
        accesses.push(access(found.contains(Effects::WRITES_IMAGE), None));
    }
    for pointer in pointer_operands(&body, instruction).filter(|_| found.intersects(Effects::READS | Effects::WRITES)) {
        let place = memory.place(&body, pointer);
        if place.facts.contains(RegionFacts::VOLATILE) {
            return Err(Ties::OBSERVABLE);
        }
        if !is_never_written(place.facts) {
            accesses.push(access(found.contains(Effects::WRITES), Some(place)));
        }
    }
    Ok(())
}

/// A loop's iterations, numbered from 0.
pub struct Iterations<'a> {
    body: Body<'a>,
    nest: &'a LoopNest,
    of_loop: &'a Loop,
    trips: Option<TripCount>,
    /// The inner loops whose counters have been met. Each is examined once, however many accesses it has.
    inner: RefCell<FxHashMap<Block, Option<CountedLoop>>>,
}

type CountedLoop = (Loop, Option<TripCount>);

impl<'a> Iterations<'a> {
    pub fn of(body: Body<'a>, nest: &'a LoopNest, of_loop: &'a Loop) -> Self {
        Self { body, nest, of_loop, trips: of_loop.closed_trip_count(body), inner: RefCell::default() }
    }

    /// Describes an access in or beside the loop.
    pub fn index<'m>(&self, access: &'m MemoryAccess) -> IndexedAccess<'m> {
        let is_followed = |place: &&Place| access.is_exact && !self.of_loop.defines(&self.body, place.root);
        let path = access.place.iter().filter(is_followed).flat_map(|place| &place.path);
        let subscripts = path.map(|&index| self.subscript(index, access.block)).collect();
        IndexedAccess { access, subscripts, last_iteration: last_iteration(self.of_loop, self.trips, access.block) }
    }

    fn subscript(&self, index: Value, site: Block) -> Option<Subscript> {
        let Evolution { start, step, varying } = Evolution::of(self.body, self.of_loop, index)?;
        let mut subscript =
            Subscript { offset: start, stride: step.as_signed()?, spread: Interval::point(0), grain: 0 };
        for &(symbol, factor) in &varying.terms {
            let factor = i128::from(integer::signed(factor, varying.width));
            let values =
                self.inner_counter(symbol, site).or_else(|| Some(Known::of(self.body, symbol)?.interval(true)))?;
            subscript.spread = subscript.spread.plus(values.times(factor));
            subscript.grain = gcd(subscript.grain, factor.unsigned_abs());
        }
        Some(subscript)
    }

    /// The values that the counter of an inner loop has in a block, before any wrapping.
    fn inner_counter(&self, phi: Value, site: Block) -> Option<Interval> {
        let header = self.body.inst(phi).block().filter(|_| self.body.op(phi) == Op::Phi)?;
        let examine = || {
            let inner = self.nest.at(&self.body, header)?;
            let trips = inner.closed_trip_count(self.body);
            Some((inner, trips))
        };
        let mut examined = self.inner.borrow_mut();
        let (inner, trips) = examined.entry(header).or_insert_with(examine).as_ref()?;
        let evolution = Evolution::of(self.body, inner, phi).filter(Evolution::is_affine)?;
        let iterations = Interval { min: 0, max: last_iteration(inner, *trips, site).into() };
        Some(
            iterations
                .times(evolution.step.as_signed()?.into())
                .plus(Interval::point(evolution.start.as_signed()?.into())),
        )
    }
}

/// The last iteration of a loop that may reach a block.
fn last_iteration(of_loop: &Loop, trips: Option<TripCount>, block: Block) -> u64 {
    trips.map_or(u64::MAX, |trips| trips.stays.saturating_sub(of_loop.is_past(trips.test, block).into()))
}

fn is_never_written(facts: RegionFacts) -> bool {
    facts.contains(RegionFacts::CONSTANT) && !facts.contains(RegionFacts::BOUND_TWICE)
}

fn is_relaxed_atomic(body: Body<'_>, instruction: Value) -> bool {
    let inst = body.inst(instruction);
    let is_relaxed = |semantics| body.scalar(semantics) == Some(0);
    match (inst.op(), inst.args()) {
        (Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak, &[_, _, equal, unequal, ..]) => {
            is_relaxed(equal) && is_relaxed(unequal)
        }
        (op, &[_, _, semantics, ..]) => op.class() == Class::Atomic && is_relaxed(semantics),
        _ => false,
    }
}

impl IndexedAccess<'_> {
    /// Whether the two have the same dependences with every other.
    pub fn is_like(&self, other: &Self) -> bool {
        let key = |access: &MemoryAccess| (access.writes, access.place.as_ref().map(|place| place.root));
        key(self.access) == key(other.access)
            && (self.last_iteration, &self.subscripts) == (other.last_iteration, &other.subscripts)
    }

    /// The dependence between accesses of one loop, or of two that run equally often. Two reads have none.
    pub fn dependence(&self, other: &Self, body: Body<'_>) -> Dependence {
        let any_if = |may_overlap| if may_overlap { Dependence::ANY } else { Dependence::NONE };
        let place = match (&self.access.place, &other.access.place) {
            _ if !self.access.writes && !other.access.writes => return Dependence::NONE,
            (None, None) => return Dependence::ANY,
            (Some(place), None) | (None, Some(place)) => return any_if(may_back_image(body, place)),
            (Some(first), Some(second)) if first.root != second.root => {
                return any_if(first.may_overlap(second));
            }
            (Some(place), Some(_)) => place,
        };
        if place.facts.contains(RegionFacts::OVERLAID)
            && self.descriptor().is_none_or(|own| other.descriptor() != Some(own))
        {
            return Dependence::ANY;
        }
        let last = self.last_iteration.max(other.last_iteration);
        let dimensions = self.subscripts.iter().zip(&other.subscripts).filter_map(|(a, b)| a.as_ref().zip(b.as_ref()));
        dimensions.fold(Dependence::ANY, |all, (first, second)| all.and(Dependence::between(first, second, last)))
    }

    /// The first index, if it is the same in every iteration.
    fn descriptor(&self) -> Option<&super::Affine> {
        let first = self.subscripts.first()?.as_ref()?;
        (first.stride == 0 && first.grain == 0).then_some(&first.offset)
    }
}

/// Whether a place may be the memory behind an image.
fn may_back_image(body: Body<'_>, place: &Place) -> bool {
    let of_members = |block| body.member_marks(block);
    let marks = body.marks(place.root) | body.pointee(place.root).map_or(Marks::empty(), of_members);
    place.region == Region::Unknown
        || place.facts.intersects(RegionFacts::OVERLAID | RegionFacts::BOUND_TWICE)
        || marks.contains(Marks::ALIASED)
}
