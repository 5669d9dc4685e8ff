//! Access chains, and the other instructions that compute with pointers.

use super::composites::is_homogeneous;
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{
    AddressingModel, Capability, Decoration, Op, RawAccessChainOperands as Robustness, StorageClass as S,
};
use spvopt_ir::Marks;

pub fn check(site: &Site<'_>) -> Result {
    let (cx, op) = (site.cx, site.op);
    match (op, site.operands) {
        (Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain, _) => check_access_chain(site)?,
        (Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR, &[ty, base, ref indices @ ..]) => {
            check_untyped_chain(site, ty, base, indices)?;
        }
        (
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR,
            &[ty, base, element, ref indices @ ..],
        ) => {
            check_untyped_chain(site, ty, base, indices)?;
            check_stepping(site, base, ty.as_type(), element)?;
        }
        (Op::RawAccessChainNV, &[_, stride, ..]) => check_raw_chain(site, stride)?,
        (Op::ArrayLength, &[pointer]) => check_length(site, pointer, pointer.ty.part())?,
        (Op::UntypedArrayLengthKHR, &[ty, pointer]) => check_length(site, pointer, ty.as_type())?,
        (Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, &[left, right]) => {
            let is_typed = left.ty.op == Op::TypePointer && right.ty.op == Op::TypePointer;
            let is_alike = left.ty.storage() == right.ty.storage() && (!is_typed || left.ty == right.ty);
            require!(site, is_alike, "{op} cannot compare {left:#} with {right:#}");
            let is_allowed = match left.ty.storage() {
                S::PhysicalStorageBuffer => false,
                storage => cx.addressing != AddressingModel::Logical || cx.has_variable_pointers(storage),
            };
            require!(site, is_allowed, "{op} cannot compare pointers into {} here", left.ty.storage());
        }
        _ => {}
    }
    Ok(())
}

fn check_raw_chain(site: &Site<'_>, stride: Def<'_>) -> Result {
    let (op, result) = (site.op, site.ty);
    let is_buffer = matches!(result.storage(), S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform);
    require!(site, is_buffer, "{op} must give a pointer into a buffer, not {result}");
    let is_simple = !matches!(result.part().op, Op::TypeArray | Op::TypeMatrix | Op::TypeStruct);
    require!(site, is_simple, "{op} cannot point to the aggregate {}", result.part());
    require!(site, stride.op() == Op::Constant, "the stride {stride} of {op} must be an OpConstant");
    let robustness = Robustness(site.literals.first().copied().unwrap_or(0));
    let is_possible = match robustness {
        Robustness::None => true,
        _ if result.storage() == S::PhysicalStorageBuffer => false,
        Robustness::RobustnessPerElementNV => stride.integer() != Some(0),
        _ => robustness == Robustness::RobustnessPerComponentNV,
    };
    require!(site, is_possible, "{op} into {} with the stride {stride} cannot have {robustness}", result.storage());
    Ok(())
}

pub fn check_lifetime(site: &Site<'_>) -> Result {
    let (op, &[pointer]) = (site.op, site.operands) else { return Ok(()) };
    let is_local = pointer.ty.op == Op::TypePointer && pointer.ty.storage() == S::Function;
    require!(site, is_local, "{op} needs a typed pointer into Function, not {pointer:#}");
    let is_allowed = site.literals == [0] || site.cx.has(Capability::Addresses);
    require!(site, is_allowed, "{op} with a size needs the capability Addresses");
    Ok(())
}

/// Checks that a pointer may be chosen at run time.
pub fn check_is_data(site: &Site<'_>, pointer: Ty<'_>) -> Result {
    let (cx, storage) = (site.cx, pointer.storage());
    let is_allowed = !cx.is_logical(storage) || cx.has_variable_pointers(storage) || cx.relaxes_pointers();
    require!(site, is_allowed, "{} of {pointer} needs variable pointers into its storage class", site.op);
    Ok(())
}

fn check_length(site: &Site<'_>, pointer: Def<'_>, block: Ty<'_>) -> Result {
    let (cx, op, members) = (site.cx, site.op, block.members());
    let is_last = site.literals.first().is_some_and(|&index| index as usize + 1 == members.len());
    let is_runtime = members.last().is_some_and(|&last| cx.ty(last).op == Op::TypeRuntimeArray);
    require!(site, is_last && is_runtime, "{op} must name the runtime array at the end of a struct");
    let is_uniform = cx.is_vulkan && pointer.ty.storage() == S::Uniform && block.has_mark(Marks::BLOCK);
    require!(site, !is_uniform, ["OpArrayLength-11805"]
        "the array in the uniform block {pointer} has no length to ask for");
    Ok(())
}

fn check_untyped_chain(site: &Site<'_>, ty: Def<'_>, base: Def<'_>, indices: &[Def<'_>]) -> Result {
    let is_chain = ty.as_type().exists() && !ty.as_type().is_pointer() && site.ty.op == Op::TypeUntypedPointerKHR;
    require!(
        site,
        is_chain && base.ty.storage() == site.ty.storage(),
        "{} into {base:#} as {ty} cannot give a {}",
        site.op,
        site.ty
    );
    let (seen, held) = (ty.as_type(), base.data_type());
    let is_faithful = seen == held || !held.exists() || !seen.is_array_of_blocks() && !held.is_array_of_blocks();
    require!(site, is_faithful, "{} cannot take the {held} of {base} for a {seen}: one is an array of blocks", site.op);
    follow(site, seen, indices).map(drop)
}

#[inline]
pub fn check_access_chain(site: &Site<'_>) -> Result {
    let (op, &[base, ref indices @ ..]) = (site.op, site.operands) else { return Ok(()) };
    let (Some(ty), Some(result)) = (base.ty.pointee(), site.ty.pointee()) else {
        fail!(site, "{op} must take and give a pointer, but turns {base:#} into {}", site.ty);
    };
    require!(site, base.ty.storage() == site.ty.storage(), "{op} into {base:#} cannot give a {}", site.ty);
    let mut indices = indices;
    if matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
        && let Some(&element) = indices.split_off_first()
    {
        check_stepping(site, base, ty, element)?;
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
        let is_allowed = !index.is_negative() || !cx.is_logical(site.ty.storage());
        require!(site, is_allowed, "the index {index} of {op} cannot be negative");
        ty = if ty.op == Op::TypeStruct {
            let Some(number) = index.integer() else { fail!(site, "the index {index} into {ty} must be a constant") };
            let member = usize::try_from(number).ok().and_then(|number| ty.members().get(number));
            let Some(&member) = member else { fail!(site, "{ty} has no member {number}") };
            cx.ty(member)
        } else {
            require!(site, is_homogeneous(ty), "{op} cannot index into {ty}");
            ty.part()
        };
    }
    Ok(ty)
}

fn check_stepping(site: &Site<'_>, base: Def<'_>, ty: Ty<'_>, element: Def<'_>) -> Result {
    let (cx, op, storage) = (site.cx, site.op, base.ty.storage());
    site.expect("element", element, INT)?;
    if cx.addressing == AddressingModel::Logical {
        require!(
            site,
            cx.has_variable_pointers(storage) || cx.relaxes_pointers(),
            "{op} needs variable pointers into {storage}"
        );
    }
    let leaves_block = cx.is_logical(storage) && ty.is_block() && element.integer().is_some_and(|step| step != 0);
    require!(site, !leaves_block, "{op} cannot step from one block to another");
    let is_laid_out = matches!(storage, S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::PushConstant)
        || storage == S::Workgroup && cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR);
    if cx.is_shader && is_laid_out {
        let has_stride = base
            .ty
            .declaration()
            .is_some_and(|ty| ty.has(Decoration::ArrayStride) || ty.has(Decoration::ArrayStrideIdEXT));
        require!(site, has_stride, "{op} needs an ArrayStride on the type of {base}");
    }
    let is_allowed = !cx.is_vulkan || storage == S::PhysicalStorageBuffer || cx.has_variable_pointers(storage);
    require!(site, is_allowed, ["Base-07650"] "{op} cannot step through {storage} with the module's capabilities");
    Ok(())
}
