//! Everything in a module outside its function bodies.

use crate::annotation::AnnotationPool;
use crate::arena::Arena;
use crate::{Contents, EntryPoint, Inst, Location, LocationId, Notes, Query, Value};
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashSet};
use spvopt_format::binary::{decode_string, encode_string, string_bytes};
use spvopt_format::{AddressingModel, Capability, ExtSet, MemoryModel, Op, OperandKind, Version};
use std::hash::BuildHasher;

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
    pub(crate) pinned: FxHashSet<Value>,
    pub(crate) journal: Option<crate::remark::Journal>,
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
    pub(crate) recent_scalars: Vec<Option<(Value, u64, Value)>>,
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
            pinned: FxHashSet::default(),
            journal: None,
            changed: false,
            revision: 0,
            has_aliases: false,
            capabilities: Vec::new(),
            core_capabilities: 0,
            imports: Vec::new(),
            interned: None,
            recent_scalars: Vec::new(),
        }
    }

    pub fn version(&self) -> Version {
        self.version
    }

    /// One more than the largest index of a global value.
    pub fn value_count(&self) -> usize {
        self.arena.records.len()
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

    pub fn models(&self) -> Option<(AddressingModel, MemoryModel)> {
        self.section(Section::MemoryModel).find_map(|inst| match (inst.op(), inst.literals()) {
            (Op::MemoryModel, &[addressing, memory]) => Some((AddressingModel(addressing), MemoryModel(memory))),
            _ => None,
        })
    }

    /// Whether the module declares a capability, or one that implies it.
    #[inline]
    pub fn has_capability(&self, capability: Capability) -> bool {
        match 1u128.checked_shl(capability.0) {
            Some(bit) => self.core_capabilities & bit != 0,
            None => self.capabilities.contains(&capability),
        }
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.section(Section::Extensions).any(|inst| string_bytes(inst.literals()).eq(name.bytes()))
    }

    /// Whether a vector's length may be the value of a constant, in which case [`Query::lanes`] does not know it.
    #[inline]
    pub fn has_long_vectors(&self) -> bool {
        self.has_capability(Capability::LongVectorEXT) || self.has_capability(Capability::CooperativeVectorNV)
    }

    /// Whether control flow must be structured.
    #[inline]
    pub fn is_structured(&self) -> bool {
        self.has_capability(Capability::Shader)
    }

    /// The set that an `OpExtInstImport` names.
    #[inline]
    pub fn ext_set(&self, import: Value) -> Option<ExtSet> {
        self.imports.iter().find(|entry| entry.0 == import).map(|entry| entry.1)
    }

    /// Whether the module imports a debug-information set.
    #[inline]
    pub fn has_debug_info(&self) -> bool {
        self.imports.iter().any(|entry| entry.1.is_debug_info())
    }

    /// Whether an instruction, local or global, is of a debug-information set.
    #[inline(always)]
    pub fn is_debug_inst(&self, inst: Inst<'_>) -> bool {
        inst.op().is_extended()
            && inst.args().first().and_then(|&import| self.ext_set(import)).is_some_and(ExtSet::is_debug_info)
    }

    /// The module's first import of a set.
    pub fn import_of(&self, set: ExtSet) -> Option<Value> {
        self.imports.iter().find(|entry| entry.1 == set && !self.arena.inst(entry.0).is_removed()).map(|entry| entry.0)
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
        value
    }

    /// Enters a new or changed instruction in the tables that are derived from it.
    pub(crate) fn index(&mut self, value: Value) {
        let inst = self.arena.inst(value);
        match (inst.op(), inst.literals()) {
            (Op::Capability, &[capability]) => self.enable(Capability(capability)),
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
            }
            _ => {}
        }
    }

    fn enable(&mut self, capability: Capability) {
        let mut pending = smallvec::SmallVec::<[Capability; 8]>::from_slice(&[capability]);
        while let Some(capability) = pending.pop() {
            let Some(info) = OperandKind::Capability.enumerant(capability.0) else { continue };
            if let Err(place) = self.capabilities.binary_search(&capability) {
                self.capabilities.insert(place, capability);
                self.core_capabilities |= 1u128.checked_shl(capability.0).unwrap_or(0);
                pending.extend_from_slice(info.availability.capabilities());
            }
        }
    }

    pub fn require_capability(&mut self, capability: Capability) {
        if !self.has_capability(capability) {
            self.append(Section::Capabilities, Op::Capability, None, &[], &[capability.0]);
        }
    }

    pub fn require_extension(&mut self, name: &str) {
        if !self.has_extension(name) {
            self.append(Section::Extensions, Op::Extension, None, &[], &encode_string(name));
        }
    }

    pub fn remove_extension(&mut self, name: &str) {
        for extension in self.values_in(Section::Extensions) {
            if string_bytes(self.inst(extension).literals()).eq(name.bytes()) {
                self.remove(extension);
            }
        }
    }

    /// Raises the module's version if it is older.
    pub fn require_version(&mut self, version: Version) {
        self.changed |= self.version < version;
        self.version = self.version.max(version);
    }

    /// The import of the set with this name, added if the module lacks it.
    pub fn require_import(&mut self, name: &str) -> Value {
        let existing = self.import_of(ExtSet::named(name));
        existing.unwrap_or_else(|| self.declare(Section::Imports, Op::ExtInstImport, None, &[], &encode_string(name)))
    }

    /// An undecorated type, constant or `OpUndef` with these operands: the module's own, or else a new one.
    pub fn intern(&mut self, op: Op, ty: Option<Value>, args: &[Value], literals: &[u32]) -> Value {
        let mut table = self.interned.take().unwrap_or_else(|| self.intern_all());
        let key = (op, ty, args, literals);
        let hash = FxBuildHasher.hash_one(key);
        let value = table.find(hash, |&found| self.key(found) == key).copied().unwrap_or_else(|| {
            let value = self.declare(Section::Declarations, op, ty, args, literals);
            table.insert_unique(hash, value, |&other| FxBuildHasher.hash_one(self.key(other)));
            value
        });
        self.interned = Some(table);
        value
    }

    fn key(&self, value: Value) -> (Op, Option<Value>, &[Value], &[u32]) {
        let inst = self.arena.inst(value);
        (inst.op(), inst.ty(), inst.args(), inst.literals())
    }

    fn intern_all(&self) -> HashTable<Value> {
        let mut table = HashTable::with_capacity(self.sections[Section::Declarations as usize].len());
        let hash = |&value: &Value| FxBuildHasher.hash_one(self.key(value));
        for value in self.section(Section::Declarations).filter(|&inst| self.is_shareable(inst)).map(Inst::value) {
            table.entry(hash(&value), |&found| self.key(found) == self.key(value), hash).or_insert(value);
        }
        table
    }

    /// Whether any request for a declaration with the same operands may be given this one.
    pub fn is_shareable(&self, inst: Inst<'_>) -> bool {
        let is_plain = inst.notes().decorations.is_empty();
        match inst.op() {
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer | Op::TypeUntypedPointerKHR => {
                is_plain
            }
            Op::Undef => is_plain,
            op => op.is_type() || is_plain && self.is_constant(inst.value()),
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
        self.recent_scalars.clear();
    }
}
