//! The storage classes that each stage has, and what its inputs and outputs may be.

use crate::context::Def;
use crate::holdings::Holdings;
use crate::pattern::*;
use crate::report::Result;
use crate::stages::*;
use spvopt_format::{Capability, Decoration as D, Op, StorageClass as S};
use spvopt_ir::Marks;

/// Checks the global variables that an entry point's functions name.
pub fn check_used(used: &[Def<'_>], stage: Stages) -> Result {
    let mut has_push_constant = false;
    for &variable in used {
        let (cx, storage) = (variable.ty.cx, variable.ty.storage());
        let (allowed, vuid) = match storage {
            S::PushConstant if cx.is_vulkan => {
                let is_only =
                    !std::mem::replace(&mut has_push_constant, true) || cx.has(Capability::PushConstantBanksNV);
                require!(variable, is_only, ["OpEntryPoint-06674"]
                    "an entry point uses a second push constant, {variable}");
                continue;
            }
            S::Output if cx.is_vulkan => (EVERYWHERE.without(COMPUTE.or(RAY_TRACING)), "None-04644"),
            S::Workgroup if cx.is_vulkan => (WORKGROUPS, "None-04645"),
            S::TileImageEXT if cx.is_vulkan => (FRAGMENT, "None-08720"),
            S::TaskPayloadWorkgroupEXT => (TASK_EXT.or(MESH_EXT), ""),
            S::RayPayloadKHR => (TRACERS, "RayPayloadKHR-04698"),
            S::IncomingRayPayloadKHR => (ANY_HIT.or(CLOSEST_HIT).or(MISS), "IncomingRayPayloadKHR-04699"),
            S::HitAttributeKHR => (HITS, "HitAttributeKHR-04701"),
            S::CallableDataKHR => (TRACERS.or(CALLABLE), "CallableDataKHR-04704"),
            S::IncomingCallableDataKHR => (CALLABLE, "IncomingCallableDataKHR-04705"),
            S::ShaderRecordBufferKHR => (RAY_TRACING, "ShaderRecordBufferKHR-07119"),
            S::HitObjectAttributeNV | S::HitObjectAttributeEXT => (TRACERS, ""),
            _ => continue,
        };
        let is_allowed = stage.outside(allowed).is_none();
        require!(variable, is_allowed, [cx.vuid(vuid)] "a {stage} shader cannot use {variable}, in {storage}");
    }
    Ok(())
}

/// The storage classes of which an entry point lists at most one variable.
const SINGLE: [S; 5] = [
    S::PushConstant,
    S::IncomingRayPayloadKHR,
    S::HitAttributeKHR,
    S::IncomingCallableDataKHR,
    S::TaskPayloadWorkgroupEXT,
];

pub fn check_listed(listed: &[Def<'_>], stage: Stages) -> Result {
    let (mut is_taken, mut last_block) = ([false; SINGLE.len()], None);
    for &variable in listed {
        let (cx, storage) = (variable.ty.cx, variable.ty.storage());
        if matches!(storage, S::Input | S::Output) {
            check_stage_variable(variable, stage)?;
        } else if storage == S::Workgroup && variable.op() == Op::UntypedVariableKHR && cx.is_shader {
            let is_block = variable.data_type().is_block() && cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR);
            require!(
                variable,
                is_block,
                "the untyped {variable} must be a Block, under WorkgroupMemoryExplicitLayoutKHR"
            );
        } else if storage == S::Workgroup && variable.ty.part().has_mark(Marks::BLOCK) {
            let is_enabled = cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR);
            require!(
                variable,
                is_enabled,
                "the Workgroup block {variable} needs the capability WorkgroupMemoryExplicitLayoutKHR"
            );
            if let Some(other) = last_block.replace(variable) {
                let is_declared = other.has(D::Aliased) && variable.has(D::Aliased);
                require!(
                    variable,
                    is_declared,
                    "the Workgroup blocks {other} and {variable} share memory, and so must be Aliased"
                );
            }
        } else if let Some(index) = SINGLE.iter().position(|&single| single == storage)
            && std::mem::replace(&mut is_taken[index], true)
        {
            let vuid = match storage {
                S::TaskPayloadWorkgroupEXT => "",
                _ if !cx.is_vulkan => continue,
                S::PushConstant if cx.has(Capability::PushConstantBanksNV) => continue,
                S::PushConstant => "OpVariable-06673",
                S::IncomingRayPayloadKHR => "IncomingRayPayloadKHR-04700",
                S::HitAttributeKHR => "HitAttributeKHR-04702",
                _ => "IncomingCallableDataKHR-04706",
            };
            fail!(variable, [vuid] "an entry point lists a second variable in {storage}, {variable}");
        }
    }
    let is_loose =
        |other: &&Def<'_>| other.ty.storage() == S::Workgroup && other.ty.pointee().is_some_and(|ty| !ty.is_block());
    if let Some((block, other)) = last_block.and_then(|block| Some((block, listed.iter().find(is_loose)?))) {
        fail!(other, "{block} lays all of Workgroup out, so {other} must be a Block too");
    }
    Ok(())
}

fn check_stage_variable(variable: Def<'_>, stage: Stages) -> Result {
    let (cx, storage, ty) = (variable.ty.cx, variable.ty.storage(), variable.ty.part());
    let is_input = storage == S::Input;
    if let Some(block) =
        ty.declaration().filter(|_| ty.is(STRUCT) && (is_input || !cx.has(Capability::TransformFeedback)))
    {
        let has_offsets = block.decorations().any(|found| found.decoration() == Some(D::Offset))
            && !cx.has(Capability::MeshShadingNV);
        let vuid = cx.vuid(if is_input { "Offset-12509" } else { "Offset-04716" });
        require!(variable, !has_offsets, [vuid]
            "the members of {variable} can have offsets only for transform feedback");
    }
    let is_declared = !ty.has_member_mark(Marks::BUILT_IN) || ty.has_mark(Marks::BLOCK);
    require!(variable, is_declared, [cx.vuid("Location-04919")] "the struct of built-ins in {variable} must be a Block");
    let is_arrayed = stage != MESH_EXT || is_input || ty.is_array() || variable.has(D::BuiltIn);
    require!(variable, is_arrayed, "the mesh output {variable} must be an array of vertices or primitives");
    if !cx.is_vulkan {
        return Ok(());
    }
    require!(variable, !ty.has(Holdings::ADDRESS), ["Input-09557"]
        "{variable} cannot pass a buffer address between stages");
    let mut is_flat = false;
    for decoration in variable.decorations().filter_map(|found| found.decoration()) {
        is_flat |= decoration == D::Flat;
        let (is_allowed, vuid) = match decoration {
            D::Flat | D::NoPerspective | D::Sample | D::Centroid if is_input => (stage != VERTEX, "Flat-06202"),
            D::Flat | D::NoPerspective | D::Sample | D::Centroid => (stage != FRAGMENT, "Flat-06201"),
            D::PerVertexKHR if !stage.meets(WORKGROUPS) => {
                require!(variable, ty.is_array(), ["Input-06778"]
                    "{variable} is PerVertexKHR, and so must be an array");
                (stage == FRAGMENT, "PerVertexKHR-06777")
            }
            D::PerPrimitiveEXT => (stage != if is_input { MESH_EXT } else { FRAGMENT }, ""),
            D::Index => (stage == FRAGMENT, ""),
            _ => continue,
        };
        require!(variable, is_allowed, [vuid] "the {stage} {storage} {variable} cannot be {decoration}");
    }
    let needs_flat = stage == FRAGMENT && is_input && (ty.is(INTS) || ty.is(FLOAT.width(64)));
    require!(variable, !needs_flat || is_flat, ["Flat-04744"] "the fragment input {variable:#} must be Flat");
    Ok(())
}
