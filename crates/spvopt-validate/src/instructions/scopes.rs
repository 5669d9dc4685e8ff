//! Scopes and memory semantics, wherever they are operands.

use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::stages::*;
use spvopt_format::{Api, Capability, Class, MemoryModel, MemorySemantics as M, Op, Scope};

const ORDERS: M = M(M::Acquire.0 | M::Release.0 | M::AcquireRelease.0 | M::SequentiallyConsistent.0);
const ACQUIRING: M = M(M::Acquire.0 | M::AcquireRelease.0);
const RELEASING: M = M(M::Release.0 | M::AcquireRelease.0);
/// The kinds of memory that Vulkan has.
const MEMORIES: M = M(M::UniformMemory.0 | M::WorkgroupMemory.0 | M::ImageMemory.0 | M::OutputMemory.0);

pub fn check_barrier(site: &Site<'_>) -> Result {
    match (site.op, site.operands) {
        (Op::ControlBarrier, &[execution, memory, semantics]) => {
            if !site.cx.is_at_least(3) {
                site.expect_stages(CONTROL.or(WORKGROUPS).or(KERNEL))?;
            }
            check_execution(site, execution)?;
            check_ordering(site, memory, semantics).map(drop)
        }
        (Op::ControlBarrierArriveINTEL | Op::ControlBarrierWaitINTEL, &[execution, memory, semantics]) => {
            check_execution(site, execution)?;
            check_memory(site, memory)?;
            setting(site, "memory semantics", semantics).map(drop)
        }
        (Op::MemoryBarrier, &[memory, semantics]) | (Op::MemoryNamedBarrier, &[_, memory, semantics]) => {
            check_ordering(site, memory, semantics).map(drop)
        }
        _ => Ok(()),
    }
}

/// The value of a scope or of memory semantics, if it is known.
fn setting(site: &Site<'_>, role: &str, operand: Def<'_>) -> Result<Option<u32>> {
    let cx = site.cx;
    site.expect(role, operand, if cx.is_shader { I32.constant() } else { I32 })?;
    let value = operand.integer();
    let may_vary = || !cx.is_shader || cx.has_any(&[Capability::CooperativeMatrixKHR, Capability::CooperativeMatrixNV]);
    require!(site, value.is_some() || may_vary(), "the {role} {operand} cannot be a specialization constant");
    Ok(value.map(|bits| bits as u32))
}

pub fn value_of(site: &Site<'_>, operand: Def<'_>) -> Result<Option<Scope>> {
    let scope = setting(site, "scope", operand)?.map(Scope);
    require!(site, scope <= Some(Scope::ShaderCallKHR), "{operand} is not a scope");
    Ok(scope)
}

pub fn check_execution(site: &Site<'_>, operand: Def<'_>) -> Result {
    let (cx, op) = (site.cx, site.op);
    let Some(scope) = value_of(site, operand)?.filter(|&scope| scope != Scope::Subgroup) else { return Ok(()) };
    if op.class() == Class::NonUniform {
        let is_allowed = op == Op::GroupNonUniformRotateKHR && scope == Scope::Workgroup && !cx.is_vulkan;
        require!(site, is_allowed, [cx.vuid("None-04642")] "{op} needs the scope Subgroup, not {scope}");
    } else if cx.is_vulkan {
        require!(site, scope == Scope::Workgroup, ["None-04636"] "Vulkan has no execution scope {scope}");
        check_has_workgroup(site, "OpControlBarrier-04682")?;
    }
    Ok(())
}

fn check_has_workgroup(site: &Site<'_>, vuid: &str) -> Result {
    match site.stages.outside(WORKGROUPS.or(CONTROL)) {
        Some(stage) => fail!(site, [vuid] "a {stage} shader has no scope Workgroup"),
        None => Ok(()),
    }
}

pub fn check_memory(site: &Site<'_>, operand: Def<'_>) -> Result<Option<Scope>> {
    let (cx, Some(scope)) = (site.cx, value_of(site, operand)?) else { return Ok(None) };
    let has_model = cx.has(Capability::VulkanMemoryModel);
    match scope {
        Scope::QueueFamily => require!(site, has_model, "the scope {scope} needs the capability VulkanMemoryModel"),
        Scope::Device if has_model => {
            let is_enabled = cx.has(Capability::VulkanMemoryModelDeviceScope);
            require!(site, is_enabled, "the scope {scope} needs the capability VulkanMemoryModelDeviceScope");
        }
        _ if !cx.is_vulkan => {}
        Scope::CrossDevice => fail!(site, ["None-04638"] "Vulkan has no memory scope {scope}"),
        Scope::Workgroup => {
            check_has_workgroup(site, "None-07321")?;
            let is_allowed = !site.stages.meets(CONTROL) || cx.memory_model != MemoryModel::GLSL450;
            require!(site, is_allowed, ["ExecutionModel-07320"]
                "in tessellation control, the memory scope {scope} needs the memory model Vulkan");
        }
        Scope::Subgroup if cx.options.env.api == Api::Vulkan(1, 0) => {
            use Capability as C;
            let is_enabled = cx.has_any(&[C::SubgroupBallotKHR, C::SubgroupVoteKHR, C::GroupNonUniform]);
            require!(site, is_enabled, ["SubgroupVoteKHR-07951"]
                "the memory scope {scope} needs a subgroup capability");
        }
        Scope::ShaderCallKHR => {
            let is_allowed = site.stages.outside(RAY_TRACING).is_none();
            require!(site, is_allowed, ["None-04640"] "the scope {scope} is for ray-tracing shaders");
        }
        _ => {}
    }
    Ok(Some(scope))
}

/// Checks a memory scope and the semantics that go with it, and returns those if they are known.
pub fn check_ordering(site: &Site<'_>, scope: Def<'_>, semantics: Def<'_>) -> Result<Option<M>> {
    let (cx, op, scope) = (site.cx, site.op, check_memory(site, scope)?);
    let Some(semantics) = setting(site, "memory semantics", semantics)?.map(M) else { return Ok(None) };
    let (order, has_model) = (M(semantics.0 & ORDERS.0), cx.has(Capability::VulkanMemoryModel));
    let needs_model = semantics.intersects(M::MakeAvailable | M::MakeVisible | M::OutputMemory | M::Volatile);
    require!(site, has_model || !needs_model, "the semantics {semantics} need the capability VulkanMemoryModel");
    require!(site, cx.is_shader || !semantics.contains(M::UniformMemory), "only a shader has UniformMemory");

    let is_strict = cx.is_vulkan || has_model;
    let is_store = matches!(op, Op::AtomicStore | Op::AtomicFlagClear);
    let (is_ordered, names_memory) = (order != M::Relaxed, semantics.intersects(MEMORIES));
    let lacks = |flag, orders| semantics.contains(flag) && !order.intersects(orders);
    let (vuid, fault) = match order {
        _ if order.0.count_ones() > 1 => ("MemorySemantics-10865", "have more than one order"),
        M::SequentiallyConsistent if is_strict => ("MemorySemantics-10866", "are not in Vulkan's memory model"),
        M::Acquire | M::AcquireRelease if is_store => ("MemorySemantics-10867", "cannot acquire"),
        M::Release | M::AcquireRelease if op == Op::AtomicLoad => ("MemorySemantics-10868", "cannot release"),
        M::Relaxed if is_strict && op == Op::MemoryBarrier => ("MemorySemantics-10869", "need an order"),
        _ if is_strict && is_ordered && !names_memory => ("MemorySemantics-10870", "need a kind of memory to order"),
        M::Relaxed if is_strict && names_memory => ("MemorySemantics-10871", "name memory, and so need an order"),
        _ if lacks(M::MakeAvailable, RELEASING) => ("MemorySemantics-10872", "must also release"),
        _ if lacks(M::MakeVisible, ACQUIRING) => ("MemorySemantics-10873", "must also acquire"),
        _ if semantics.contains(M::Volatile) && op.class() != Class::Atomic => {
            ("MemorySemantics-13551", "are only for atomics")
        }
        _ if cx.is_vulkan && is_ordered && scope == Some(Scope::Invocation) => {
            ("None-04641", "must be relaxed in the scope Invocation")
        }
        _ => return Ok(Some(semantics)),
    };
    fail!(site, [cx.vuid(vuid)] "the memory semantics {semantics} of {op} {fault}")
}

/// Checks the semantics of a compare-exchange that fails against those of one that succeeds.
pub fn check_unequal(site: &Site<'_>, equal: M, unequal: M) -> Result {
    let extra = M(unequal.0 & !equal.0);
    let (vuid, fault) = if unequal.intersects(RELEASING) {
        ("UnequalMemorySemantics-10875", "release")
    } else if extra.contains(M::SequentiallyConsistent) || unequal.contains(M::Acquire) && !equal.intersects(ORDERS) {
        ("UnequalMemorySemantics-10876", "have a stronger order")
    } else if extra.intersects(MEMORIES) && (site.cx.is_vulkan || site.cx.has(Capability::VulkanMemoryModel)) {
        ("UnequalMemorySemantics-10877", "order more memory")
    } else if extra.contains(M::MakeVisible) {
        ("UnequalMemorySemantics-10878", "make more visible")
    } else if equal.contains(M::Volatile) != unequal.contains(M::Volatile) {
        ("UnequalMemorySemantics-10879", "differ in Volatile")
    } else {
        return Ok(());
    };
    fail!(site, [site.cx.vuid(vuid)] "with {equal} for success, the semantics {unequal} for failure cannot {fault}")
}
