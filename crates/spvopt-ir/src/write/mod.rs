//! IR to words. Results keep their input ids, and new ones are numbered here.

mod body;
mod declarations;
mod locations;

use crate::arena::{Arena, Span};
use crate::{Annotation, Globals, Inst, Location, LocationId, Module, Notes, Query, Section, Value};
use smallvec::SmallVec;
use spvopt_format::binary::{self, Header, MAX_INSTRUCTION_WORDS, string_length};
use spvopt_format::grammar::{Signature, Tail};
use spvopt_format::{ExtSet, Op, OperandKind};

/// Why a module cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error("the optimized module needs an id bound of {needed}, above the limit of {limit}; raise --max-id-bound")]
    IdBound { needed: u32, limit: u32 },
    #[error("the optimized module needs an {0} of more than 65535 words")]
    TooLong(Op),
}

impl Module {
    /// The module's words. If its ids would pass `max_id_bound`, they are all renumbered to fit.
    pub fn write(&self, max_id_bound: u32) -> Result<Vec<u32>, WriteError> {
        match Writer::new(self, self.renumbers).write(self, max_id_bound) {
            Err(WriteError::IdBound { .. }) if !self.renumbers && self.allows_renumbering() => {
                Writer::new(self, true).write(self, max_id_bound)
            }
            result => result,
        }
    }
}

struct Writer<'a> {
    globals: &'a Globals,
    out: Vec<u32>,
    names: Vec<u32>,
    decorations: Vec<u32>,
    /// The ids of the globals and then of the current function's values, or zero for one that has none yet.
    ids: Vec<u32>,
    global_count: usize,
    next_id: u32,
    renumbers: bool,
    /// The location that the last line and scope instructions put in force, and its handle if it has one.
    location: Location,
    location_id: Option<LocationId>,
    too_long: Option<Op>,
}

impl<'a> Writer<'a> {
    fn new(module: &'a Module, renumbers: bool) -> Self {
        let instructions: usize = module.functions.iter().map(|function| function.value_count()).sum();
        let global_count = module.globals.value_count();
        let most_locals = module.functions.iter().map(|function| function.value_count()).max().unwrap_or(0);
        let mut writer = Self {
            globals: &module.globals,
            out: Vec::with_capacity(5 * (instructions + global_count) + module.input_words),
            names: Vec::with_capacity(module.input_words.min(1 << 11)),
            decorations: Vec::with_capacity(module.input_words.min(1 << 11)),
            ids: Vec::with_capacity(global_count + most_locals),
            global_count,
            next_id: if renumbers { 1 } else { module.first_free_id },
            renumbers,
            location: Location::default(),
            location_id: Some(LocationId::NONE),
            too_long: None,
        };
        writer.keep_ids(&module.globals.arena);
        writer
    }

    /// Appends the ids that an arena's results keep to the table.
    fn keep_ids(&mut self, arena: &Arena) {
        let renumbers = self.renumbers;
        self.ids.extend(arena.records.iter().map(|record| if renumbers { 0 } else { record.id }));
    }

    fn write(mut self, module: &Module, max_id_bound: u32) -> Result<Vec<u32>, WriteError> {
        self.out.extend([0; binary::HEADER_WORDS]);
        for section in Section::ALL.into_iter().take_while(|&section| section < Section::ModuleProcessed) {
            self.globals.section(section).for_each(|inst| self.instruction(inst));
        }
        let names_at = self.out.len();
        self.globals.section(Section::ModuleProcessed).for_each(|inst| self.instruction(inst));
        let decorations_at = self.out.len();
        self.declarations();
        module.functions.iter().for_each(|function| self.function(function));
        for inst in self.globals.section(Section::Trailer) {
            self.line(inst.location());
            self.instruction(inst);
        }

        if let Some(op) = self.too_long {
            return Err(WriteError::TooLong(op));
        }
        if self.next_id > max_id_bound {
            return Err(WriteError::IdBound { needed: self.next_id, limit: max_id_bound });
        }
        let Module { generator, schema, .. } = *module;
        let header = Header { version: self.globals.version, generator, bound: self.next_id, schema };
        self.out[..binary::HEADER_WORDS].copy_from_slice(&header.to_words());
        self.names.extend_from_slice(&self.out[names_at..decorations_at]);
        self.names.extend_from_slice(&self.decorations);
        // `Vec::splice` would copy a word at a time.
        let (end, declarations_at) = (self.out.len(), names_at + self.names.len());
        self.out.resize(declarations_at + end - decorations_at, 0);
        self.out.copy_within(decorations_at..end, declarations_at);
        self.out[names_at..declarations_at].copy_from_slice(&self.names);
        Ok(self.out)
    }

    fn fresh_id(&mut self) -> u32 {
        let id = self.next_id;
        self.next_id = id.saturating_add(1);
        id
    }

    /// The id to write for a result that had `input_id`, or zero if it must be given a new one.
    fn kept_id(&self, input_id: u32) -> u32 {
        if self.renumbers { 0 } else { input_id }
    }

    #[inline(always)]
    fn id(&mut self, value: Value) -> u32 {
        let slot = value.index() + if value.is_local() { self.global_count } else { 0 };
        if self.ids[slot] == 0 {
            self.ids[slot] = self.fresh_id();
        }
        self.ids[slot]
    }

    #[inline(always)]
    fn push_id(&mut self, value: Value) {
        let id = self.id(value);
        self.out.push(id);
    }

    /// Begins an instruction with its type and result, and returns where it starts.
    #[inline(always)]
    fn begin(&mut self, inst: Inst<'_>) -> usize {
        let start = self.out.len();
        if let Some(ty) = inst.ty() {
            let (ty, id) = (self.id(ty), self.id(inst.value()));
            self.out.extend([0, ty, id]);
            self.annotate(id, inst.notes());
        } else if inst.has_result() {
            let id = self.id(inst.value());
            self.out.extend([0, id]);
            self.annotate(id, inst.notes());
        } else {
            self.out.push(0);
        }
        start
    }

    #[inline]
    fn end(&mut self, start: usize, op: Op) {
        let length = self.out.len() - start;
        if length > MAX_INSTRUCTION_WORDS {
            self.too_long = Some(op);
        }
        self.out[start] = binary::first_word(op, length);
    }

    /// Writes an instruction that names no label.
    #[inline]
    fn instruction(&mut self, inst: Inst<'_>) {
        let start = self.begin(inst);
        let (args, literals) = (inst.args(), inst.literals());
        if let (&[left, right], []) = (args, literals) {
            let ids = [self.id(left), self.id(right)];
            self.out.extend(ids);
        } else if args.is_empty()
            || literals.is_empty()
            || inst.op().info().is_some_and(|info| info.tail == Tail::Integers)
        {
            args.iter().for_each(|&arg| self.push_id(arg));
            Span::push(&mut self.out, literals);
        } else if let (Op::ExtInst, [set, operands @ ..], &[number]) = (inst.op(), args, literals) {
            self.push_id(*set);
            self.out.push(number);
            operands.iter().for_each(|&operand| self.push_id(operand));
        } else {
            self.interleave(inst.op(), args, literals);
        }
        self.end(start, inst.op());
    }

    /// Writes ids and literals in the order that the grammar gives.
    #[inline(never)]
    fn interleave(&mut self, op: Op, mut args: &[Value], mut literals: &[u32]) {
        let mut signature = Signature::of(op);
        let import = args[0];
        while let ([arg, later_args @ ..], &[word, ..]) = (args, literals) {
            let length = match signature.take() {
                Some(kind) if kind.is_id() => {
                    self.push_id(*arg);
                    args = later_args;
                    continue;
                }
                Some(OperandKind::LiteralString) => string_length(literals).unwrap_or(literals.len()),
                Some(OperandKind::LiteralExtInstInteger) => {
                    signature.follow_extended(self.globals.ext_set(import).unwrap_or(ExtSet::Unknown), word);
                    1
                }
                Some(kind) => {
                    signature.follow(kind, word);
                    1
                }
                None => break,
            };
            self.out.extend(literals.split_off(..length).unwrap_or_default().iter().copied());
        }
        args.iter().for_each(|&arg| self.push_id(arg));
        self.out.extend_from_slice(literals);
    }

    #[inline]
    fn annotate(&mut self, target: u32, notes: Notes) {
        if notes != Notes::default() {
            self.write_notes(target, notes);
        }
    }

    #[inline(never)]
    fn write_notes(&mut self, target: u32, notes: Notes) {
        let globals = self.globals;
        for list in [notes.names, notes.decorations] {
            let mut entries = globals.annotations(list);
            match (entries.next(), entries.clone().next()) {
                (None, _) => {}
                (Some(only), None) => self.annotation(target, only),
                _ => {
                    let entries: SmallVec<[Annotation<'_>; 16]> = globals.annotations(list).collect();
                    entries.iter().rev().for_each(|&entry| self.annotation(target, entry));
                }
            }
        }
    }

    #[inline]
    fn annotation(&mut self, target: u32, entry: Annotation<'_>) {
        let length = 2 + usize::from(entry.member.is_some()) + entry.literals.len() + entry.args.len();
        let out = if entry.is_name() { &mut self.names } else { &mut self.decorations };
        out.extend([binary::first_word(entry.op, length), target]);
        out.extend(entry.member);
        Span::push(out, entry.literals);
        for &arg in entry.args {
            let id = self.id(arg);
            self.decorations.push(id);
        }
    }

    fn global(&self, value: Value) -> Inst<'a> {
        self.globals.inst(value)
    }
}
