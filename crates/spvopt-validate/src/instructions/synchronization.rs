//! Instructions that involve other invocations: atomics, barriers, groups and derivatives.

use crate::context::{Def, Site};
use crate::pattern::*;
use crate::report::Result;
use crate::stages::*;
use spvopt_format::{Capability, Class, MemorySemantics as M, Op, OperandKind, Scope, StorageClass as S};

pub fn check(site: &Site<'_>) -> Result {
    let (op, class) = (site.op, site.op.class());
    let specs = op.info().map_or(&[][..], |info| info.operands());
    let mut is_execution = op == Op::ControlBarrier || matches!(class, Class::Group | Class::NonUniform);
    for (spec, &operand) in specs.iter().filter(|spec| spec.kind.is_id()).zip(site.operands) {
        match spec.kind {
            OperandKind::IdScope => check_scope(site, operand, std::mem::take(&mut is_execution))?,
            OperandKind::IdMemorySemantics => check_semantics(site, operand)?,
            _ if class == Class::Atomic && operand.value() != site.operands[0].value() => {
                site.expect_type("value", operand, site.operands[0].ty.pointee().unwrap_or(operand.ty))?;
            }
            _ => {}
        }
    }
    match (class, site.operands) {
        (Class::Atomic, &[pointer, ..]) => check_atomic(site, pointer),
        _ => Ok(()),
    }
}

fn check_atomic(site: &Site<'_>, pointer: Def<'_>) -> Result {
    let (cx, op, storage) = (site.cx, site.op, pointer.ty.storage());
    site.expect("pointer", pointer, POINTER)?;
    let ty = pointer.ty.pointee().unwrap_or(site.ty);
    if site.ty.exists() && op != Op::AtomicFlagTestAndSet {
        site.expect_result_type(ty)?;
    }
    require!(
        site,
        !ty.is(INT.width(64)) || cx.has(Capability::Int64Atomics),
        "{op} of {ty} needs the capability Int64Atomics"
    );
    let is_private = matches!(storage, S::Input | S::Output | S::Private | S::PushConstant | S::UniformConstant)
        || storage == S::Function && cx.is_shader;
    require!(site, !is_private, "{op} cannot work on memory in {storage}");
    Ok(())
}

/// The value of a scope or of memory semantics, if it is known.
fn setting(site: &Site<'_>, role: &str, operand: Def<'_>) -> Result<Option<u32>> {
    site.expect(role, operand, if site.cx.is_shader { I32.constant() } else { I32 })?;
    let cx = site.cx;
    let may_vary = !cx.is_shader || cx.has_any(&[Capability::CooperativeMatrixKHR, Capability::CooperativeMatrixNV]);
    require!(site, may_vary || operand.integer().is_some(), "the {role} {operand} cannot be a specialization constant");
    Ok(operand.integer().map(|bits| bits as u32))
}

pub fn check_scope(site: &Site<'_>, operand: Def<'_>, is_execution: bool) -> Result {
    let (cx, op) = (site.cx, site.op);
    let Some(scope) = setting(site, "scope", operand)?.map(Scope) else { return Ok(()) };
    require!(site, scope <= Scope::ShaderCallKHR, "{operand} is not a scope");
    if !is_execution {
        let has_model = cx.has(Capability::VulkanMemoryModel);
        require!(site, scope != Scope::QueueFamily || has_model, "{scope} needs the capability VulkanMemoryModel");
        let is_enabled = scope != Scope::Device || !has_model || cx.has(Capability::VulkanMemoryModelDeviceScope);
        require!(site, is_enabled, "{scope} needs the capability VulkanMemoryModelDeviceScope");
        require!(site, !cx.is_vulkan || scope != Scope::CrossDevice, ["None-04638"] "Vulkan has no scope {scope}");
    } else if op.class() == Class::NonUniform || cx.is_vulkan {
        let is_allowed =
            scope == Scope::Subgroup || scope == Scope::Workgroup && !(cx.is_vulkan && op.class() == Class::NonUniform);
        require!(site, is_allowed, "{op} cannot have the execution scope {scope}");
    }
    if cx.is_vulkan && scope == Scope::Workgroup { site.expect_stages(WORKGROUPS.or(CONTROL)) } else { Ok(()) }
}

fn check_semantics(site: &Site<'_>, operand: Def<'_>) -> Result {
    let (cx, op) = (site.cx, site.op);
    let Some(semantics) = setting(site, "memory semantics", operand)?.map(M) else { return Ok(()) };
    let order = M(semantics.0 & (M::Acquire | M::Release | M::AcquireRelease | M::SequentiallyConsistent).0);
    require!(site, order.0.count_ones() <= 1, "the memory semantics {semantics} have more than one order");
    let needs_model = semantics.intersects(M::MakeAvailable | M::MakeVisible | M::OutputMemory | M::Volatile);
    require!(
        site,
        !needs_model || cx.has(Capability::VulkanMemoryModel),
        "{semantics} needs the capability VulkanMemoryModel"
    );
    let is_backwards = matches!(
        (op, order),
        (Op::AtomicLoad, M::Release | M::AcquireRelease) | (Op::AtomicStore, M::Acquire | M::AcquireRelease)
    );
    let is_idle = op == Op::MemoryBarrier && order == M::Relaxed;
    if cx.is_vulkan {
        require!(site, !is_backwards && !is_idle, "{op} cannot have the order {order} in Vulkan");
        require!(site, order != M::SequentiallyConsistent, ["MemorySemantics-10866"] "Vulkan has no order {order}");
        let names_memory =
            semantics.intersects(M::UniformMemory | M::WorkgroupMemory | M::ImageMemory | M::OutputMemory);
        match order {
            M::Relaxed => require!(site, !names_memory, ["MemorySemantics-10871"] "{semantics} needs an order"),
            _ => require!(site, names_memory, ["MemorySemantics-10870"] "{semantics} needs a kind of memory to order"),
        }
    }
    Ok(())
}

/// Checks that the stages that reach an instruction have neighbouring invocations to take differences from.
pub fn check_derivatives(site: &Site<'_>) -> Result {
    site.expect_stages(FRAGMENT.or(WORKGROUPS))?;
    let has_groups = !site.stages.meets(NO_DERIVATIVE_GROUP) || !site.stages.meets(COMPUTE);
    require!(
        site,
        has_groups,
        "{} in a compute shader needs the mode DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR",
        site.op
    );
    Ok(())
}

/// Checks the instructions that belong to some stages only.
#[inline]
pub fn check_stage(site: &Site<'_>) -> Result {
    site.expect_stages(match site.op {
        Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation | Op::IsHelperInvocationEXT => FRAGMENT,
        Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => {
            require!(site, !site.stages.meets(NO_INTERLOCK), "{} needs an interlock execution mode", site.op);
            FRAGMENT
        }
        Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => GEOMETRY,
        Op::TraceRayKHR => TRACERS,
        Op::ExecuteCallableKHR => TRACERS.or(CALLABLE),
        Op::ReportIntersectionKHR => INTERSECTION,
        Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => ANY_HIT,
        Op::EmitMeshTasksEXT => TASK_EXT,
        Op::SetMeshOutputsEXT => MESH_EXT,
        _ => return Ok(()),
    })
}
