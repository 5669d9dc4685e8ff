//! Which variables may share storage, and who else can read or change each.

use super::held_type;
use crate::{Contents, Globals, Marks, Query, Section, Type, Value, ValueMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvopt_format::{BuiltIn, Capability, Decoration, ExecutionModel, FunctionParameterAttribute, Op, StorageClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// The storage of this variable or restricted parameter, and of any variable that may overlap it.
    Variable(Value),
    Unknown,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RegionFacts: u8 {
        /// The module does not write it, so what was read from it stays good.
        const CONSTANT = 1;
        /// Other invocations may write it, so it may change at a barrier.
        const SHARED = 1 << 1;
        /// Calls and untraced pointers may reach it.
        const EXPOSED = 1 << 2;
        /// Every access must happen as written.
        const VOLATILE = 1 << 3;
        /// Two different paths may name the same bytes.
        const OVERLAID = 1 << 4;
        /// A buffer that may also be bound where the module writes. Work in place reads a read-only one first and
        /// then overwrites it, so even a constant one's reads are not put off.
        const BOUND_TWICE = 1 << 5;
        /// A store may have no effect: a helper invocation's, or one that a raw access chain finds out of bounds.
        const DROPS_STORES = 1 << 6;
    }
}

/// What is known about memory without looking at any function.
#[derive(Debug, Default)]
pub struct GlobalMemory {
    variables: ValueMap<Option<Variable>>,
    volatile_types: FxHashSet<Value>,
    /// Whether anything is declared volatile or coherent, so that memory of unknown origin may be.
    has_volatile: bool,
    /// What any buffer may have besides.
    of_buffers: RegionFacts,
}

#[derive(Clone, Copy, Debug)]
struct Variable {
    /// The first of its region.
    leader: Value,
    number: u8,
    facts: RegionFacts,
}

/// What makes global variables overlap.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Overlap {
    Aliased,
    Binding(Option<u32>, u32),
    WorkgroupBlocks,
    /// Storage that is handed between the stages of a ray tracing pipeline.
    Storage(StorageClass),
    None(Value),
}

impl GlobalMemory {
    pub fn new(globals: &Globals) -> Self {
        let has_volatile = globals.has_marks(VOLATILE_MARKS);
        let volatile_types = if has_volatile { volatile_types(globals) } else { FxHashSet::default() };
        let shares_outputs = has_shared_outputs(globals);
        let describe = |variable| {
            (variable, overlap(globals, variable), facts_of(globals, variable, &volatile_types, shares_outputs))
        };
        let mut members: Vec<_> = globals.variables().map(|inst| describe(inst.value())).collect();

        // GLSL and HLSL let a program bind one buffer twice unless it is `restrict`, and write no `Aliased`.
        let is_rebound = |facts: RegionFacts| facts.contains(RegionFacts::BOUND_TWICE | RegionFacts::SHARED);
        let aliased =
            members.iter().filter(|&&(variable, _, facts)| is_rebound(facts) || is_aliased(globals, variable));
        let aliased: FxHashSet<Overlap> = aliased.map(|member| member.1).collect();
        let mut of_buffers = RegionFacts::empty();
        let has_physical_pointers = globals.has_capability(Capability::PhysicalStorageBufferAddresses);
        of_buffers
            .set(RegionFacts::BOUND_TWICE, has_physical_pointers || members.iter().any(|member| is_rebound(member.2)));
        of_buffers.set(RegionFacts::DROPS_STORES, may_drop_stores(globals));

        let mut regions = FxHashMap::with_capacity_and_hasher(members.len(), Default::default());
        for (variable, key, facts) in &mut members {
            *key = if aliased.contains(key) { Overlap::Aliased } else { *key };
            let number = regions.len() as u8;
            let region = regions.entry(*key).or_insert(Variable { leader: *variable, number, facts: *facts });
            // A region is constant only if all its variables are, and has any other fact that one of them has.
            region.facts = (region.facts | *facts) - ((region.facts ^ *facts) & RegionFacts::CONSTANT);
        }

        let mut memory = Self { volatile_types, has_volatile, of_buffers, ..Self::default() };
        // The last goes first, so that the table grows once.
        for (variable, key, own) in members.into_iter().rev() {
            let (region, storage) = (regions[&key], globals.storage_class(variable));
            let of_declaration = RegionFacts::VOLATILE | RegionFacts::OVERLAID;
            let mut facts = (region.facts - of_declaration) | (own & of_declaration);
            facts &= !RegionFacts::BOUND_TWICE | of_buffers;
            if is_buffer(storage) {
                facts |= of_buffers & RegionFacts::DROPS_STORES;
            }
            // A descriptor for an image is constant even if it shares its binding with a buffer.
            let facts = if storage == Some(StorageClass::UniformConstant) { own } else { facts };
            memory.variables[variable] = Some(Variable { facts, ..region });
        }
        memory
    }

    /// The region of a pointer's [root](super::root_of), and its facts. Whether a local one is exposed depends on its
    /// function: ask [`super::Memory`]. A global variable made since the analysis is assumed to overlap anything.
    #[inline]
    pub fn region(&self, code: &impl Query, root: Value) -> (Region, RegionFacts) {
        match self.variables[root] {
            Some(variable) => (Region::Variable(variable.leader), variable.facts),
            None if !self.has_volatile && root.is_local() && code.op(root) == Op::Variable => {
                (Region::Variable(root), RegionFacts::empty())
            }
            None => self.examine(code, root),
        }
    }

    fn examine(&self, code: &impl Query, root: Value) -> (Region, RegionFacts) {
        let (storage, globals) = (code.storage_class(root), code.globals());
        let mut facts = match storage {
            Some(StorageClass::UniformConstant) => return (Region::Unknown, RegionFacts::CONSTANT),
            Some(StorageClass::PushConstant) => RegionFacts::CONSTANT,
            Some(StorageClass::Function | StorageClass::Private) => RegionFacts::EXPOSED,
            _ if is_buffer(storage) => RegionFacts::EXPOSED | RegionFacts::SHARED | self.of_buffers,
            _ => RegionFacts::EXPOSED | RegionFacts::SHARED,
        };
        // GLSL declares a volatile reference by decorating the variable, parameter or member that holds it.
        let may_be_declared_elsewhere = match storage {
            _ if !facts.contains(RegionFacts::SHARED) || !globals.is_structured() => false,
            Some(StorageClass::PhysicalStorageBuffer) => self.has_volatile,
            Some(StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::Workgroup) => {
                self.has_volatile || globals.has_capability(Capability::Linkage)
            }
            _ => true,
        };
        let has_volatile_members = facts.contains(RegionFacts::SHARED)
            && held_type(code, root).is_some_and(|ty| self.volatile_types.contains(&ty));
        if may_be_declared_elsewhere || has_volatile_members || code.marks(root).intersects(VOLATILE_MARKS) {
            facts |= RegionFacts::VOLATILE;
        }
        let is_declaration =
            matches!(code.op(root), Op::Variable | Op::UntypedVariableKHR) || is_restricted(code, root);
        if root.is_local() && is_declaration {
            (Region::Variable(root), facts - RegionFacts::EXPOSED - RegionFacts::BOUND_TWICE)
        } else {
            (Region::Unknown, facts)
        }
    }

    /// Whether memory of unknown origin may be declared volatile or coherent.
    pub(super) fn has_volatile(&self) -> bool {
        self.has_volatile
    }

    #[inline]
    pub(super) fn number(&self, variable: Value) -> usize {
        self.variables[variable].map_or(0, |variable| variable.number.into())
    }
}

pub(super) const VOLATILE_MARKS: Marks = Marks::VOLATILE.union(Marks::COHERENT);

/// Whether a value is a parameter whose memory the function reaches through nothing else.
pub(super) fn is_restricted(code: &impl Query, value: Value) -> bool {
    let (inst, marks) = (code.inst(value), code.marks(value));
    inst.op() == Op::FunctionParameter
        && (marks.contains(Marks::RESTRICT)
            || marks.contains(Marks::OTHER) && code.has_attribute(value, FunctionParameterAttribute::NoAlias))
}

/// Whether a local variable is no more than a place for a value, so that it may be split or done without.
#[inline]
pub fn is_ordinary_variable(code: &impl Query, variable: Value) -> bool {
    let has_volatile_reference = || {
        let holder = code.pointee(variable).filter(|&ty| code.contents(ty).contains(Contents::PHYSICAL_POINTER));
        holder.is_some_and(|ty| code.globals().memory().volatile_types.contains(&ty))
    };
    !code.globals().has_marks(VOLATILE_MARKS)
        || !code.marks(variable).intersects(VOLATILE_MARKS) && !has_volatile_reference()
}

fn is_buffer(storage: Option<StorageClass>) -> bool {
    matches!(storage, Some(StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer))
}

fn may_drop_stores(globals: &Globals) -> bool {
    let may_be_fragment = globals.is_structured() && globals.has_capability(Capability::Linkage)
        || globals.entry_points().any(|entry| entry.model == ExecutionModel::Fragment);
    may_be_fragment || globals.has_capability(Capability::RawAccessChainsNV)
}

/// The struct inside any arrays that a variable holds, and whether there are such arrays.
fn block_of(globals: &Globals, variable: Value) -> Option<(Value, bool)> {
    let held = held_type(globals, variable)?;
    let block = globals.innermost(held);
    Some((block, block != held))
}

fn is_aliased(globals: &Globals, variable: Value) -> bool {
    let of_members = block_of(globals, variable).map_or(Marks::empty(), |(block, _)| globals.member_marks(block));
    (globals.marks(variable) | of_members).contains(Marks::ALIASED)
}

fn overlap(globals: &Globals, variable: Value) -> Overlap {
    let is_block = || block_of(globals, variable).is_none_or(|(block, _)| globals.marks(block).contains(Marks::BLOCK));
    match (globals.storage_class(variable), globals.decoration_word(variable, Decoration::Binding)) {
        (Some(StorageClass::Workgroup), _) if is_block() => Overlap::WorkgroupBlocks,
        (Some(storage @ (StorageClass::HitAttributeKHR | StorageClass::Output)), _)
            if storage != StorageClass::Output || globals.has_capability(Capability::Kernel) =>
        {
            Overlap::Storage(storage)
        }
        (_, Some(binding)) => Overlap::Binding(globals.decoration_word(variable, Decoration::DescriptorSet), binding),
        _ => Overlap::None(variable),
    }
}

/// The types with a volatile or coherent member at any depth.
fn volatile_types(globals: &Globals) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    for inst in globals.section(Section::Declarations) {
        if matches!(inst.op(), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
            && (globals.member_marks(inst.value()).intersects(VOLATILE_MARKS)
                || !found.is_empty() && inst.args().iter().any(|part| found.contains(part)))
        {
            found.insert(inst.value());
        }
    }
    found
}

fn has_shared_outputs(globals: &Globals) -> bool {
    use ExecutionModel as M;
    let shares = |model| matches!(model, M::TessellationControl | M::MeshEXT | M::MeshNV | M::TaskNV);
    globals.entry_points().next().is_none() || globals.entry_points().any(|entry| shares(entry.model))
}

fn facts_of(
    globals: &Globals,
    variable: Value,
    volatile_types: &FxHashSet<Value>,
    shares_outputs: bool,
) -> RegionFacts {
    let (marks, block) = (globals.marks(variable), block_of(globals, variable));
    let is_declared = |mark, decoration| {
        marks.contains(mark) || block.is_some_and(|(block, _)| all_members_have(globals, block, mark, decoration))
    };
    let storage = globals.storage_class(variable).unwrap_or(StorageClass::Generic);
    let is_buffer_block = block.is_none_or(|(block, _)| globals.marks(block).contains(Marks::BUFFER_BLOCK));
    let mut facts = match storage {
        StorageClass::UniformConstant => return RegionFacts::CONSTANT,
        StorageClass::Input if is_volatile_built_in(globals, variable) => RegionFacts::VOLATILE,
        StorageClass::Input | StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR => RegionFacts::CONSTANT,
        StorageClass::Uniform if !is_buffer_block => RegionFacts::CONSTANT,
        // Another pointer may write the same buffer, unless physical pointers are absent.
        StorageClass::Uniform | StorageClass::StorageBuffer
            if is_declared(Marks::NON_WRITABLE, Decoration::NonWritable)
                && !globals.has_capability(Capability::PhysicalStorageBufferAddresses) =>
        {
            RegionFacts::CONSTANT
        }
        StorageClass::Private => RegionFacts::EXPOSED,
        StorageClass::Output if !shares_outputs => RegionFacts::EXPOSED,
        _ => RegionFacts::EXPOSED | RegionFacts::SHARED,
    };
    let is_storage_buffer =
        storage == StorageClass::StorageBuffer || storage == StorageClass::Uniform && is_buffer_block;
    facts.set(RegionFacts::BOUND_TWICE, is_storage_buffer && !is_declared(Marks::RESTRICT, Decoration::Restrict));
    if marks.intersects(VOLATILE_MARKS) || held_type(globals, variable).is_some_and(|ty| volatile_types.contains(&ty)) {
        facts = facts.difference(RegionFacts::CONSTANT) | RegionFacts::VOLATILE | RegionFacts::EXPOSED;
    }
    let is_descriptor_array =
        matches!(storage, StorageClass::Uniform | StorageClass::StorageBuffer) && block.is_none_or(|block| block.1);
    facts | if is_descriptor_array { RegionFacts::OVERLAID } else { RegionFacts::empty() }
}

fn all_members_have(globals: &Globals, block: Value, mark: Marks, decoration: Decoration) -> bool {
    let Type::Struct { members } = globals.ty(block) else { return false };
    if !globals.member_marks(block).contains(mark) {
        return false;
    }
    let mut has_it = SmallVec::<[bool; 16]>::from_elem(false, members.len());
    for entry in globals.annotations(globals.inst(block).notes().decorations) {
        if let Some(slot) = entry.member.and_then(|member| has_it.get_mut(member as usize)) {
            *slot |= entry.decoration() == Some(decoration);
        }
    }
    has_it.into_iter().all(|member| member)
}

/// Whether an input can change during an invocation: by a demotion, or when a ray tracing stage is rescheduled.
fn is_volatile_built_in(globals: &Globals, variable: Value) -> bool {
    let traces_rays =
        || globals.has_capability(Capability::RayTracingKHR) || globals.has_capability(Capability::RayTracingNV);
    globals.built_in_of(variable).is_some_and(|built_in| {
        matches!(built_in, BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR)
            || follows_scheduling(built_in) && traces_rays()
    })
}

/// Whether a built-in says where on the device an invocation runs.
pub fn follows_scheduling(built_in: BuiltIn) -> bool {
    matches!(
        built_in,
        BuiltIn::SMIDNV
            | BuiltIn::WarpIDNV
            | BuiltIn::SubgroupSize
            | BuiltIn::SubgroupLocalInvocationId
            | BuiltIn::SubgroupEqMask
            | BuiltIn::SubgroupGeMask
            | BuiltIn::SubgroupGtMask
            | BuiltIn::SubgroupLeMask
            | BuiltIn::SubgroupLtMask
    )
}
