//! What a module declares that it uses: its version, capabilities, extensions and extended instruction sets.

use super::{Globals, Section};
use crate::{Inst, Query, Value};
use spvopt_format::binary::{encode_string, string_bytes};
use spvopt_format::{AddressingModel, Capability, ExtSet, MemoryModel, Op, OperandKind, Version};

impl Globals {
    pub fn version(&self) -> Version {
        self.version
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

    /// Whether the input asks anywhere if a float is infinite or a NaN.
    pub fn has_float_tests(&self) -> bool {
        self.has_float_tests
    }

    /// Whether the module has, or had, such an entry point.
    pub fn has_vertex_or_fragment_stage(&self) -> bool {
        self.has_vertex_or_fragment_stage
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

    /// Whether it imports a set other than debug information, `GLSL.std.450` and `OpenCL.std`, which take neither
    /// functions nor images.
    pub fn has_unusual_sets(&self) -> bool {
        self.imports.iter().any(|&(_, set)| !matches!(set, ExtSet::Glsl | ExtSet::OpenCl) && !set.is_debug_info())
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

    pub(super) fn enable(&mut self, capability: Capability) {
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

    pub fn remove_capability(&mut self, capability: Capability) {
        for declared in self.values_in(Section::Capabilities) {
            if self.inst(declared).literals() == [capability.0] {
                self.remove(declared);
            }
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
}
