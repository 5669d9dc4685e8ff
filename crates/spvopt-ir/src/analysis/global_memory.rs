//! Which global variables may share storage, and who else can read or change each.

use super::{Region, RegionFacts, root_of};
use crate::{Globals, Marks, Query, Section, Type, Value, ValueMap};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use spvopt_format::{BuiltIn, Capability, Decoration, ExecutionModel, Op, StorageClass};

/// The region and facts of each global variable.
#[derive(Debug, Default)]
pub struct GlobalMemory {
    variables: ValueMap<Option<(Region, RegionFacts)>>,
    pub(super) volatile_types: FxHashSet<Value>,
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
        let volatile_types = volatile_types(globals);
        let variables: Vec<Value> = globals.variables().map(|inst| inst.value()).collect();
        let aliased = variables.iter().filter(|&&variable| is_aliased(globals, variable));
        let aliased_bindings: FxHashSet<Overlap> = aliased.map(|&variable| overlap(globals, variable)).collect();
        let mut regions =
            FxHashMap::<Overlap, (Value, RegionFacts)>::with_capacity_and_hasher(variables.len(), Default::default());
        let mut members = Vec::with_capacity(variables.len());
        for variable in variables {
            let key = Some(overlap(globals, variable))
                .filter(|key| !aliased_bindings.contains(key))
                .unwrap_or(Overlap::Aliased);
            let facts = facts_of(globals, variable, &volatile_types);
            members.push((variable, key, facts));
            let (_, all) = regions.entry(key).or_insert((variable, facts));
            // A region is constant only if all its variables are, and has any other fact that one of them has.
            let constant = *all & facts & RegionFacts::CONSTANT;
            *all = constant | (*all | facts).difference(RegionFacts::CONSTANT);
        }

        let mut memory = Self { volatile_types, ..Self::default() };
        // The last goes first, so that the table grows once.
        for (variable, key, own) in members.into_iter().rev() {
            let (first, all) = regions[&key];
            // A descriptor for an image is constant even if it shares its binding with a buffer.
            let is_handle = globals.storage_class(variable) == Some(StorageClass::UniformConstant);
            memory.variables[variable] = Some((Region::Variable(first), if is_handle { own } else { all }));
        }
        memory
    }

    /// The facts of a global variable. One made since the analysis is assumed to overlap anything.
    #[inline]
    pub fn of(&self, variable: Value) -> Option<(Region, RegionFacts)> {
        self.variables[variable]
    }

    /// Whether a pointer's root, or what that points to, is decorated as volatile or coherent.
    pub fn is_declared_volatile(&self, code: &impl Query, mut pointer: Value) -> bool {
        for _ in 0..64 {
            let root = root_of(code, pointer);
            if code.marks(root).intersects(Marks::VOLATILE | Marks::COHERENT)
                || data_type(code, root).is_some_and(|ty| self.volatile_types.contains(&ty))
            {
                return true;
            }
            match code.inst(root).args() {
                &[_, base, ..] if is_untyped_chain(code.op(root)) => pointer = base,
                _ => return false,
            }
        }
        true
    }
}

fn is_untyped_chain(op: Op) -> bool {
    matches!(
        op,
        Op::UntypedAccessChainKHR
            | Op::UntypedInBoundsAccessChainKHR
            | Op::UntypedPtrAccessChainKHR
            | Op::UntypedInBoundsPtrAccessChainKHR
    )
}

/// What a pointer points to. An untyped variable or chain names the type of its whole memory instead.
fn data_type(code: &impl Query, pointer: Value) -> Option<Value> {
    let inst = code.inst(pointer);
    match inst.args() {
        &[ty, ..] if inst.op() == Op::UntypedVariableKHR || is_untyped_chain(inst.op()) => Some(ty),
        _ => code.pointee(pointer),
    }
}

/// The struct inside any arrays that a variable holds, and whether there are such arrays.
fn block_of(globals: &Globals, variable: Value) -> Option<(Value, bool)> {
    let held = globals.pointee(variable)?;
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
            && (globals.member_marks(inst.value()).intersects(Marks::VOLATILE | Marks::COHERENT)
                || !found.is_empty() && inst.args().iter().any(|part| found.contains(part)))
        {
            found.insert(inst.value());
        }
    }
    found
}

fn facts_of(globals: &Globals, variable: Value, volatile_types: &FxHashSet<Value>) -> RegionFacts {
    let (marks, block) = (globals.marks(variable), block_of(globals, variable));
    let is_read_only =
        || marks.contains(Marks::NON_WRITABLE) || block.is_some_and(|(block, _)| all_members_read_only(globals, block));
    let has_shared_outputs = || {
        let shares = |model| {
            matches!(
                model,
                ExecutionModel::TessellationControl
                    | ExecutionModel::MeshEXT
                    | ExecutionModel::MeshNV
                    | ExecutionModel::TaskNV
            )
        };
        globals.entry_points().next().is_none() || globals.entry_points().any(|entry| shares(entry.model))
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
            if is_read_only() && !globals.has_capability(Capability::PhysicalStorageBufferAddresses) =>
        {
            RegionFacts::CONSTANT
        }
        StorageClass::Private => RegionFacts::EXPOSED,
        StorageClass::Output if !has_shared_outputs() => RegionFacts::EXPOSED,
        _ => RegionFacts::EXPOSED | RegionFacts::SHARED,
    };
    if marks.intersects(Marks::VOLATILE | Marks::COHERENT)
        || data_type(globals, variable).is_some_and(|ty| volatile_types.contains(&ty))
    {
        facts = facts.difference(RegionFacts::CONSTANT) | RegionFacts::VOLATILE | RegionFacts::EXPOSED;
    }
    let is_descriptor_array =
        matches!(storage, StorageClass::Uniform | StorageClass::StorageBuffer) && block.is_none_or(|block| block.1);
    facts | if is_descriptor_array { RegionFacts::OVERLAID } else { RegionFacts::empty() }
}

fn all_members_read_only(globals: &Globals, block: Value) -> bool {
    let Type::Struct { members } = globals.ty(block) else { return false };
    if !globals.member_marks(block).contains(Marks::NON_WRITABLE) {
        return false;
    }
    let mut is_read_only = SmallVec::<[bool; 16]>::from_elem(false, members.len());
    for entry in globals.annotations(globals.inst(block).notes().decorations) {
        if let Some(slot) = entry.member.and_then(|member| is_read_only.get_mut(member as usize)) {
            *slot |= entry.decoration() == Some(Decoration::NonWritable);
        }
    }
    is_read_only.into_iter().all(|member| member)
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
