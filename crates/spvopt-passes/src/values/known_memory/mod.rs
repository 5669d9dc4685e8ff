//! What memory is known to hold, during a walk in which every block follows its predecessors.
//!
//! Each access has a time. What a dominating access left is still there if nothing that may overlap it was written
//! since, on any path: the walk has seen all those writes, apart from the ones later in a loop, which its header
//! accounts for.

mod components;

use super::MAX_RESERVED;
use rustc_hash::FxHashMap;
use spvopt_format::Op;
use spvopt_ir::analysis::{
    Effects, GlobalMemory, Memory, Move, Place, Region, RegionFacts, effects_of, pointer_operands, root_of,
    takes_only_data,
};
use spvopt_ir::{Block, BlockMap, Body, Cap, Editor, Form, Marks, Query, Value};
use std::cell::OnceCell;

/// Each load is compared with the writes since its value was known, which would be quadratic.
const WRITES_CHECKED: Cap = Cap::new(32, "writes that a value is remembered across");

/// A set of regions that may hold too many: one bit for each of several hash buckets, and two for kinds of memory.
type Summary = u64;
const BUCKETS: usize = 61;
const ALL_EXPOSED: usize = 61;
const ALL_SHARED: usize = 62;
/// Some exposed region, which is all that an untraced pointer needs to know.
const SOME_EXPOSED: usize = 63;

#[derive(Clone, Copy, Debug)]
struct Content {
    value: Value,
    block: Block,
    time: u32,
    /// The store that left it, while nothing can have read it.
    store: Option<Value>,
}

#[derive(Debug)]
struct Write {
    time: u32,
    pointer: Value,
    /// Most writes are never checked for overlap, but those to an array's elements are checked often.
    place: OnceCell<Box<Place>>,
}

#[derive(Debug, Default)]
struct Log {
    writes: Vec<Write>,
    last_read: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visit {
    Done,
    /// The instruction was rewritten, and what is in its place has yet to be visited.
    Again,
}

pub struct KnownMemory<'a> {
    memory: Memory<'a>,
    contents: FxHashMap<Value, Content>,
    logs: FxHashMap<Region, Log>,
    /// When all of a summary's bit was last lost.
    lost: [u32; Summary::BITS as usize],
    loop_writes: BlockMap<Summary>,
    /// When something last happened that may observe any store.
    last_observer: u32,
    now: u32,
}

impl<'a> KnownMemory<'a> {
    pub fn new(body: Body<'_>, globals: &'a GlobalMemory) -> Self {
        let mut known = Self {
            memory: Memory::new(body, globals),
            contents: FxHashMap::with_capacity_and_hasher(body.inst_count().min(MAX_RESERVED) / 8, Default::default()),
            logs: FxHashMap::default(),
            lost: [0; Summary::BITS as usize],
            loop_writes: BlockMap::new(0, if body.is_structured() { 0 } else { Summary::MAX }),
            last_observer: 0,
            now: 1,
        };
        if body.is_structured() && body.blocks().any(|block| body.is_loop_header(block)) {
            known.summarize_loops(body);
        }
        known
    }

    #[inline]
    fn bucket(&self, region: Region) -> usize {
        match region {
            Region::Variable(variable) => self.memory.number(variable) % BUCKETS,
            Region::Unknown => ALL_EXPOSED,
        }
    }

    fn summarize_loops(&mut self, body: Body<'_>) {
        let constructs = body.constructs();
        for &block in body.order().blocks().iter().rev() {
            let Some(header) = constructs.inside(&body, block).loop_header else { continue };
            let writers = body.insts(block).filter(|inst| !takes_only_data(inst.op()));
            let writers = writers.map(|inst| (inst.value(), effects_of(&body, inst)));
            let writers = writers.filter(|(_, effects)| effects.has_side_effects());
            let written = writers.fold(0, |all, (value, effects)| all | self.summary(body, value, effects));
            self.loop_writes[header] |= written;
            if let Some(outer) = constructs.around(block).loop_header.filter(|_| header == block) {
                self.loop_writes[outer] |= self.loop_writes[header];
            }
        }
    }

    /// What an instruction may change.
    #[inline]
    fn summary(&self, body: Body<'_>, value: Value, effects: Effects) -> Summary {
        let mut summary = Summary::from(effects.contains(Effects::CLOBBERS)) << ALL_EXPOSED;
        // A texel buffer is an image that shares a buffer's memory.
        summary |= Summary::from(effects.intersects(Effects::SYNCHRONIZES | Effects::WRITES_IMAGE)) << ALL_SHARED;
        if effects.contains(Effects::WRITES) {
            for pointer in pointer_operands(&body, value) {
                let (region, facts) = self.memory.region(&body, root_of(&body, pointer));
                summary |=
                    1 << self.bucket(region) | Summary::from(facts.contains(RegionFacts::EXPOSED)) << SOME_EXPOSED;
            }
        }
        summary
    }

    fn lose(&mut self, mut summary: Summary) {
        self.now += 1;
        while summary != 0 {
            self.lost[summary.trailing_zeros() as usize] = self.now;
            summary &= summary - 1;
        }
    }

    /// Accounts for the edges into a block that the walk has yet to reach.
    pub fn enter_loop(&mut self, header: Block) {
        self.lose(self.loop_writes[header]);
    }

    /// Takes note of an instruction that touches memory. A load of what is known is replaced, and a store that changes
    /// nothing or is overwritten unread is removed.
    pub fn visit(
        &mut self,
        editor: &mut Editor<'_>,
        value: Value,
        effects: Effects,
        is_available: impl Fn(Block) -> bool,
    ) -> Visit {
        let Some(block) = editor.local(value).block() else { return Visit::Done };
        let (pointer, stored) = match editor.local(value).form() {
            Form::Load { pointer, .. } => (pointer, None),
            Form::Store { pointer, value, .. } => (pointer, Some(value)),
            _ => return self.visit_other(editor.body(), value, effects),
        };
        let (region, facts) = self.memory.region(editor, root_of(editor, pointer));
        if !Move::REGROUP_ACCESS.allows_access(effects, facts) {
            return self.visit_other(editor.body(), value, effects);
        }
        self.now += 1;
        let known = self.contents.get(&pointer).copied().filter(|content| {
            let is_in_reach = content.block == block
                || (stored.is_some() || Move::REUSE.past_no_writes().allows_access(effects, facts))
                    && is_available(content.block);
            is_in_reach && self.is_intact(editor.body(), pointer, region, facts, content.time)
        });
        // Others may write the rest of a shared vector.
        if known.is_none()
            && !facts.intersects(RegionFacts::CONSTANT | RegionFacts::SHARED)
            && region != Region::Unknown
            && Move::FORWARD_STORE.allows_access(effects, facts)
            && self.access_whole_vector(editor, value, (region, facts), &is_available)
        {
            return Visit::Again;
        }

        let Some(stored) = stored else {
            let can_stand_in = |content: &Content| {
                let is_as_precise = content.store.is_some()
                    || editor.marks(value).contains(editor.marks(content.value) & Marks::RELAXED_PRECISION);
                is_as_precise
                    && (content.store.is_none() || Move::FORWARD_STORE.allows_access(effects, facts))
                    && editor.type_of(content.value) == editor.type_of(value)
                    && !editor.is_only_for_stores(content.value)
            };
            if let Some(content) = known.filter(can_stand_in) {
                editor.forward(value, content.value);
                return Visit::Done;
            }
            if !facts.contains(RegionFacts::CONSTANT) {
                self.logs.entry(region).or_default().last_read = self.now;
                if region == Region::Unknown {
                    self.last_observer = self.now;
                }
            }
            self.contents.insert(pointer, Content { value, block, time: self.now, store: None });
            return Visit::Done;
        };

        // A store that another invocation may be told of is not the same as one that it may not.
        let is_private = editor.inst(value).literals().is_empty();
        if editor.is_undef(stored) || is_private && known.is_some_and(|content| editor.resolve(content.value) == stored)
        {
            editor.remove(value);
            return Visit::Done;
        }
        // Through an untyped pointer, a value of another type may cover fewer bytes.
        if let Some(Content { store: Some(earlier), block: home, time, value: overwritten }) = known
            && home == block
            && is_private
            && region != Region::Unknown
            && self.is_unread(region, time)
            && editor.type_of(overwritten) == editor.type_of(stored)
        {
            editor.remove(earlier);
        }
        self.logs.entry(region).or_default().writes.push(Write { time: self.now, pointer, place: OnceCell::new() });
        if facts.contains(RegionFacts::EXPOSED) && region != Region::Unknown {
            self.lost[SOME_EXPOSED] = self.now;
        }
        self.contents.insert(pointer, Content { value: stored, block, time: self.now, store: Some(value) });
        Visit::Done
    }

    fn visit_other(&mut self, body: Body<'_>, value: Value, effects: Effects) -> Visit {
        if !body.op(value).is_terminator() && body.op(value) != Op::Phi {
            self.lose(self.summary(body, value, effects));
            self.last_observer = self.now;
        }
        Visit::Done
    }

    /// Whether nothing can have read a region since `time`.
    fn is_unread(&self, region: Region, time: u32) -> bool {
        self.last_observer < time && self.logs.get(&region).is_none_or(|log| log.last_read < time)
    }

    /// Whether nothing that may overlap a pointer has been written since `time`.
    fn is_intact(&self, body: Body<'_>, pointer: Value, region: Region, facts: RegionFacts, time: u32) -> bool {
        if facts.contains(RegionFacts::CONSTANT) {
            return true;
        }
        let is_lost = |bit: usize| self.lost[bit] > time;
        let is_exposed = facts.contains(RegionFacts::EXPOSED);
        if is_lost(self.bucket(region))
            || is_exposed && is_lost(ALL_EXPOSED)
            || facts.contains(RegionFacts::SHARED) && is_lost(ALL_SHARED)
            || region == Region::Unknown && is_lost(SOME_EXPOSED)
        {
            return false;
        }
        let writes = |region| self.logs.get(&region).map_or(&[][..], |log| &log.writes);
        let own = writes(region);
        let untraced = if is_exposed && region != Region::Unknown { writes(Region::Unknown).last() } else { None };
        let untraced = untraced.filter(|write| write.time > time);
        if untraced.is_none() && own.last().is_none_or(|write| write.time <= time) {
            return true;
        }
        let own = &own[own.partition_point(|write| write.time <= time)..];
        WRITES_CHECKED.admits(own.len() + usize::from(untraced.is_some()), &body) && {
            let place = self.memory.place(&body, pointer);
            let may_overlap = |write: &Write| {
                place.may_overlap(write.place.get_or_init(|| Box::new(self.memory.place(&body, write.pointer))))
            };
            !untraced.is_some_and(may_overlap) && !own.iter().rev().any(may_overlap)
        }
    }
}
