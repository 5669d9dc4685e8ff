//! Instruction storage: fixed-size records, with their operands in shared pools.

use crate::edit::Novelty;
use crate::{Block, LocationId, Notes, Value};
use spvopt_format::Op;
use std::{fmt, ops::Range};

/// The opcode of a record that was removed. No module can hold it, since the loader refuses it.
pub(crate) const REMOVED: Op = Op(u16::MAX);

/// A run of entries in a pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline(always)]
    pub fn push<T: Copy>(pool: &mut Vec<T>, entries: &[T]) -> Self {
        let start = pool.len();
        // A call to `memcpy` costs more than copying the usual entry or two.
        match *entries {
            [] => {}
            [only] => pool.push(only),
            [first, second] => pool.extend([first, second]),
            _ => pool.extend_from_slice(entries),
        }
        Self { start: start as u32, len: entries.len() as u32 }
    }

    #[inline]
    pub fn since<T>(pool: &[T], start: usize) -> Self {
        Self { start: start as u32, len: (pool.len() - start) as u32 }
    }

    /// The same entries, in a pool that has `distance` more before them.
    #[inline]
    pub fn moved(self, distance: u32) -> Self {
        Self { start: self.start + distance, ..self }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub op: Op,
    literal_count: u16,
    literal_start: u32,
    pub args: Span,
    /// The result type; in a removed record, the value that replaced it.
    pub ty: Option<Value>,
    pub block: Option<Block>,
    pub prev: Option<Value>,
    pub next: Option<Value>,
    pub location: LocationId,
    pub notes: Notes,
    /// Its id in the input, or zero.
    pub id: u32,
    pub novelty: Novelty,
}

impl Record {
    #[inline]
    pub fn new(op: Op, ty: Option<Value>, args: Span, literals: Span) -> Self {
        Self {
            op,
            literal_count: literals.len as u16,
            literal_start: literals.start,
            args,
            ty,
            block: None,
            prev: None,
            next: None,
            location: LocationId::NONE,
            notes: Notes::default(),
            id: 0,
            novelty: Novelty::EDITED,
        }
    }

    #[inline]
    pub fn literals(&self) -> Span {
        Span { start: self.literal_start, len: self.literal_count.into() }
    }

    #[inline]
    pub fn set_literals(&mut self, literals: Span) {
        (self.literal_start, self.literal_count) = (literals.start, literals.len as u16);
    }

    #[inline]
    pub fn replacement(&self) -> Option<Value> {
        if self.op == REMOVED { self.ty } else { None }
    }

    #[inline]
    pub fn remove(&mut self, replacement: Option<Value>) {
        (self.op, self.ty, self.args.len, self.literal_count) = (REMOVED, replacement, 0, 0);
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Arena {
    pub records: Vec<Record>,
    pub args: Vec<Value>,
    pub literals: Vec<u32>,
    /// The position in the input of each record that was loaded.
    pub positions: Vec<u32>,
}

impl Arena {
    /// Adds a record, and returns its index.
    #[inline]
    pub fn push(&mut self, op: Op, ty: Option<Value>, args: &[Value], literals: &[u32]) -> usize {
        let (args, literals) = (Span::push(&mut self.args, args), Span::push(&mut self.literals, literals));
        self.records.push(Record::new(op, ty, args, literals));
        if op == Op::Phi {
            self.pad_phi(args);
        }
        self.records.len() - 1
    }

    /// Leaves room after a phi's arguments up to the next power of two, so that adding edges takes linear time.
    pub fn pad_phi(&mut self, args: Span) {
        if let Some(&filler) = self.args.last().filter(|_| args.len > 0) {
            self.args.resize((args.start + args.len.next_power_of_two()) as usize, filler);
        }
    }

    pub fn push_phi_arg(&mut self, phi: Value, arg: Value) {
        let mut args = self.records[phi.index()].args;
        if args.len == 0 || args.len.is_power_of_two() {
            let start = self.args.len();
            self.args.extend_from_within(args.range());
            self.args.push(arg);
            args = Span::since(&self.args, start);
            self.pad_phi(args);
        } else {
            self.args[args.range().end] = arg;
            args.len += 1;
        }
        self.records[phi.index()].args = args;
    }

    /// Gives a record another opcode and other operands. Literals may be shared, so they are never overwritten.
    pub fn rewrite(&mut self, value: Value, op: Op, args: &[Value], literals: &[u32]) {
        let record = &mut self.records[value.index()];
        if args.len() <= record.args.len as usize && (op != Op::Phi || record.op == Op::Phi) {
            record.args.len = args.len() as u32;
            match (&mut self.args[record.args.range()], args) {
                // As in `Span::push`.
                ([left, right], &[first, second]) => (*left, *right) = (first, second),
                (slots, _) => slots.copy_from_slice(args),
            }
            record.op = op;
        } else {
            (record.op, record.args) = (op, Span::push(&mut self.args, args));
        }
        record.set_literals(Span::push(&mut self.literals, literals));
        record.novelty = Novelty::EDITED;
        let args = record.args;
        if op == Op::Phi && args.range().end == self.args.len() {
            self.pad_phi(args);
        }
    }

    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        &mut self.args[self.records[value.index()].args.range()]
    }

    #[inline]
    pub fn inst(&self, value: Value) -> Inst<'_> {
        Inst { value, record: &self.records[value.index()], arena: self }
    }

    /// The instruction in a function's arena, unless the value is global.
    #[inline]
    pub fn local(&self, value: Value) -> Option<Inst<'_>> {
        self.records.get(value.local_index()).map(|record| Inst { value, record, arena: self })
    }

    /// The instruction in the globals' arena. It panics for a local value.
    #[inline]
    pub fn global(&self, value: Value) -> Inst<'_> {
        Inst { value, record: &self.records[value.global_index()], arena: self }
    }

    #[inline]
    pub fn try_global(&self, value: Value) -> Option<Inst<'_>> {
        self.records.get(value.global_index()).map(|record| Inst { value, record, arena: self })
    }

    /// The instructions in a function's arena that are not removed.
    #[inline]
    pub fn locals(&self) -> impl Iterator<Item = Inst<'_>> + Clone {
        let present = self.records.iter().enumerate().filter(|(_, record)| record.op != REMOVED);
        present.map(|(index, record)| Inst { value: Value::local(index), record, arena: self })
    }
}

/// A view of one instruction. [`Inst::form`] names its operands.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    value: Value,
    pub(crate) record: &'a Record,
    arena: &'a Arena,
}

impl<'a> Inst<'a> {
    #[inline]
    pub fn value(self) -> Value {
        self.value
    }

    #[inline]
    pub fn op(self) -> Op {
        self.record.op
    }

    /// The result type.
    #[inline]
    pub fn ty(self) -> Option<Value> {
        self.record.ty
    }

    /// The id operands, in order, without the result type and without labels.
    #[inline]
    pub fn args(self) -> &'a [Value] {
        // Unlike indexing, this costs nothing where the caller ends up not looking.
        self.arena.args.get(self.record.args.range()).unwrap_or_default()
    }

    /// The words of all other operands, in order.
    #[inline]
    pub fn literals(self) -> &'a [u32] {
        self.arena.literals.get(self.record.literals().range()).unwrap_or_default()
    }

    /// The block that holds it. Globals, parameters and variables have none.
    #[inline]
    pub fn block(self) -> Option<Block> {
        self.record.block
    }

    #[inline]
    pub fn location(self) -> LocationId {
        self.record.location
    }

    /// Its names and decorations.
    #[inline]
    pub fn notes(self) -> Notes {
        self.record.notes
    }

    #[inline]
    pub fn has_result(self) -> bool {
        self.ty().is_some() || self.op().info().is_some_and(|info| info.has_result)
    }

    /// The id that it had in the input.
    pub fn id(self) -> Option<u32> {
        (self.record.id != 0).then_some(self.record.id)
    }

    /// Its position in the input, counting instructions from 1.
    pub fn position(self) -> Option<usize> {
        self.arena.positions.get(self.value.index()).map(|&position| position as usize)
    }

    #[inline]
    pub fn is_removed(self) -> bool {
        self.record.op == REMOVED
    }
}

impl fmt::Debug for Inst<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} = {} {:?} {:?}", self.value, self.op(), self.args(), self.literals())
    }
}
