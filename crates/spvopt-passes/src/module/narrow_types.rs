//! Whether a module computes with its 8- and 16-bit numbers, or only keeps them in buffers and interfaces.

use spvopt_format::{Capability as C, Op, StorageClass};
use spvopt_ir::analysis::held_type;
use spvopt_ir::{Body, Contents, Globals, Inst, Marks, Module, Query, Section, Type, Value};

/// Whether the storage capabilities that a module declares allow all that it does with one kind of number.
pub fn is_only_stored(module: &Module, kind: Contents) -> bool {
    let globals = &module.globals;
    let holds = |ty: Value| globals.contents(ty).intersects(kind);
    let mut is_stored = false;
    for inst in globals.section(Section::Declarations) {
        let place = match Type::of(inst) {
            Type::Pointer { storage: storage @ StorageClass::PhysicalStorageBuffer, pointee } => {
                pointee.map(|ty| (storage, ty))
            }
            _ => globals.storage_class(inst.value()).zip(held_type(globals, inst.value())),
        };
        if let Some((storage, ty)) = place.filter(|&(_, ty)| holds(ty)) {
            is_stored = true;
            if !storage_capability(globals, kind, storage, ty).is_some_and(|needed| globals.has_capability(needed)) {
                return false;
            }
        }
        let may_hold_one = matches!(
            inst.op(),
            Op::TypeVector
                | Op::TypeArray
                | Op::TypeRuntimeArray
                | Op::TypeStruct
                | Op::TypePointer
                | Op::UntypedVariableKHR
        );
        if inst.ty().is_some_and(holds) || !may_hold_one && inst.args().iter().any(|&arg| holds(arg)) {
            return false;
        }
    }
    is_stored
        && globals.is_structured()
        && module.bodies().all(|body| body.all_insts().all(|inst| only_moves(body, inst, kind)))
}

fn only_moves(body: Body<'_>, inst: Inst<'_>, kind: Contents) -> bool {
    let holds = |ty: &Value| body.contents(*ty).intersects(kind);
    let mut types = inst.ty().into_iter().chain(inst.args().iter().filter_map(|&arg| body.type_of(arg))).filter(holds);
    let points_to_one = |&pointer: &Value| body.pointee(pointer).is_some_and(|ty| holds(&ty));
    match inst.op() {
        Op::Load | Op::Store | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert => {
            types.all(|ty| body.ty(body.scalar_type(ty)).is_scalar())
        }
        Op::Variable => !points_to_one(&inst.value()),
        Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength => types.next().is_none(),
        _ => body.is_debug_info(inst.value()) || types.next().is_none() && !inst.args().iter().any(points_to_one),
    }
}

fn storage_capability(globals: &Globals, kind: Contents, storage: StorageClass, ty: Value) -> Option<C> {
    let is_buffer_block = globals.marks(globals.innermost(ty)).contains(Marks::BUFFER_BLOCK);
    Some(match (storage, kind == Contents::INT8) {
        (StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer, true) => C::StorageBuffer8BitAccess,
        (StorageClass::Uniform, true) => C::UniformAndStorageBuffer8BitAccess,
        (StorageClass::PushConstant, true) => C::StoragePushConstant8,
        (StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer, false) => C::StorageBuffer16BitAccess,
        (StorageClass::Uniform, false) if is_buffer_block => C::StorageBuffer16BitAccess,
        (StorageClass::Uniform, false) => C::UniformAndStorageBuffer16BitAccess,
        (StorageClass::PushConstant, false) => C::StoragePushConstant16,
        (StorageClass::Input | StorageClass::Output, false) => C::StorageInputOutput16,
        _ => return None,
    })
}
