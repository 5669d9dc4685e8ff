//! Removing the functions, variables, constants and types that nothing needs.
//!
//! What is needed starts from entry points, execution modes, exports, the `WorkgroupSize` built-in and the outputs of
//! a stage. Debug information keeps what it is made of, but never a function or a variable.

use super::interfaces::unlist_unused;
use crate::{Options, debug};
use spvopt_format::{BuiltIn, Capability, DebugOp, Decoration, ExecutionMode, LinkageType, Op, StorageClass};
use spvopt_ir::analysis::{CallGraph, held_type};
use spvopt_ir::{GlobalSet, Globals, Inst, Marks, Module, Query, Section, Value};

pub fn remove_dead_functions(module: &mut Module) {
    if let [only] = module.functions()
        && module.globals.entry_points().any(|entry| entry.function == only.value())
    {
        return;
    }
    let mut is_live = vec![false; module.functions().len()];
    CallGraph::new(module).bottom_up().iter().for_each(|&index| is_live[index] = true);
    if is_live.contains(&false) {
        let mut is_live = is_live.into_iter();
        module.retain_functions(|_| is_live.next().unwrap_or(true));
        forget_removed(&mut module.globals);
    }
}

pub fn remove_dead_globals(module: &mut Module, options: &Options) {
    unlist_others_variables(module, options);
    remove_dead(module, options, Listed::Weak, |_| true, |_, _| false);
}

/// Takes off each entry point's list the variables that only others use.
fn unlist_others_variables(module: &mut Module, options: &Options) {
    if module.globals.entry_points().nth(1).is_some() {
        unlist_unused(module, |globals, variable| {
            let is_outgoing = matches!(
                globals.storage_class(variable),
                Some(StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR)
            );
            !(is_needed_interface(globals, variable, options)
                || options.preserve_bindings && has_binding(globals, variable)
                || is_outgoing && is_named_by_location(globals, variable)
                || initializes_shared_blocks(globals, globals.inst(variable)))
        });
    }
}

pub fn remove_dead_variables(module: &mut Module, options: &Options) {
    let is_variable = |op| matches!(op, Op::Variable | Op::UntypedVariableKHR);
    remove_dead(module, options, Listed::Kept, is_variable, |_, _| false);
}

pub fn remove_dead_constants(module: &mut Module, options: &Options) {
    remove_dead(module, options, Listed::Weak, Op::is_constant, repeats_local_size);
}

/// Whether a constant is a `WorkgroupSize` that says only what every entry point's `LocalSize` does.
fn repeats_local_size(globals: &Globals, constant: Inst<'_>) -> bool {
    let is_built_in = globals.built_in(constant.notes().decorations) == Some(BuiltIn::WorkgroupSize);
    if !is_built_in || constant.op() != Op::ConstantComposite || globals.is_pinned(constant.value()) {
        return false;
    }
    let size = constant.args().iter().map(|&side| globals.scalar(side).unwrap_or(0) as u32);
    let mode: Vec<u32> = [ExecutionMode::LocalSize.0].into_iter().chain(size).collect();
    let agreeing = globals.section(Section::ExecutionModes).filter(|inst| inst.literals() == mode);
    let functions: rustc_hash::FxHashSet<Value> = agreeing.flat_map(Inst::args).copied().collect();
    !functions.is_empty() && globals.entry_points().all(|entry| functions.contains(&entry.function))
}

pub fn remove_dead_types(module: &mut Module, options: &Options) {
    remove_dead(module, options, Listed::Weak, |op| op.is_type() && op != Op::TypeForwardPointer, |_, _| false);
}

/// Takes removed variables and functions out of entry points' interfaces and out of debug information.
pub fn forget_removed(globals: &mut Globals) {
    for entry in globals.values_in(Section::EntryPoints) {
        let args = globals.inst(entry).args();
        let kept: Vec<Value> = args.iter().copied().filter(|&arg| !globals.inst(arg).is_removed()).collect();
        if kept.len() != args.len() {
            globals.set_args(entry, &kept);
        }
    }
    debug::forget_where(globals, |globals, value| globals.inst(value).is_removed());
    forget_removed_counters(globals);
}

/// A buffer names its counter for reflection, which is no use of the counter.
fn forget_removed_counters(globals: &mut Globals) {
    let names_removed = |variable: &Inst<'_>| {
        let mut named = globals.annotations(variable.notes().decorations).flat_map(|entry| entry.args);
        named.any(|&counter| globals.inst(counter).is_removed())
    };
    for buffer in globals.variables().filter(names_removed).map(Inst::value).collect::<Vec<_>>() {
        let mut notes = globals.inst(buffer).notes();
        notes.decorations = globals
            .filter_annotations(notes.decorations, |entry| entry.decoration() != Some(Decoration::CounterBuffer));
        globals.set_notes(buffer, notes);
    }
}

/// Whether to be on an entry point's list keeps any variable.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Listed {
    Kept,
    Weak,
}

/// Removes the dead declarations whose opcode `is_removable`. The others count as needed, and so do the roots
/// unless one `is_redundant`.
fn remove_dead(
    module: &mut Module,
    options: &Options,
    listed: Listed,
    is_removable: impl Fn(Op) -> bool,
    is_redundant: fn(&Globals, Inst<'_>) -> bool,
) {
    let globals = &module.globals;
    let mut marker = Marker {
        globals,
        is_live: GlobalSet::new(globals, true),
        is_live_location: vec![false; globals.locations().len()],
        pending: Vec::with_capacity(globals.value_count()),
    };
    for section in Section::ALL {
        for inst in globals.section(section) {
            if section == Section::EntryPoints {
                inst.args()
                    .iter()
                    .filter(|&&arg| listed == Listed::Kept || is_needed_interface(globals, arg, options))
                    .for_each(|&arg| marker.mark(arg));
            } else if section != Section::Declarations
                || !is_removable(inst.op())
                || is_root(globals, inst, options) && !is_redundant(globals, inst)
            {
                marker.mark(inst.value());
            }
        }
    }
    for body in module.bodies() {
        marker.mark(body.value());
        let has_weak_uses = globals.has_debug_info() && body.is_editable();
        for inst in body.all_insts() {
            if has_weak_uses && globals.is_debug_inst(inst) {
                marker.mark_references(inst, |arg| arg.is_global() && globals.op(arg) != Op::Variable);
            } else {
                marker.mark_references(inst, |_| true);
            }
        }
    }
    while let Some(inst) = marker.pending.pop().map(|value| globals.inst(value)) {
        let is_debug_info = globals.is_debug_inst(inst);
        marker.mark_references(inst, |arg| !is_debug_info || !matches!(globals.op(arg), Op::Variable | Op::Function));
    }

    let is_dead = |inst: &Inst<'_>| match (inst.op(), inst.args()) {
        (Op::TypeForwardPointer, &[pointer]) => !marker.is_live.contains(pointer),
        _ => !marker.is_live.contains(inst.value()),
    };
    let dead: Vec<Value> = globals.section(Section::Declarations).filter(is_dead).map(Inst::value).collect();
    if !dead.is_empty() {
        dead.into_iter().for_each(|value| module.globals.remove(value));
        forget_removed(&mut module.globals);
        remove_orphaned_descriptions(module);
    }
}

/// Removes the debug instructions in functions that name a removed global variable.
pub fn remove_orphaned_descriptions(module: &mut Module) {
    if !module.globals.has_debug_info() {
        return;
    }
    for index in 0..module.functions().len() {
        let body = module.body(index);
        let is_orphan = |inst: &Inst<'_>| {
            body.is_debug_info(inst.value()) && inst.args().iter().any(|&arg| body.inst(arg).is_removed())
        };
        let orphans: Vec<Value> = body.all_insts().filter(is_orphan).map(Inst::value).collect();
        if !orphans.is_empty() && body.is_editable() {
            let mut editor = module.edit(index);
            orphans.into_iter().for_each(|orphan| editor.remove(orphan));
        }
    }
}

fn is_root(globals: &Globals, inst: Inst<'_>, options: &Options) -> bool {
    let (value, decorations) = (inst.value(), inst.notes().decorations);
    let marks = globals.marks_in(decorations);
    let is_kept_by_decoration = !marks.is_empty()
        && (marks.contains(Marks::LINKAGE) && globals.linkage(decorations) != Some(LinkageType::Import)
            || marks.contains(Marks::BUILT_IN) && globals.built_in(decorations) == Some(BuiltIn::WorkgroupSize)
            || options.preserve_spec_constants && marks.contains(Marks::SPEC_ID)
            || options.preserve_bindings && has_binding(globals, value));
    is_kept_by_decoration
        || globals.is_pinned(value)
        || match inst.op() {
            Op::Variable | Op::UntypedVariableKHR => {
                initializes_shared_blocks(globals, inst) || is_named_by_location(globals, value)
            }
            Op::Undef | Op::TypeForwardPointer => false,
            op if op.is_extended() => globals.debug_info(value).is_none_or(|(op, _)| stands_alone(op)),
            op => !op.is_type() && !op.is_constant(),
        }
}

fn has_binding(globals: &Globals, variable: Value) -> bool {
    [Decoration::Binding, Decoration::DescriptorSet].iter().any(|&kind| globals.decoration(variable, kind).is_some())
}

/// Blocks in `Workgroup` share their storage, so one's initializer is all of theirs.
fn initializes_shared_blocks(globals: &Globals, variable: Inst<'_>) -> bool {
    globals.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
        && globals.storage_class(variable.value()) == Some(StorageClass::Workgroup)
        && variable.args().iter().any(|&initializer| globals.is_constant(initializer))
}

/// `OpTraceNV` and `OpExecuteCallableNV` name their data by its location, not by its id.
fn is_named_by_location(globals: &Globals, variable: Value) -> bool {
    globals.has_capability(Capability::RayTracingNV)
        && matches!(
            globals.storage_class(variable),
            Some(
                StorageClass::RayPayloadKHR
                    | StorageClass::IncomingRayPayloadKHR
                    | StorageClass::CallableDataKHR
                    | StorageClass::IncomingCallableDataKHR
            )
        )
}

/// Whether a debug instruction says something even if nothing refers to it.
fn stands_alone(op: DebugOp) -> bool {
    !matches!(
        op,
        DebugOp::InfoNone
            | DebugOp::TypeBasic
            | DebugOp::TypePointer
            | DebugOp::TypeQualifier
            | DebugOp::TypeArray
            | DebugOp::TypeVector
            | DebugOp::TypeMatrix
            | DebugOp::TypeFunction
            | DebugOp::Function
            | DebugOp::LexicalBlock
            | DebugOp::InlinedAt
            | DebugOp::LocalVariable
            | DebugOp::Operation
            | DebugOp::Expression
    )
}

/// Whether something that an entry point names must stay even if its code does not use it. The next stage may
/// declare any output.
fn is_needed_interface(globals: &Globals, value: Value, options: &Options) -> bool {
    match globals.storage_class(value) {
        _ if globals.op(value) == Op::Function => true,
        Some(StorageClass::Input) => options.preserve_interface || acts_unread(globals, value),
        Some(StorageClass::Output) | None => true,
        Some(_) => false,
    }
}

/// Whether an input matters even if no code reads it: a geometry shader passes it on, or it makes a fragment shader
/// run for each sample.
pub fn acts_unread(globals: &Globals, input: Value) -> bool {
    let is_decorated = |target: Value| {
        let mut decorations = globals.annotations(globals.inst(target).notes().decorations);
        decorations.any(|entry| matches!(entry.decoration(), Some(Decoration::Sample | Decoration::PassthroughNV)))
    };
    globals.storage_class(input) == Some(StorageClass::Input)
        && (matches!(globals.built_in_of(input), Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
            || is_decorated(input)
            || held_type(globals, input).is_some_and(|ty| is_decorated(globals.innermost(ty))))
}

struct Marker<'a> {
    globals: &'a Globals,
    is_live: GlobalSet,
    is_live_location: Vec<bool>,
    pending: Vec<Value>,
}

impl Marker<'_> {
    #[inline]
    fn mark(&mut self, value: Value) {
        if self.is_live.insert(value) {
            self.pending.push(value);
        }
    }

    #[inline]
    fn mark_references(&mut self, inst: Inst<'_>, is_strong: impl Fn(Value) -> bool) {
        inst.args().iter().filter(|&&arg| is_strong(arg)).for_each(|&arg| self.mark(arg));
        if let Some(ty) = inst.ty() {
            self.mark(ty);
        }
        if !self.is_live_location[inst.location().index()] || !inst.notes().decorations.is_empty() {
            self.mark_attachments(inst);
        }
    }

    fn mark_attachments(&mut self, inst: Inst<'_>) {
        let globals = self.globals;
        if !std::mem::replace(&mut self.is_live_location[inst.location().index()], true) {
            globals.location(inst.location()).clone().visit_values(|value| self.mark(*value));
        }
        globals
            .annotations(inst.notes().decorations)
            .filter(|entry| entry.decoration() != Some(Decoration::CounterBuffer))
            .flat_map(|decoration| decoration.args)
            .for_each(|&arg| self.mark(arg));
    }
}
