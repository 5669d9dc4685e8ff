//! Everything in a module outside its function bodies.

mod constants;
mod features;
mod intern;

use crate::analysis::{GlobalMemory, WorkgroupSize};
use crate::annotation::AnnotationPool;
use crate::arena::Arena;
use crate::{Contents, EntryPoint, Inst, Location, LocationId, Notes, Query, Type, Value};
use hashbrown::HashTable;
use rustc_hash::FxHashSet;
use spvopt_format::binary::decode_string;
use spvopt_format::{Capability, ExecutionModel, ExtSet, Op, StorageClass, Version};
use std::sync::{Arc, OnceLock};

/// The lists of global instructions, in the order that they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    /// Strings and sources.
    Sources,
    ModuleProcessed,
    /// Types, constants, variables and global extended instructions. The writer puts operands before their users.
    Declarations,
    /// What stands between and after the functions.
    Trailer,
}

impl Section {
    pub const ALL: [Self; 10] = [
        Self::Capabilities,
        Self::Extensions,
        Self::Imports,
        Self::MemoryModel,
        Self::EntryPoints,
        Self::ExecutionModes,
        Self::Sources,
        Self::ModuleProcessed,
        Self::Declarations,
        Self::Trailer,
    ];
}

/// The global instructions. Each function's `OpFunction` is one too, though it is in no section.
#[derive(Clone, Debug)]
pub struct Globals {
    pub(crate) version: Version,
    pub(crate) arena: Arena,
    pub(crate) sections: [Vec<Value>; Section::ALL.len()],
    pub(crate) annotation_pool: AnnotationPool,
    pub(crate) locations: Vec<Location>,
    /// For each type, what it holds.
    pub(crate) contents: Vec<Contents>,
    /// What any of the types holds.
    pub(crate) all_contents: Contents,
    /// Whether there is a pointer type that an image or a sampler could be stored through.
    pub(crate) may_store_handles: bool,
    pub(crate) has_float_tests: bool,
    has_vertex_or_fragment_stage: bool,
    pub(crate) pinned: FxHashSet<Value>,
    pub(crate) journal: Option<crate::remark::Journal>,
    pub growth: crate::Growth,
    /// The specialization constants that a run has asked for and not found, as it named them.
    pub absent_constants: Vec<String>,
    pub(crate) changed: bool,
    /// A number that grows when something that code computes with changes: a type, a constant or a mode.
    pub(crate) revision: u64,
    pub(crate) has_aliases: bool,
    /// Declared and implied, sorted.
    capabilities: Vec<Capability>,
    /// A bit for each of those that have small numbers.
    core_capabilities: u128,
    imports: Vec<(Value, ExtSet)>,
    /// Built on the first request, and dropped when a declaration changes.
    interned: Option<HashTable<Value>>,
    /// Recent answers to requests for scalar constants: the type, the bits and the constant.
    recent_scalars: Vec<Option<(Value, u64, Value)>>,
    memory: OnceLock<Arc<GlobalMemory>>,
    workgroup_size: OnceLock<WorkgroupSize>,
}

impl Query for Globals {
    #[inline]
    fn globals(&self) -> &Globals {
        self
    }

    #[inline]
    fn inst(&self, mut value: Value) -> Inst<'_> {
        loop {
            debug_assert!(value.is_global());
            let inst = self.arena.inst(value);
            match inst.record.replacement() {
                Some(replacement) => value = replacement,
                None => return inst,
            }
        }
    }
}

impl Globals {
    pub(crate) fn new(version: Version) -> Self {
        Self {
            version,
            arena: Arena::default(),
            sections: Default::default(),
            annotation_pool: AnnotationPool::default(),
            locations: vec![Location::default()],
            contents: Vec::new(),
            all_contents: Contents::empty(),
            may_store_handles: false,
            has_float_tests: false,
            has_vertex_or_fragment_stage: false,
            pinned: FxHashSet::default(),
            journal: None,
            growth: crate::Growth::default(),
            absent_constants: Vec::new(),
            changed: false,
            revision: 0,
            has_aliases: false,
            capabilities: Vec::new(),
            core_capabilities: 0,
            imports: Vec::new(),
            interned: None,
            recent_scalars: Vec::new(),
            memory: OnceLock::new(),
            workgroup_size: OnceLock::new(),
        }
    }

    /// The instruction behind a value, following aliases, unless the value is local.
    #[inline(always)]
    pub(crate) fn declaration(&self, value: Value) -> Option<Inst<'_>> {
        let inst = self.arena.try_global(value)?;
        Some(if inst.is_removed() { self.follow_aliases(value) } else { inst })
    }

    #[cold]
    fn follow_aliases(&self, value: Value) -> Inst<'_> {
        self.inst(value)
    }

    /// The bits of an `OpConstant`, zero-extended.
    #[inline]
    pub(crate) fn constant_bits(&self, constant: Inst<'_>) -> Option<u64> {
        match *constant.literals() {
            // This fits every width, so the type need not be looked up.
            [word] if word < 0x80 => Some(word.into()),
            [word] => Some(crate::integer::truncate(word.into(), self.ty(constant.ty()?).width()?)),
            [low, high] => Some(u64::from(high) << 32 | u64::from(low)),
            _ => None,
        }
    }

    /// One more than the largest index of a global value.
    pub fn value_count(&self) -> usize {
        self.arena.records.len()
    }

    /// The global values that were added since there were `count`.
    pub fn values_since(&self, count: usize) -> impl Iterator<Item = Value> + use<> {
        (count..self.value_count()).map(Value::global)
    }

    /// The instructions of a section.
    pub fn section(&self, section: Section) -> impl DoubleEndedIterator<Item = Inst<'_>> + Clone {
        self.sections[section as usize].iter().map(|&value| self.arena.inst(value)).filter(|inst| !inst.is_removed())
    }

    /// The instructions of a section, as a list that outlives edits.
    pub fn values_in(&self, section: Section) -> Vec<Value> {
        self.section(section).map(Inst::value).collect()
    }

    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> + Clone {
        self.section(Section::EntryPoints).filter_map(EntryPoint::of)
    }

    pub fn variables(&self) -> impl Iterator<Item = Inst<'_>> + Clone {
        self.section(Section::Declarations).filter(|inst| matches!(inst.op(), Op::Variable | Op::UntypedVariableKHR))
    }

    /// What is known about the variables' storage. It is kept until a declaration that it depends on may have changed.
    pub fn memory(&self) -> &Arc<GlobalMemory> {
        self.memory.get_or_init(|| Arc::new(GlobalMemory::new(self)))
    }

    pub(crate) fn workgroup_size(&self) -> WorkgroupSize {
        *self.workgroup_size.get_or_init(|| WorkgroupSize::new(self))
    }

    fn forget_analyses(&mut self) {
        self.memory.take();
        self.workgroup_size.take();
    }

    /// Whether an instruction that the grammar lacks may refer to this value. It must then stay as it is.
    #[inline]
    pub fn is_pinned(&self, value: Value) -> bool {
        !self.pinned.is_empty() && self.pinned.contains(&value)
    }

    /// Adds an instruction at the end of a section.
    pub fn append(&mut self, section: Section, op: Op, ty: Option<Value>, args: &[Value], literals: &[u32]) -> Value {
        self.changed = true;
        self.declare(section, op, ty, args, literals)
    }

    /// Adds an instruction that changes nothing until something refers to it.
    fn declare(&mut self, section: Section, op: Op, ty: Option<Value>, args: &[Value], literals: &[u32]) -> Value {
        let value = Value::global(self.arena.push(op, ty, args, literals));
        self.sections[section as usize].push(value);
        self.index(value);
        if section != Section::Declarations
            || matches!(
                op,
                Op::Variable | Op::UntypedVariableKHR | Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray
            )
        {
            self.forget_analyses();
        }
        value
    }

    /// Enters a new or changed instruction in the tables that are derived from it.
    pub(crate) fn index(&mut self, value: Value) {
        let inst = self.arena.inst(value);
        match (inst.op(), inst.literals()) {
            (Op::Capability, &[capability]) => self.enable(Capability(capability)),
            (Op::EntryPoint, &[model, ..]) => {
                self.has_vertex_or_fragment_stage |=
                    matches!(ExecutionModel(model), ExecutionModel::Vertex | ExecutionModel::Fragment);
            }
            (Op::ExtInstImport, name) => {
                let set = ExtSet::named(&decode_string(name));
                self.imports.retain(|entry| entry.0 != value);
                self.imports.push((value, set));
            }
            (op, _) if inst.ty().is_none() && op.is_type() => {
                let contents = Contents::of(self, inst);
                self.contents.resize(self.contents.len().max(value.index() + 1), Contents::empty());
                self.contents[value.index()] = contents;
                self.all_contents |= contents;
                if let Type::Pointer { storage, pointee } = self.ty(value) {
                    self.may_store_handles |= storage != StorageClass::UniformConstant
                        && pointee.is_none_or(|pointee| self.contents(pointee).contains(Contents::HANDLE));
                }
            }
            _ => {}
        }
    }

    /// Gives an instruction another opcode and other operands.
    pub fn rewrite(&mut self, value: Value, op: Op, args: &[Value], literals: &[u32]) {
        self.arena.rewrite(value, op, args, literals);
        self.touch(value);
        self.index(value);
    }

    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        let inst = self.arena.inst(value);
        let (op, literals) = (inst.op(), inst.literals().to_vec());
        self.rewrite(value, op, args, &literals);
    }

    pub fn set_type(&mut self, value: Value, ty: Value) {
        self.arena.records[value.index()].ty = Some(ty);
        self.touch(value);
    }

    pub fn set_notes(&mut self, value: Value, notes: Notes) {
        if std::mem::replace(&mut self.arena.records[value.index()].notes, notes) != notes {
            self.touch(value);
        }
    }

    pub fn set_location(&mut self, value: Value, location: LocationId) {
        self.changed |= std::mem::replace(&mut self.arena.records[value.index()].location, location) != location;
    }

    /// Removes an instruction that nothing refers to, with its names and decorations.
    pub fn remove(&mut self, value: Value) {
        let was_capability = self.arena.inst(value).op() == Op::Capability;
        self.touch(value);
        self.arena.records[value.index()].remove(None);
        if was_capability {
            (self.capabilities, self.core_capabilities) = (Vec::new(), 0);
            self.values_in(Section::Capabilities).into_iter().for_each(|capability| self.index(capability));
        }
    }

    /// Removes `old`, and makes it an alias of `new` until [`crate::Module::resolve_aliases`].
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        assert!(old != new && !self.is_pinned(old));
        self.touch(old);
        self.arena.records[old.index()].remove(Some(new));
        self.has_aliases = true;
    }

    /// Notes a change to an instruction. The intern table compares operands on every hit, so it needs dropping only
    /// if the instruction could now be shared when it could not, or the other way round.
    fn touch(&mut self, value: Value) {
        self.changed = true;
        let op = self.arena.inst(value).op();
        self.revision += u64::from(!matches!(op, Op::Function | Op::Variable | Op::EntryPoint | Op::ExtInst));
        if !matches!(op, Op::Function | Op::ExtInst) {
            self.forget_analyses();
        }
        if op.is_type() || op == Op::Undef || self.is_constant(value) {
            self.interned = None;
            self.recent_scalars.clear();
        }
    }

    pub(crate) fn resolve_aliases(&mut self) {
        let Arena { records, args, .. } = &mut self.arena;
        let resolve = |records: &[crate::arena::Record], mut value: Value| {
            while let Some(replacement) = records[value.index()].replacement() {
                value = replacement;
            }
            value
        };
        for index in 0..records.len() {
            records[index].ty = records[index].ty.map(|ty| resolve(records, ty));
        }
        for arg in args.iter_mut().chain(&mut self.annotation_pool.args) {
            *arg = resolve(records, *arg);
        }
        for location in &mut self.locations {
            location.visit_values(|value| *value = resolve(records, *value));
        }
        (self.has_aliases, self.interned) = (false, None);
        self.forget_analyses();
        self.recent_scalars.clear();
    }
}
