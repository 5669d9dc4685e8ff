//! Atomic instructions.

use super::scopes;
use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{Capability as C, Op, StorageClass as S};

pub fn check(site: &Site<'_>) -> Result {
    let (op, &[pointer, scope, semantics, ref rest @ ..]) = (site.op, site.operands) else { return Ok(()) };
    site.expect("pointer", pointer, POINTER)?;
    check_storage(site, pointer.ty.storage())?;
    let (semantics, mut values) = (scopes::check_ordering(site, scope, semantics)?, rest);
    if matches!(op, Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak)
        && let Some(&unequal) = values.split_off_first()
        && let (Some(unequal), Some(equal)) = (scopes::check_ordering(site, scope, unequal)?, semantics)
    {
        scopes::check_unequal(site, equal, unequal)?;
    }
    if matches!(op, Op::AtomicFlagTestAndSet | Op::AtomicFlagClear) {
        require!(
            site,
            pointer.ty.pointee().is_some_and(|ty| ty.is(I32)),
            "a flag is a 32-bit integer, unlike {pointer:#}"
        );
        return Ok(());
    }
    let implied = values.first().filter(|_| op == Op::AtomicStore).map_or(site.ty, |value| value.ty);
    let ty = pointer.ty.pointee().unwrap_or(implied);
    if site.ty.exists() {
        site.expect_result_type(ty)?;
    }
    values.iter().try_for_each(|&value: &Def<'_>| site.expect_type("value", value, ty))?;
    check_type(site, ty)
}

fn check_type(site: &Site<'_>, ty: Ty<'_>) -> Result {
    let op = site.op;
    let is_packed = ty.is(FLOAT.width(16).vec(2).or(FLOAT.width(16).vec(4))) && site.cx.has(C::AtomicFloat16VectorNV);
    require!(
        site,
        ty.is(if op == Op::AtomicStore { NUMBER } else { NUMBER.ieee() }) || is_packed,
        "{op} works on an integer or a float, not on {ty}"
    );
    let needed = match (op, ty.width) {
        _ if is_packed => return Ok(()),
        (_, 64) if ty.is(INT) => C::Int64Atomics,
        (Op::AtomicFAddEXT, 16) => C::AtomicFloat16AddEXT,
        (Op::AtomicFAddEXT, 32) => C::AtomicFloat32AddEXT,
        (Op::AtomicFAddEXT, 64) => C::AtomicFloat64AddEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 16) => C::AtomicFloat16MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 32) => C::AtomicFloat32MinMaxEXT,
        (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, 64) => C::AtomicFloat64MinMaxEXT,
        _ => return Ok(()),
    };
    require!(site, site.cx.has(needed), "{op} on {ty} needs the capability {needed}");
    Ok(())
}

fn check_storage(site: &Site<'_>, storage: S) -> Result {
    let cx = site.cx;
    let is_allowed = match storage {
        S::Workgroup => true,
        S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::Image | S::TaskPayloadWorkgroupEXT => {
            !cx.options.env.is_opencl()
        }
        S::CrossWorkgroup | S::Generic | S::AtomicCounter => !cx.is_vulkan,
        _ => storage == S::Function && !cx.is_shader,
    };
    require!(site, is_allowed, [cx.vuid("None-04686")] "{} cannot work on memory in {storage}", site.op);
    Ok(())
}
