//! Turning the pointers into explicitly laid out memory into untyped pointers (SPV_KHR_untyped_pointers).

use super::duplicates::merge_types;
use crate::debug::{self, Description};
use rustc_hash::FxHashSet;
use spvopt_format::{Capability, Class, Op, StorageClass};
use spvopt_ir::{Body, ChainKind, Contents, Editor, Form, Inst, Marks, Module, Query, Section, Type, Value};

pub fn convert_to_untyped(module: &mut Module) {
    if !module.globals.is_structured() || !module.unknown().is_empty() {
        return;
    }
    let classes = convertible_classes(module);
    let globals = &module.globals;
    let is_pointer_type = |inst: &Inst<'_>| match Type::of(*inst) {
        Type::Pointer { storage, pointee: Some(_) } => classes.contains(&storage),
        _ => false,
    };
    let types: FxHashSet<Value> =
        globals.section(Section::Declarations).filter(is_pointer_type).map(Inst::value).collect();
    if types.is_empty() {
        return;
    }

    module.edit_each(|editor| {
        for value in editor.all_values() {
            let args = editor.inst(value).args();
            let is_converted = |arg| editor.storage_class(arg).is_some_and(|class| classes.contains(&class));
            if editor.is_present(value)
                && Description::of(editor, value).map_or_else(
                    || args.iter().take(2).any(|&arg| is_converted(arg)),
                    |found| found.subject.is_global() && is_converted(found.subject),
                )
            {
                name_the_type(editor, value);
            }
        }
    });
    let globals = &mut module.globals;
    let declarations = globals.values_in(Section::Declarations);
    for &value in &declarations {
        let inst = globals.inst(value);
        match (inst.op(), inst.args(), globals.pointee(value)) {
            (Op::Variable, initializer, Some(data)) if inst.ty().is_some_and(|ty| types.contains(&ty)) => {
                let (args, literals) = ([&[data], initializer].concat(), inst.literals().to_vec());
                globals.rewrite(value, Op::UntypedVariableKHR, &args, &literals);
            }
            (Op::TypeForwardPointer, &[pointer], _) if types.contains(&pointer) => globals.remove(value),
            _ => {}
        }
    }
    for value in declarations.into_iter().filter(|value| types.contains(value)) {
        let storage = globals.inst(value).literals().to_vec();
        globals.rewrite(value, Op::TypeUntypedPointerKHR, &[], &storage);
    }
    // The debug-information sets know only typed variables.
    debug::forget_where(globals, |globals, value| globals.op(value) == Op::UntypedVariableKHR);
    globals.require_capability(Capability::UntypedPointersKHR);
    globals.require_extension("SPV_KHR_untyped_pointers");
    merge_types(module);
}

/// The storage classes with an explicit layout, less those with a pointer that some instruction needs typed.
fn convertible_classes(module: &Module) -> Vec<StorageClass> {
    let mut classes = vec![
        StorageClass::StorageBuffer,
        StorageClass::Uniform,
        StorageClass::PushConstant,
        StorageClass::PhysicalStorageBuffer,
    ];
    if module.globals.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR) {
        let has_block = |variable: Inst<'_>| {
            module.globals.pointee(variable.value()).is_none_or(|ty| module.globals.marks(ty).contains(Marks::BLOCK))
        };
        let mut shared = module
            .globals
            .variables()
            .filter(|inst| module.globals.storage_class(inst.value()) == Some(StorageClass::Workgroup));
        classes.extend(shared.all(has_block).then_some(StorageClass::Workgroup));
    }
    // An abort's message may hold physical pointers, but only typed ones.
    if module.globals.has_capability(Capability::AbortKHR) {
        classes.retain(|&class| class != StorageClass::PhysicalStorageBuffer);
    }
    let is_buffer_block = |inst: Inst<'_>| module.globals.marks(inst.value()).contains(Marks::BUFFER_BLOCK);
    let has_buffer_blocks = module.globals.section(Section::Declarations).any(is_buffer_block);
    for body in module.bodies() {
        let needs_types =
            |&inst: &Inst<'_>| needs_typed_pointers(body, inst) || has_buffer_blocks && takes_part_of_block(body, inst);
        for inst in body.all_insts().filter(needs_types) {
            classes.retain(|&class| inst.args().iter().all(|&arg| body.storage_class(arg) != Some(class)));
        }
    }
    classes
}

fn needs_typed_pointers(body: Body<'_>, inst: Inst<'_>) -> bool {
    match inst.form() {
        // A matrix's layout is a decoration of the struct around it, which a chain that starts inside would lose.
        Form::Chain { base, kind: ChainKind::Plain | ChainKind::Ptr, .. } => {
            body.pointee(base).is_some_and(|ty| matches!(body.ty(body.innermost(ty)), Type::Matrix { .. }))
        }
        Form::CopyMemory { source, .. } => {
            !inst.literals().is_empty()
                || body.pointee(source).is_none_or(|ty| body.contents(ty).contains(Contents::RUNTIME_ARRAY))
        }
        Form::Chain { .. } | Form::Other => {
            let takes_any =
                matches!(inst.op(), Op::ArrayLength | Op::Bitcast | Op::ConvertPtrToU | Op::PtrEqual | Op::PtrNotEqual);
            !takes_any && inst.op().class() != Class::Atomic && !body.is_debug_info(inst.value())
        }
        _ => false,
    }
}

/// Behind an untyped pointer, an aggregate inside a `BufferBlock` would be held to a uniform block's layout.
fn takes_part_of_block(body: Body<'_>, inst: Inst<'_>) -> bool {
    inst.args().iter().any(|&pointer| {
        pointer.is_local()
            && body.storage_class(pointer) == Some(StorageClass::Uniform)
            && body.pointee(pointer).is_some_and(|ty| !body.ty(body.scalar_type(ty)).is_scalar())
    })
}

/// Makes an instruction say the type that it used to get from its pointer.
fn name_the_type(editor: &mut Editor<'_>, value: Value) {
    let inst = editor.inst(value);
    let untyped = match (inst.op(), inst.form()) {
        (_, Form::CopyMemory { target, source, .. }) => {
            let data = editor.insert(value, Op::Load, editor.pointee(source), &[source], &[]);
            return editor.rewrite(value, Op::Store, &[target, data], &[]);
        }
        _ if Description::of(editor, value).is_some() => return editor.remove(value),
        (Op::AccessChain, _) => Op::UntypedAccessChainKHR,
        (Op::InBoundsAccessChain, _) => Op::UntypedInBoundsAccessChainKHR,
        (Op::PtrAccessChain, _) => Op::UntypedPtrAccessChainKHR,
        (Op::InBoundsPtrAccessChain, _) => Op::UntypedInBoundsPtrAccessChainKHR,
        (Op::ArrayLength, _) => Op::UntypedArrayLengthKHR,
        _ => return,
    };
    let Some(base_type) = inst.args().first().and_then(|&base| editor.pointee(base)) else { return };
    let (args, literals) = ([&[base_type], inst.args()].concat(), inst.literals().to_vec());
    editor.rewrite(value, untyped, &args, &literals);
}
