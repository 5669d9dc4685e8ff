//! Which memory a pointer names, and which pointers may overlap.
//!
//! Memory is divided into regions that never overlap one another: a variable, or several that may share storage.
//! A pointer whose variable cannot be traced is in [`Region::Unknown`], which overlaps every region that is exposed.

use super::takes_only_data;
use crate::{Body, Contents, Form, Globals, Inst, Marks, Query, Type, Value, ValueMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spvopt_format::{BuiltIn, Capability, Decoration, ExecutionModel, Op, StorageClass};

/// How many access chains are followed toward a variable.
const MAX_CHAIN_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Region {
    /// The storage of this variable, and of any that may overlap it.
    Variable(Value),
    Unknown,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct RegionFacts: u8 {
        /// It does not change while the invocation runs.
        const CONSTANT = 1;
        /// Other invocations may write it, so it may change at a barrier.
        const SHARED = 1 << 1;
        /// Calls and untraced pointers may reach it.
        const EXPOSED = 1 << 2;
        /// Every access must happen as written.
        const VOLATILE = 1 << 3;
        /// Two different paths may name the same bytes.
        const OVERLAID = 1 << 4;
    }
}

/// What a pointer names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The variable, or else the first pointer that is not an access chain.
    pub root: Value,
    /// The indices from the root.
    pub path: SmallVec<[Value; 4]>,
    pub region: Region,
    pub facts: RegionFacts,
}

/// The variable that a pointer is derived from by access chains and copies, or else the first that is neither.
#[inline(always)]
pub fn root_of(code: &impl Query, mut pointer: Value) -> Value {
    for _ in 0..MAX_CHAIN_DEPTH {
        let inst = code.inst(pointer);
        match (inst.op(), inst.args()) {
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, &[base, ..]) => pointer = base,
            _ => return inst.value(),
        }
    }
    code.resolve(pointer)
}

/// The operands that an instruction may read or write through.
pub fn pointer_operands<'a>(code: &'a impl Query, value: Value) -> impl Iterator<Item = Value> + 'a {
    let inst = code.inst(value);
    let operands = if matches!(inst.op(), Op::Load | Op::Store) { &inst.args()[..1] } else { inst.args() };
    operands.iter().copied().filter(|&operand| code.storage_class(operand).is_some())
}

/// The region and facts of each global variable.
#[derive(Debug, Default)]
pub struct GlobalMemory {
    variables: ValueMap<Option<(Region, RegionFacts)>>,
    volatile_types: rustc_hash::FxHashSet<Value>,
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
        let aliased_bindings: rustc_hash::FxHashSet<Overlap> = globals
            .variables()
            .map(|found| found.value())
            .filter(|&found| is_aliased(globals, found))
            .map(|found| overlap(globals, found))
            .collect();
        let count = globals.variables().count();
        let mut regions =
            FxHashMap::<Overlap, (Value, RegionFacts)>::with_capacity_and_hasher(count, Default::default());
        let mut members = Vec::with_capacity(count);
        for variable in globals.variables().map(|inst| inst.value()) {
            let key = Some(overlap(globals, variable))
                .filter(|key| !aliased_bindings.contains(key))
                .unwrap_or(Overlap::Aliased);
            let facts = facts_of(globals, variable, &volatile_types);
            members.push((variable, key, facts));
            let (_, all) = regions.entry(key).or_insert((variable, facts));
            *all = *all & facts & RegionFacts::CONSTANT | (*all | facts).difference(RegionFacts::CONSTANT);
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

    /// Whether a pointer, or what it points to, is decorated as volatile or coherent.
    pub fn is_declared_volatile(&self, code: &impl Query, pointer: Value) -> bool {
        code.marks(pointer).intersects(Marks::VOLATILE | Marks::COHERENT)
            || code.pointee(pointer).is_some_and(|ty| self.volatile_types.contains(&ty))
    }
}

/// The struct inside any arrays that a variable holds, and whether there are such arrays.
fn block_of(globals: &Globals, variable: Value) -> Option<(Value, bool)> {
    let (mut ty, mut is_arrayed) = (globals.pointee(variable)?, false);
    while let Type::Array { element, .. } | Type::RuntimeArray { element } = globals.ty(ty) {
        (ty, is_arrayed) = (element, true);
    }
    Some((ty, is_arrayed))
}

fn member_marks(globals: &Globals, ty: Value) -> Marks {
    globals.member_marks_in(globals.inst(ty).notes().decorations)
}

fn is_aliased(globals: &Globals, variable: Value) -> bool {
    let of_members = block_of(globals, variable).map_or(Marks::empty(), |(block, _)| member_marks(globals, block));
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
fn volatile_types(globals: &Globals) -> rustc_hash::FxHashSet<Value> {
    let mut found = rustc_hash::FxHashSet::default();
    for inst in globals.section(crate::Section::Declarations) {
        if matches!(inst.op(), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)
            && (member_marks(globals, inst.value()).intersects(Marks::VOLATILE | Marks::COHERENT)
                || !found.is_empty() && inst.args().iter().any(|part| found.contains(part)))
        {
            found.insert(inst.value());
        }
    }
    found
}

fn facts_of(globals: &Globals, variable: Value, volatile_types: &rustc_hash::FxHashSet<Value>) -> RegionFacts {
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
        || globals.pointee(variable).is_some_and(|ty| volatile_types.contains(&ty))
    {
        facts = facts.difference(RegionFacts::CONSTANT) | RegionFacts::VOLATILE | RegionFacts::EXPOSED;
    }
    let is_descriptor_array =
        matches!(storage, StorageClass::Uniform | StorageClass::StorageBuffer) && block.is_none_or(|block| block.1);
    facts | if is_descriptor_array { RegionFacts::OVERLAID } else { RegionFacts::empty() }
}

fn all_members_read_only(globals: &Globals, block: Value) -> bool {
    let Type::Struct { members } = globals.ty(block) else { return false };
    if !member_marks(globals, block).contains(Marks::NON_WRITABLE) {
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
    globals.built_in(globals.inst(variable).notes().decorations).is_some_and(|built_in| match built_in {
        BuiltIn::HelperInvocation | BuiltIn::RayTmaxKHR => true,
        BuiltIn::SMIDNV
        | BuiltIn::WarpIDNV
        | BuiltIn::SubgroupSize
        | BuiltIn::SubgroupLocalInvocationId
        | BuiltIn::SubgroupEqMask
        | BuiltIn::SubgroupGeMask
        | BuiltIn::SubgroupGtMask
        | BuiltIn::SubgroupLeMask
        | BuiltIn::SubgroupLtMask => {
            globals.has_capability(Capability::RayTracingKHR) || globals.has_capability(Capability::RayTracingNV)
        }
        _ => false,
    })
}

/// Memory as one function sees it. It stays true under edits that let no further variable escape.
#[derive(Debug)]
pub struct Memory<'a> {
    globals: &'a GlobalMemory,
    escapes: ValueMap<bool>,
}

impl<'a> Memory<'a> {
    pub fn new(body: Body<'_>, globals: &'a GlobalMemory) -> Self {
        let mut escapes = ValueMap::default();
        if body.variables().next().is_none() {
            return Self { globals, escapes };
        }
        let holds_pointer = |inst: Inst<'_>| inst.ty().is_none_or(|ty| body.contents(ty).contains(Contents::POINTER));
        for user in body.all_insts().filter(|user| !takes_only_data(user.op()) && user.op() != Op::Load) {
            let leaked = match user.form() {
                Form::CopyMemory { .. } => continue,
                Form::AccessChain { base, .. } | Form::Copy { source: base }
                    if base.is_global() || body.inst(root_of(&body, user.value())).block().is_none() =>
                {
                    continue;
                }
                Form::Phi { .. } | Form::Select { .. } | Form::Construct { .. } if !holds_pointer(user) => continue,
                Form::Store { .. } => &user.args()[1..],
                _ if body.is_debug_info(user.value()) => continue,
                _ => user.args(),
            };
            for &operand in leaked.iter().filter(|operand| operand.is_local()) {
                let root = root_of(&body, operand);
                if root.is_local() && matches!(body.op(root), Op::Variable | Op::UntypedVariableKHR) {
                    escapes[root] = true;
                }
            }
        }
        Self { globals, escapes }
    }

    /// Whether a local variable is used other than by access chains, loads, stores and copies.
    #[inline]
    pub fn escapes(&self, variable: Value) -> bool {
        self.escapes[variable]
    }

    /// The region of a pointer's [root](root_of), and its facts.
    #[inline]
    pub fn region(&self, code: &impl Query, root: Value) -> (Region, RegionFacts) {
        if let Some(known) = self.globals.of(root) {
            return known;
        }
        let volatile = if code.marks(root).intersects(Marks::VOLATILE | Marks::COHERENT) {
            RegionFacts::VOLATILE
        } else {
            RegionFacts::empty()
        };
        if root.is_local() && code.op(root) == Op::Variable {
            let exposed = if self.escapes[root] { RegionFacts::EXPOSED } else { RegionFacts::empty() };
            return (Region::Variable(root), exposed | volatile);
        }
        let facts = match code.storage_class(root) {
            Some(StorageClass::UniformConstant | StorageClass::PushConstant) => RegionFacts::CONSTANT,
            Some(StorageClass::Function | StorageClass::Private) => RegionFacts::EXPOSED,
            // Without its variable, nothing says that the memory is not volatile.
            _ if code.globals().is_structured()
                && (!self.globals.volatile_types.is_empty()
                    || code.storage_class(root) != Some(StorageClass::PhysicalStorageBuffer)) =>
            {
                RegionFacts::EXPOSED | RegionFacts::SHARED | RegionFacts::VOLATILE
            }
            _ => RegionFacts::EXPOSED | RegionFacts::SHARED,
        };
        (Region::Unknown, facts | volatile)
    }

    pub fn place(&self, code: &impl Query, pointer: Value) -> Place {
        let root = root_of(code, pointer);
        let mut path = SmallVec::new();
        let mut step = code.inst(pointer);
        while step.value() != root {
            step = match step.form() {
                Form::AccessChain { base, indices } => {
                    path.extend(indices.iter().rev().map(|&index| code.resolve(index)));
                    code.inst(base)
                }
                Form::Copy { source } => code.inst(source),
                _ => break,
            };
        }
        path.reverse();
        let (region, facts) = self.region(code, root);
        Place { root, path, region, facts }
    }
}

impl Place {
    /// Whether the two may name some of the same bytes, when every index has one value for both.
    pub fn may_overlap(&self, other: &Self, code: &impl Query) -> bool {
        if self.root == other.root {
            let differ = |(&a, &b): (&Value, &Value)| indices_differ(code, a, b);
            let pairs = self.path.iter().zip(&other.path);
            let is_overlaid = self.facts.contains(RegionFacts::OVERLAID);
            return is_overlaid && self.path.first() != other.path.first() || !pairs.into_iter().any(differ);
        }
        match (self.region, other.region) {
            (Region::Variable(first), Region::Variable(second)) => first == second,
            _ => self.facts.contains(RegionFacts::EXPOSED) && other.facts.contains(RegionFacts::EXPOSED),
        }
    }
}

/// Whether two indices are unequal: different constants, or one value plus different constants.
fn indices_differ(code: &impl Query, a: Value, b: Value) -> bool {
    let split = |index: Value| match (code.scalar(index), code.inst(index)) {
        (Some(constant), _) => (None, constant),
        (None, inst) => match (inst.op(), inst.args()) {
            (Op::IAdd, &[base, offset]) => {
                code.scalar(offset).map_or((Some(inst.value()), 0), |offset| (Some(code.resolve(base)), offset))
            }
            _ => (Some(inst.value()), 0),
        },
    };
    let ((base_a, offset_a), (base_b, offset_b)) = (split(a), split(b));
    base_a == base_b && offset_a != offset_b
}
