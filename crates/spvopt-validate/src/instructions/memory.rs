//! Loads, stores and copies.

use super::composites::match_logically;
use super::{heaps, images, pointers, scopes};
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use crate::stages::{ANY_HIT, CLOSEST_HIT, MESH_EXT};
use spvopt_format::{AddressingModel, Capability, MemoryAccess, Op, StorageClass};
use spvopt_ir::{Contents, Marks};

pub fn check(site: &Site<'_>) -> Result {
    match (site.op, site.operands) {
        (Op::CopyMemory | Op::CopyMemorySized, &[target, source, ref rest @ ..]) => {
            check_copy(site, target, source, rest)?;
        }
        (Op::ImageTexelPointer, &[image, coordinate, sample]) => {
            images::check_texel_pointer(site, image, image.ty.part(), coordinate, sample)?
        }
        (Op::UntypedImageTexelPointerEXT, &[ty, image, coordinate, sample]) => {
            images::check_texel_pointer(site, image, ty.as_type(), coordinate, sample)?
        }
        (Op::PredicatedLoadINTEL, &[pointer, _, data, ref scopes @ ..]) => {
            check_predicated(site, pointer, data, scopes, MemoryAccess::MakePointerAvailable)?
        }
        (Op::PredicatedStoreINTEL, &[pointer, data, _, ref scopes @ ..]) => {
            check_predicated(site, pointer, data, scopes, MemoryAccess::MakePointerVisible)?
        }
        _ => pointers::check(site)?,
    }
    Ok(())
}

fn check_predicated(
    site: &Site<'_>,
    pointer: Def<'_>,
    data: Def<'_>,
    scopes: &[Def<'_>],
    forbidden: MemoryAccess,
) -> Result {
    pointer.ty.pointee().map_or(Ok(()), |pointee| site.expect_type("data", data, pointee))?;
    check_access(site, &[pointer], data.ty, site.literals, scopes, forbidden | MemoryAccess::Volatile)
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
    let reads_output = site.stages.meets(MESH_EXT) && pointer.ty.storage() == StorageClass::Output;
    require!(site, !reads_output, [site.cx.vuid("MeshEXT-07107")] "a mesh shader cannot read its output {pointer}");
    if !site.ty.is(SCALARS) {
        site.expect_result(VALUE)?;
        let is_sized = !site.ty.holds(Contents::RUNTIME_ARRAY) || site.cx.options.before_hlsl_legalization;
        require!(site, is_sized, "{} holds a runtime array, and so cannot be loaded", site.ty);
        check_narrow_access(site, site.ty)?;
        if pointer.ty.op == Op::TypeUntypedPointerKHR && site.cx.is_vulkan {
            heaps::check_load(site, pointer)?;
        }
    }
    check_access(site, &[pointer], site.ty, site.literals, scopes, MemoryAccess::MakePointerAvailable)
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
    check_access(site, &[pointer], object.ty, site.literals, scopes, MemoryAccess::MakePointerVisible)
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
            let is_allowed = !site.stages.meets(ANY_HIT.or(CLOSEST_HIT));
            require!(site, is_allowed, ["HitAttributeKHR-04703"]
                "only an intersection shader can write hit attributes");
        }
        StorageClass::Uniform if site.cx.is_vulkan => {
            let root = site.root_of(pointer);
            let is_uniform = root.is_variable() && root.ty.part().without_array().has_mark(Marks::BLOCK);
            require!(site, !is_uniform, ["Uniform-06925"] "{pointer} points into a uniform block, which is read-only");
        }
        _ => {}
    }
    Ok(())
}

fn check_copy(site: &Site<'_>, target: Def<'_>, source: Def<'_>, rest: &[Def<'_>]) -> Result {
    let typed = target.ty.pointee().or(source.ty.pointee()).filter(|_| site.op == Op::CopyMemory);
    let (mut scopes, ty) = (rest, typed.unwrap_or(site.cx.ty(None)));
    if site.op == Op::CopyMemorySized {
        scopes.split_off_first().map_or(Ok(()), |&size| check_size(site, size, [target, source]))?;
    } else if !ty.exists() {
        fail!(site, "OpCopyMemory needs a typed pointer, to know how much to copy");
    } else if let (Some(to), Some(from)) = (target.ty.pointee(), source.ty.pointee()) {
        require!(site, to == from && to.is(VALUE), "OpCopyMemory cannot copy from {source:#} to {target:#}");
        require!(site, !to.is_storage_only, "OpCopyMemory of {to} needs the capability Int8, Int16 or Float16");
    }
    let first = MemoryAccess(site.literals.first().copied().unwrap_or_default());
    match site.literals.split_at_checked(1 + usize::from(first.contains(MemoryAccess::Aligned))) {
        Some((for_target, for_source @ [_, ..])) => {
            require!(site, site.cx.is_at_least(4), "a second set of memory operands needs SPIR-V 1.4");
            check_access(site, &[target], ty, for_target, scopes, MemoryAccess::MakePointerVisible)?;
            let taken = usize::from(first.intersects(MemoryAccess::MakePointerAvailable));
            check_access(
                site,
                &[source],
                ty,
                for_source,
                scopes.get(taken..).unwrap_or_default(),
                MemoryAccess::MakePointerAvailable,
            )
        }
        _ => check_access(site, &[target, source], ty, site.literals, scopes, MemoryAccess::None),
    }
}

fn check_size(site: &Site<'_>, size: Def<'_>, pointers: [Def<'_>; 2]) -> Result {
    use Capability as C;
    let (cx, Some(bytes)) = (site.cx, size.integer()) else { return Ok(()) };
    require!(site, bytes != 0, "OpCopyMemorySized cannot copy 0 bytes");
    require!(site, !size.is_negative(), "OpCopyMemorySized cannot copy the negative size {size}");
    for storage in pointers.map(|pointer| pointer.ty.storage()).into_iter().filter(|_| cx.is_shader) {
        let (for_8, for_16) = super::variables::narrow_access_to(storage).unwrap_or((C::Int8, C::Int16));
        let fits = bytes % 4 == 0 || cx.has_any(&[C::Int8, for_8]) || bytes % 2 == 0 && cx.has_any(&[C::Int16, for_16]);
        require!(site, fits, [cx.vuid("RuntimeSpirv-Size-11165")]
            "copying {bytes} bytes needs a capability for such narrow access to {storage}");
    }
    Ok(())
}

/// Checks a memory-access mask and its operands, for data of the type `ty`.
#[inline]
fn check_access(
    site: &Site<'_>,
    pointers: &[Def<'_>],
    ty: Ty<'_>,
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
    if let Some(alignment) = check_alignment(site, words)? {
        for pointer in pointers.iter().filter(|pointer| pointer.ty.storage() == StorageClass::PhysicalStorageBuffer) {
            let bytes = u32::from(ty.largest_scalar);
            require!(site, alignment >= bytes, [site.cx.vuid("PhysicalStorageBuffer64-06314")]
                "an alignment of {alignment} is less than the {bytes} bytes of a scalar behind {pointer}");
        }
    }
    check_visibility(site, pointers, access, scopes, forbidden)
}

/// Checks the memory operands that the memory model Vulkan adds.
pub fn check_visibility(
    site: &Site<'_>,
    pointers: &[Def<'_>],
    access: MemoryAccess,
    scopes: &[Def<'_>],
    forbidden: MemoryAccess,
) -> Result {
    let (op, forbidden) = (site.op, MemoryAccess(access.0 & forbidden.0));
    require!(site, forbidden == MemoryAccess::None, "{op} cannot have {forbidden} there");
    if access.intersects(MemoryAccess::MakePointerAvailable | MemoryAccess::MakePointerVisible) {
        require!(site, access.contains(MemoryAccess::NonPrivatePointer), "{access} needs NonPrivatePointer");
        scopes.iter().take(1).try_for_each(|&scope| scopes::check_memory(site, scope).map(drop))?;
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

/// Checks the alignment among memory operands, and returns it.
pub fn check_alignment(site: &Site<'_>, words: &[u32]) -> Result<Option<u32>> {
    match *words {
        [access, alignment, ..] if MemoryAccess(access).contains(MemoryAccess::Aligned) => {
            require!(site, alignment.is_power_of_two(), "the alignment {alignment} is not a power of two");
            Ok(Some(alignment))
        }
        _ => Ok(None),
    }
}
