//! Loads, stores, copies and pointer arithmetic.

use super::composites::{is_homogeneous, match_logically};
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{AddressingModel, Capability, MemoryAccess, Op, StorageClass};
use spvopt_ir::{Contents, Marks};

pub fn check(site: &Site<'_>) -> Result {
    let (cx, op) = (site.cx, site.op);
    match (op, site.operands) {
        (Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain, _) => check_access_chain(site)?,
        (Op::CopyMemory | Op::CopyMemorySized, &[target, source, ref rest @ ..]) => {
            check_copy(site, target, source, rest)?;
        }
        (Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR, &[ty, base, ref indices @ ..]) => {
            let is_chain = ty.as_type().exists() && site.ty.op == Op::TypeUntypedPointerKHR;
            require!(
                site,
                is_chain && base.ty.storage() == site.ty.storage(),
                "{op} into {base:#} cannot give a {}",
                site.ty
            );
            follow(site, ty.as_type(), indices)?;
        }
        (Op::ImageTexelPointer, &[image, ..]) => {
            let fits = image.ty.part().is(IMAGE)
                && site.ty.storage() == StorageClass::Image
                && site.ty.pointee().is_none_or(|texel| texel.component() == image.ty.part().part());
            require!(site, fits, "a texel of {image:#} is not behind a {}", site.ty);
        }
        (Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR, &[pointer, ..]) => {
            use StorageClass as S;
            let is_shared = matches!(pointer.ty.storage(), S::Workgroup | S::StorageBuffer | S::PhysicalStorageBuffer);
            require!(site, is_shared || !cx.is_vulkan, "{op} cannot use {pointer:#}");
        }
        (Op::ArrayLength, &[pointer]) => {
            let members = pointer.ty.part().members();
            let is_last = site.literals.first().is_some_and(|&index| index as usize + 1 == members.len());
            let is_runtime = members.last().is_some_and(|&last| cx.ty(last).op == Op::TypeRuntimeArray);
            require!(site, is_last && is_runtime, "OpArrayLength must name the runtime array at the end of a struct");
        }
        (Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, &[left, right]) => {
            let is_typed = left.ty.op == Op::TypePointer && right.ty.op == Op::TypePointer;
            let is_alike = left.ty.storage() == right.ty.storage() && (!is_typed || left.ty == right.ty);
            require!(site, is_alike, "{op} cannot compare {left:#} with {right:#}");
            let is_allowed = match left.ty.storage() {
                StorageClass::PhysicalStorageBuffer => false,
                _ if cx.addressing != AddressingModel::Logical => true,
                storage => is_variable_storage(site, storage),
            };
            require!(site, is_allowed, "{op} cannot compare pointers into {} here", left.ty.storage());
        }
        _ => {}
    }
    Ok(())
}

/// Whether the module's capabilities allow variable pointers into a storage class.
pub fn is_variable_storage(site: &Site<'_>, storage: StorageClass) -> bool {
    match storage {
        StorageClass::StorageBuffer => site.cx.has(Capability::VariablePointersStorageBuffer),
        StorageClass::Workgroup => site.cx.has(Capability::VariablePointers),
        _ => false,
    }
}

/// Checks that an operand can be loaded from or stored to.
#[inline(always)]
fn check_pointer(site: &Site<'_>, pointer: Def<'_>) -> Result {
    site.expect("pointer", pointer, POINTER)?;
    let cx = site.cx;
    let is_allowed = match pointer.op() {
        Op::Variable | Op::AccessChain => true,
        _ if cx.addressing != AddressingModel::Logical || cx.relaxes_pointers() => true,
        Op::Select | Op::Phi | Op::FunctionCall | Op::PtrAccessChain | Op::Load | Op::ConstantNull => {
            cx.has(Capability::VariablePointersStorageBuffer)
        }
        op => !matches!(op, Op::Undef | Op::CompositeExtract | Op::Bitcast),
    };
    require!(site, is_allowed, "{} cannot use {pointer}: an {} is not a logical pointer", site.op, pointer.op());
    Ok(())
}

#[inline]
pub fn check_load(site: &Site<'_>) -> Result {
    let &[pointer, ref scopes @ ..] = site.operands else { return Ok(()) };
    check_pointer(site, pointer)?;
    if let Some(pointee) = pointer.ty.pointee() {
        site.expect_result_type(pointee)?;
    }
    if !site.ty.is(SCALARS) {
        let is_sized = !site.ty.holds(Contents::RUNTIME_ARRAY) || site.cx.options.before_hlsl_legalization;
        require!(site, is_sized, "{} holds a runtime array, and so cannot be loaded", site.ty);
        check_narrow_access(site, site.ty)?;
    }
    check_access(site, &[pointer], site.literals, scopes, MemoryAccess::MakePointerAvailable)
}

#[inline]
pub fn check_store(site: &Site<'_>) -> Result {
    let (cx, &[pointer, object, ref scopes @ ..]) = (site.cx, site.operands) else { return Ok(()) };
    check_pointer(site, pointer)?;
    if pointer.ty.storage() != StorageClass::Function {
        check_writable(site, pointer)?;
    }
    if let Some(pointee) = pointer.ty.pointee().filter(|&pointee| pointee != object.ty) {
        let is_relaxed = cx.options.relax_struct_store && pointee.is(STRUCT) && match_logically(pointee, object.ty);
        require!(site, is_relaxed, "{object:#} cannot be stored through {pointer:#}");
    }
    if !object.ty.is(SCALARS) {
        site.expect("object", object, VALUE)?;
        check_narrow_access(site, object.ty)?;
        let is_handle = object.ty.without_arrays().is(IMAGE.or(SAMPLER).or(SAMPLED_IMAGE).or(ACCELERATION_STRUCTURE));
        if is_handle && cx.is_vulkan && !cx.options.before_hlsl_legalization {
            let is_allowed = cx.has(Capability::BindlessTextureNV);
            require!(site, is_allowed, ["OpTypeImage-06924"] "the opaque resource {object} cannot be stored");
        }
    }
    check_access(site, &[pointer], site.literals, scopes, MemoryAccess::MakePointerVisible)
}

fn check_narrow_access(site: &Site<'_>, ty: Ty<'_>) -> Result {
    let is_allowed = !ty.is_storage_only || !ty.is(STRUCT.or(ARRAY));
    require!(site, is_allowed, "{} of the aggregate {ty} needs the capability Int8, Int16 or Float16", site.op);
    Ok(())
}

fn check_writable(site: &Site<'_>, pointer: Def<'_>) -> Result {
    match pointer.ty.storage() {
        storage @ (StorageClass::UniformConstant
        | StorageClass::Input
        | StorageClass::PushConstant
        | StorageClass::ShaderRecordBufferKHR) => fail!(site, "{pointer} points into {storage}, which is read-only"),
        StorageClass::HitAttributeKHR => {
            let is_allowed = !site.stages.meets(crate::stages::ANY_HIT.or(crate::stages::CLOSEST_HIT));
            require!(site, is_allowed, ["HitAttributeKHR-04703"] "only an intersection shader can write hit attributes");
        }
        StorageClass::Uniform if site.cx.is_vulkan => {
            let is_uniform =
                variable_under(site, pointer).is_some_and(|root| root.ty.part().without_array().has_mark(Marks::BLOCK));
            require!(site, !is_uniform, ["Uniform-06925"] "{pointer} points into a uniform block, which is read-only");
        }
        _ => {}
    }
    Ok(())
}

/// The variable that a short run of access chains and copies starts from.
pub fn variable_under<'a>(site: &Site<'a>, mut pointer: Def<'a>) -> Option<Def<'a>> {
    const MAX_STEPS: usize = 16;
    let body = spvopt_ir::Body { globals: site.cx.globals, function: site.function? };
    for _ in 0..MAX_STEPS {
        match (pointer.op(), pointer.inst.args()) {
            (Op::Variable, _) => return Some(pointer),
            (Op::AccessChain | Op::InBoundsAccessChain | Op::CopyObject, &[base, ..]) => {
                pointer = site.cx.def(body.loaded(base));
            }
            _ => break,
        }
    }
    None
}

fn check_copy(site: &Site<'_>, target: Def<'_>, source: Def<'_>, rest: &[Def<'_>]) -> Result {
    let mut scopes = rest;
    if site.op == Op::CopyMemorySized {
        let size = scopes.split_off_first();
        require!(site, size.and_then(|size| size.integer()) != Some(0), "OpCopyMemorySized cannot copy 0 bytes");
    } else if let (Some(to), Some(from)) = (target.ty.pointee(), source.ty.pointee()) {
        require!(site, to == from && to.is(VALUE), "OpCopyMemory cannot copy from {source:#} to {target:#}");
    }
    let first = MemoryAccess(site.literals.first().copied().unwrap_or_default());
    match site.literals.split_at_checked(1 + usize::from(first.contains(MemoryAccess::Aligned))) {
        Some((for_target, for_source @ [_, ..])) => {
            require!(site, site.cx.is_at_least(4), "a second set of memory operands needs SPIR-V 1.4");
            check_access(site, &[target], for_target, scopes, MemoryAccess::MakePointerVisible)?;
            check_access(site, &[source], for_source, scopes, MemoryAccess::MakePointerAvailable)
        }
        _ => check_access(site, &[target, source], site.literals, scopes, MemoryAccess::None),
    }
}

/// Checks a memory-access mask and its operands.
#[inline]
fn check_access(
    site: &Site<'_>,
    pointers: &[Def<'_>],
    words: &[u32],
    scopes: &[Def<'_>],
    forbidden: MemoryAccess,
) -> Result {
    let (op, access) = (site.op, MemoryAccess(words.first().copied().unwrap_or_default()));
    if !access.contains(MemoryAccess::Aligned) {
        let is_physical = pointers.iter().any(|pointer| pointer.ty.storage() == StorageClass::PhysicalStorageBuffer);
        require!(site, !is_physical, ["PhysicalStorageBuffer64-04708"] "{op} through a buffer address must be Aligned");
    }
    if access == MemoryAccess::None {
        return Ok(());
    }
    if let (true, &[_, alignment, ..]) = (access.contains(MemoryAccess::Aligned), words) {
        require!(site, alignment.is_power_of_two(), "the alignment {alignment} is not a power of two");
    }
    require!(site, !access.intersects(forbidden), "{op} cannot have {forbidden} there");
    if access.intersects(MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible) {
        require!(site, access.contains(MemoryAccess::NonPrivatePointer), "{access} needs NonPrivatePointer");
        scopes.iter().take(1).try_for_each(|&scope| super::synchronization::check_scope(site, scope, false))?;
    }
    if access.contains(MemoryAccess::NonPrivatePointer) {
        for storage in pointers.iter().map(|pointer| pointer.ty.storage()) {
            use StorageClass as S;
            let is_private = matches!(storage, S::Function | S::Private | S::Input | S::Output | S::PushConstant);
            require!(site, !is_private, "NonPrivatePointer cannot apply to a pointer into {storage}");
        }
    }
    Ok(())
}

#[inline]
pub fn check_access_chain(site: &Site<'_>) -> Result {
    let (op, &[base, ref indices @ ..]) = (site.op, site.operands) else { return Ok(()) };
    let (Some(ty), Some(result)) = (base.ty.pointee(), site.ty.pointee()) else {
        fail!(site, "{op} must take and give a pointer, but turns {base:#} into {}", site.ty);
    };
    require!(site, base.ty.storage() == site.ty.storage(), "{op} into {base:#} cannot give a {}", site.ty);
    let mut indices = indices;
    if matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
        indices.split_off_first();
        check_stepping(site, base)?;
    }
    let ty = follow(site, ty, indices)?;
    require!(site, ty == result, "{op} reaches a {ty}, but its result points to a {result}");
    Ok(())
}

/// The type that an access chain's indices lead to.
#[inline]
fn follow<'a>(site: &Site<'a>, mut ty: Ty<'a>, indices: &[Def<'_>]) -> Result<Ty<'a>> {
    let (cx, op) = (site.cx, site.op);
    let limit = cx.options.limits.access_chain_indices;
    require!(site, indices.len() <= limit as usize, "{op} has more than {limit} indices");
    for &index in indices {
        site.expect("index", index, INT)?;
        ty = if ty.op == Op::TypeStruct {
            let Some(number) = index.integer() else { fail!(site, "the index {index} into {ty} must be a constant") };
            let Some(&member) = ty.members().get(number as usize) else { fail!(site, "{ty} has no member {number}") };
            cx.ty(member)
        } else {
            require!(site, is_homogeneous(ty), "{op} cannot index into {ty}");
            ty.part()
        };
    }
    Ok(ty)
}

fn check_stepping(site: &Site<'_>, base: Def<'_>) -> Result {
    let (cx, op, storage) = (site.cx, site.op, base.ty.storage());

    if cx.addressing == AddressingModel::Logical {
        require!(
            site,
            is_variable_storage(site, storage) || cx.relaxes_pointers(),
            "{op} needs variable pointers into {storage}"
        );
    }
    use StorageClass as S;
    if cx.is_shader && matches!(storage, S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::PushConstant) {
        use spvopt_format::Decoration;
        let has_stride = base.ty.declaration().is_some_and(|ty| ty.has(Decoration::ArrayStride));
        require!(site, has_stride, "{op} needs an ArrayStride on the type of {base}");
    }
    let is_allowed = !cx.is_vulkan || storage == S::PhysicalStorageBuffer || is_variable_storage(site, storage);
    require!(site, is_allowed, ["Base-07650"] "{op} cannot step through {storage} with the module's capabilities");
    Ok(())
}
