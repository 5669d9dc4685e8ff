//! Moving from the GLSL450 memory model to Vulkan's.
//!
//! There, `Coherent` and `Volatile` are said by each access instead of by its variable, and `Workgroup` memory is no
//! longer coherent by itself.

use crate::{PassError, Result};
use rustc_hash::FxHashMap;
use spvopt_format::{
    Capability, Class, Decoration, ExecutionModel, Glsl, ImageOperands, MemoryAccess, MemoryModel, MemorySemantics,
};
use spvopt_format::{Op, OperandKind, Scope, StorageClass, Version};
use spvopt_ir::analysis::{CallGraph, GlobalMemory, Memory};
use spvopt_ir::{Contents, Editor, Globals, Marks, Module, Notes, Query, Section, Value};

const QUALIFIERS: Marks = Marks::COHERENT.union(Marks::VOLATILE);

/// What an access must say about its memory.
#[derive(Clone, Copy, Debug, Default)]
struct Qualities {
    coherent_in: Option<Scope>,
    is_volatile: bool,
}

pub fn upgrade_memory_model(module: &mut Module) -> Result {
    let Some((addressing, MemoryModel::GLSL450)) = module.globals.models() else { return Ok(()) };
    if module.functions().iter().any(|function| function.is_frozen()) {
        return Err(PassError("a function holds an unknown instruction, whose accesses cannot be upgraded".into()));
    }
    let mut anywhere = Marks::empty();
    module.map_notes(|globals, notes| {
        anywhere |= (globals.marks_in(notes.decorations) | globals.member_marks_in(notes.decorations)) & QUALIFIERS;
        notes
    });
    let graph = CallGraph::new(module);
    let mut shares_outputs = vec![false; module.functions().len()];
    for entry in module.globals.entry_points().filter(|entry| entry.model == ExecutionModel::TessellationControl) {
        graph
            .index_of(entry.function)
            .into_iter()
            .flat_map(|root| graph.reached_from(root))
            .for_each(|index| shares_outputs[index] = true);
    }

    let regions = GlobalMemory::new(&module.globals);
    let types = QualifiedTypes::new(&module.globals);
    module.edit_each(|editor| {
        editor.all_values().for_each(|value| return_parts_as_values(editor, value));
        let upgrade = Upgrade { memory: Memory::new(editor.body(), &regions), types: &types, anywhere };
        let shares_outputs = graph.index_of(editor.value()).is_some_and(|index| shares_outputs[index]);
        for value in editor.all_values() {
            if editor.is_present(value) {
                upgrade.access(editor, value);
                upgrade.synchronization(editor, value, shares_outputs);
            }
        }
    });

    module.map_notes(|globals, notes| {
        let is_kept = |entry: spvopt_ir::Annotation<'_>| {
            !matches!(entry.decoration(), Some(Decoration::Coherent | Decoration::Volatile))
        };
        Notes { decorations: globals.filter_annotations(notes.decorations, is_kept), ..notes }
    });
    let globals = &mut module.globals;
    for model in globals.values_in(Section::MemoryModel).into_iter().take(1) {
        globals.rewrite(model, Op::MemoryModel, &[], &[addressing.0, MemoryModel::Vulkan.0]);
    }
    globals.require_version(Version::v1(3));
    globals.require_capability(Capability::VulkanMemoryModel);
    globals.require_extension("SPV_KHR_vulkan_memory_model");
    Ok(())
}

/// `Modf` and `Frexp` write through a pointer with no mask to say how, so they become their struct forms and a store.
fn return_parts_as_values(editor: &mut Editor<'_>, value: Value) {
    let Some((op @ (Glsl::Modf | Glsl::Frexp), &[operand, pointer])) =
        editor.glsl(value).filter(|_| editor.is_present(value))
    else {
        return;
    };
    let (Some(first), Some(second)) = (editor.type_of(value), editor.pointee(pointer)) else {
        return;
    };
    let pair = editor.globals.intern(Op::TypeStruct, None, &[first, second], &[]);
    let number = if op == Glsl::Modf { Glsl::ModfStruct } else { Glsl::FrexpStruct };
    let both = editor.insert_glsl(value, number, pair, &[operand]);
    let part = editor.insert(value, Op::CompositeExtract, Some(second), &[both], &[1]);
    editor.insert(value, Op::Store, None, &[pointer, part], &[]);
    editor.rewrite(value, Op::CompositeExtract, &[both], &[0]);
}

struct Upgrade<'a> {
    memory: Memory<'a>,
    types: &'a QualifiedTypes,
    /// The qualifiers that occur in the module, any of which a pointer of unknown origin may have.
    anywhere: Marks,
}

impl Upgrade<'_> {
    /// The qualities of what a pointer or an image names.
    fn qualities(&self, editor: &Editor<'_>, mut object: Value) -> Qualities {
        let storage = editor.storage_class(object);
        if matches!(storage, Some(StorageClass::Function | StorageClass::Private | StorageClass::UniformConstant)) {
            return Qualities::default();
        }
        while let (Op::Load | Op::Image | Op::SampledImage | Op::ImageTexelPointer | Op::CopyObject, &[source, ..]) =
            (editor.op(object), editor.inst(object).args())
        {
            if editor.op(object) == Op::Load && editor.storage_class(object).is_some() {
                break;
            }
            object = source;
        }
        let place = self.memory.place(editor, object);
        let mut marks = if editor.op(place.root) == Op::Variable { editor.marks(place.root) } else { self.anywhere };
        let mut ty = editor.pointee(place.root);
        for &index in &place.path {
            let Some(whole) = ty else { break };
            let member =
                editor.scalar(index).filter(|_| editor.op(whole) == Op::TypeStruct).map(|member| member as u32);
            marks |= member.and_then(|member| self.types.members.get(&(whole, member)).copied()).unwrap_or_default();
            ty = editor.part_type(whole, member.unwrap_or(0));
        }
        marks |= ty.and_then(|ty| self.types.within.get(&ty).copied()).unwrap_or_default();

        let is_shared =
            !matches!(storage, Some(StorageClass::Input | StorageClass::Output | StorageClass::PushConstant));
        let coherent_in = match storage {
            Some(StorageClass::Workgroup) => Some(Scope::Workgroup),
            _ => (is_shared && marks.contains(Marks::COHERENT)).then_some(Scope::QueueFamily),
        };
        Qualities { coherent_in, is_volatile: marks.contains(Marks::VOLATILE) }
    }

    /// Gives each side of a copy its own mask, or before SPIR-V 1.4, where there is only one, its own instruction.
    fn copy(&self, editor: &mut Editor<'_>, copy: Value, target: Value, source: Value) {
        let sides = [target, source].map(|pointer| self.qualities(editor, pointer));
        if sides.iter().all(|side| side.coherent_in.is_none() && !side.is_volatile) {
            return;
        }
        let inst = editor.inst(copy);
        let (op, mut args, masks) = (inst.op(), inst.args().to_vec(), inst.literals().to_vec());
        let length =
            masks.first().map_or(0, |&mask| 1 + usize::from(MemoryAccess(mask).contains(MemoryAccess::Aligned)));
        let (for_target, for_source) = masks.split_at(length.min(masks.len()));
        let for_source = if for_source.is_empty() { for_target } else { for_source };
        let ty = editor.pointee(source).or(editor.pointee(target)).filter(|_| op == Op::CopyMemory);
        if ty.is_some_and(|ty| !editor.contents(ty).contains(Contents::RUNTIME_ARRAY)) {
            let load = editor.insert(copy, Op::Load, ty, &[source], for_source);
            editor.rewrite(copy, Op::Store, &[target, load], for_target);
            return [load, copy].into_iter().for_each(|access| self.access(editor, access));
        }
        let ways = [(for_target, MemoryAccess::MakePointerAvailable), (for_source, MemoryAccess::MakePointerVisible)];
        let mut words = [0, 1].map(|side| {
            let ((old, flush), Qualities { coherent_in, is_volatile }) = (ways[side], sides[side]);
            let coherent = coherent_in.map_or(0, |_| (flush | MemoryAccess::NonPrivatePointer).0);
            let mask = old.first().unwrap_or(&0) | coherent | if is_volatile { MemoryAccess::Volatile.0 } else { 0 };
            args.extend(coherent_in.map(|scope| editor.globals.u32_constant(scope.0)));
            [&[mask], old.get(1..).unwrap_or_default()].concat()
        });
        if editor.globals.version() < Version::v1(4) {
            words[0][0] |= std::mem::take(&mut words[1])[0];
        }
        editor.rewrite(copy, op, &args, &words.concat());
    }

    fn access(&self, editor: &mut Editor<'_>, value: Value) {
        let inst = editor.inst(value);
        let (object, is_write) = match (inst.op(), inst.args()) {
            (Op::CopyMemory | Op::CopyMemorySized, &[target, source, ..]) => {
                return self.copy(editor, value, target, source);
            }
            (Op::Load | Op::CooperativeMatrixLoadKHR | Op::ImageRead | Op::ImageSparseRead, &[object, ..]) => {
                (object, false)
            }
            (Op::Store | Op::CooperativeMatrixStoreKHR | Op::ImageWrite, &[object, ..]) => (object, true),
            _ => return,
        };
        let Qualities { coherent_in, is_volatile } = self.qualities(editor, object);
        let inst = editor.inst(value);
        let [available, visible, non_private, volatile] = if inst.op().class() == Class::Image {
            [
                ImageOperands::MakeTexelAvailable,
                ImageOperands::MakeTexelVisible,
                ImageOperands::NonPrivateTexel,
                ImageOperands::VolatileTexel,
            ]
            .map(|bit| bit.0)
        } else {
            [
                MemoryAccess::MakePointerAvailable,
                MemoryAccess::MakePointerVisible,
                MemoryAccess::NonPrivatePointer,
                MemoryAccess::Volatile,
            ]
            .map(|bit| bit.0)
        };
        let coherent = non_private | if is_write { available } else { visible };
        let added = if coherent_in.is_some() { coherent } else { 0 } | if is_volatile { volatile } else { 0 };
        if added == 0 {
            return;
        }
        // No operand that a GLSL450 module can have comes after the scope.
        let (op, mut args, mut literals) = (inst.op(), inst.args().to_vec(), inst.literals().to_vec());
        literals.resize(literals.len().max(1), 0);
        literals[0] |= added;
        args.extend(coherent_in.map(|scope| editor.globals.u32_constant(scope.0)));
        editor.rewrite(value, op, &args, &literals);
    }

    /// Rewrites the scopes and semantics of an atomic or a barrier.
    fn synchronization(&self, editor: &mut Editor<'_>, value: Value, shares_outputs: bool) {
        let op = editor.op(value);
        let Some(info) = op.info().filter(|info| matches!(info.class, Class::Atomic | Class::Barrier)) else { return };
        let is_volatile = match (info.class, editor.inst(value).args()) {
            (Class::Atomic, &[pointer, ..]) => self.qualities(editor, pointer).is_volatile,
            _ => false,
        };
        // A barrier in a tessellation control shader ordered its outputs without saying so.
        let orders_outputs = op == Op::ControlBarrier && shares_outputs;
        let mut has_semantics = false;
        for (index, operand) in info.operands().iter().enumerate() {
            let Some(&arg) = editor.inst(value).args().get(index) else { break };
            let (Some(old), Some(ty)) = (editor.scalar(arg), editor.type_of(arg)) else { continue };
            let new = match operand.kind {
                OperandKind::IdScope if Scope(old as u32) == Scope::Device => Scope::QueueFamily.0,
                // Front ends give such a barrier the scope of one invocation, in which it could order nothing.
                OperandKind::IdScope if orders_outputs && Scope(old as u32) == Scope::Invocation => Scope::Workgroup.0,
                OperandKind::IdMemorySemantics => {
                    // A compare-exchange that fails, as its second semantics are for, only reads.
                    let only_reads = std::mem::replace(&mut has_semantics, true);
                    let op = if only_reads { Op::AtomicLoad } else { op };
                    upgraded_semantics(op, MemorySemantics(old as u32), is_volatile, orders_outputs).0
                }
                _ => continue,
            };
            let constant = if u64::from(new) == old { arg } else { editor.globals.scalar_constant(ty, new.into()) };
            editor.set_arg(value, index, constant);
        }
    }
}

/// In Vulkan's model an order and the memory that it orders go together, and no order is sequentially consistent.
fn upgraded_semantics(op: Op, old: MemorySemantics, is_volatile: bool, orders_outputs: bool) -> MemorySemantics {
    use MemorySemantics as M;
    let (orders, all_memory) = (
        M::Acquire | M::Release | M::AcquireRelease | M::SequentiallyConsistent,
        M::UniformMemory | M::WorkgroupMemory | M::ImageMemory,
    );
    let mut memory = M(old.0 & all_memory.0) | if orders_outputs { M::OutputMemory } else { M::Relaxed };
    let (acquires, releases) = (old.intersects(orders.without(M::Release)), old.intersects(orders.without(M::Acquire)));
    let order = match (op, acquires, releases) {
        (Op::ControlBarrier, ..) if memory == M::Relaxed => M::Relaxed,
        (Op::ControlBarrier, ..) if orders_outputs => M::AcquireRelease,
        // Old front ends gave barriers no order.
        (Op::ControlBarrier | Op::MemoryBarrier, false, false) => M::AcquireRelease,
        (Op::AtomicLoad, false, _) | (Op::AtomicStore, _, false) | (_, false, false) => M::Relaxed,
        (Op::AtomicLoad, ..) | (_, true, false) => M::Acquire,
        (Op::AtomicStore, ..) | (_, false, true) => M::Release,
        _ => M::AcquireRelease,
    };
    if order == M::Relaxed || memory == M::Relaxed {
        memory = if order == M::Relaxed { M::Relaxed } else { all_memory };
    }
    order | memory | if is_volatile { M::Volatile } else { M::Relaxed }
}

/// The qualifiers that types declare.
#[derive(Default)]
struct QualifiedTypes {
    members: FxHashMap<(Value, u32), Marks>,
    /// Those of a type's members, at any depth.
    within: FxHashMap<Value, Marks>,
}

impl QualifiedTypes {
    fn new(globals: &Globals) -> Self {
        let mut types = Self::default();
        let declarations = globals.section(Section::Declarations);
        for inst in declarations.filter(|it| matches!(it.op(), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray)) {
            for entry in globals.annotations(inst.notes().decorations) {
                let (member, mark) = match (entry.member, entry.decoration()) {
                    (Some(member), Some(Decoration::Coherent)) => (member, Marks::COHERENT),
                    (Some(member), Some(Decoration::Volatile)) => (member, Marks::VOLATILE),
                    _ => continue,
                };
                *types.members.entry((inst.value(), member)).or_default() |= mark;
            }
            let of_parts = inst.args().iter().filter_map(|part| types.within.get(part).copied());
            let within = of_parts.fold(globals.member_marks(inst.value()) & QUALIFIERS, Marks::union);
            types.within.insert(inst.value(), within);
        }
        types
    }
}
