//! Vulkan's rules for built-in variables: their types, and the stages that read and write them.

use crate::context::{Context, Def};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use crate::stages::*;
use spvopt_format::{BuiltIn as B, Decoration, Op, StorageClass};
use spvopt_ir::{Marks, Section};

#[derive(Clone, Copy)]
enum Kind {
    Plain(Pattern),
    /// May be in an array, with an element for each vertex or primitive.
    Arrayed(Pattern),
    /// An array, of this length if it has one.
    Array(Pattern, Option<u32>),
}
use Kind::{Array, Arrayed, Plain};

/// A built-in's type, the stages that have it as an input and those that have it as an output.
#[rustfmt::skip]
fn rule(built_in: B) -> Option<(Kind, Stages, Stages)> {
    const LATER: Stages = TESSELLATION.or(GEOMETRY);
    const PLACING: Stages = VERTEX.or(LATER).or(MESH);
    let input = |pattern, stages| (Plain(pattern), stages, NOWHERE);
    Some(match built_in {
        B::Position => (Arrayed(F32.vec(4)), LATER, PLACING),
        B::PointSize => (Arrayed(F32), LATER, PLACING),
        B::ClipDistance | B::CullDistance => (Array(F32, None), LATER.or(FRAGMENT), PLACING),
        B::PrimitiveId => (Arrayed(I32), LATER.or(FRAGMENT).or(HITS).or(MESH), GEOMETRY.or(MESH)),
        B::Layer | B::ViewportIndex => (Arrayed(I32), FRAGMENT, PLACING.without(CONTROL)),
        B::PrimitiveShadingRateKHR => (Arrayed(I32), NOWHERE, VERTEX.or(GEOMETRY).or(MESH)),
        B::TessLevelOuter => (Array(F32, Some(4)), EVALUATION, CONTROL),
        B::TessLevelInner => (Array(F32, Some(2)), EVALUATION, CONTROL),
        B::SampleMask => (Array(I32, None), FRAGMENT, FRAGMENT),
        B::FragDepth => (Plain(F32), NOWHERE, FRAGMENT),
        B::FragStencilRefEXT => (Plain(INT), NOWHERE, FRAGMENT),
        B::CullPrimitiveEXT => (Arrayed(BOOL), NOWHERE, MESH),
        B::PrimitivePointIndicesEXT => (Array(I32, None), NOWHERE, MESH),
        B::PrimitiveLineIndicesEXT => (Array(I32.vec(2), None), NOWHERE, MESH),
        B::PrimitiveTriangleIndicesEXT => (Array(I32.vec(3), None), NOWHERE, MESH),
        B::VertexIndex | B::InstanceIndex | B::BaseVertex | B::BaseInstance => input(I32, VERTEX),
        B::DrawIndex => input(I32, VERTEX.or(TASK).or(MESH)),
        B::VertexId => input(I32, NOWHERE),
        B::InvocationId => input(I32, CONTROL.or(GEOMETRY)),
        B::PatchVertices => input(I32, TESSELLATION),
        B::TessCoord => input(F32.vec(3), EVALUATION),
        B::FragCoord => input(F32.vec(4), FRAGMENT),
        B::PointCoord | B::SamplePosition => input(F32.vec(2), FRAGMENT),
        B::BaryCoordKHR | B::BaryCoordNoPerspKHR => input(F32.vec(3), FRAGMENT),
        B::FrontFacing | B::HelperInvocation | B::FullyCoveredEXT => input(BOOL, FRAGMENT),
        B::SampleId | B::ShadingRateKHR | B::FragInvocationCountEXT => input(I32, FRAGMENT),
        B::FragSizeEXT => input(I32.vec(2), FRAGMENT),
        B::NumWorkgroups | B::WorkgroupId | B::LocalInvocationId | B::GlobalInvocationId => input(I32.vec(3), WORKGROUPS),
        B::WorkgroupSize => input(I32.vec(3), WORKGROUPS),
        B::LocalInvocationIndex | B::NumSubgroups | B::SubgroupId => input(I32, WORKGROUPS),
        B::SubgroupSize | B::SubgroupLocalInvocationId | B::DeviceIndex => input(I32, EVERYWHERE),
        B::SubgroupEqMask | B::SubgroupGeMask | B::SubgroupGtMask | B::SubgroupLeMask | B::SubgroupLtMask => {
            input(I32.vec(4), EVERYWHERE)
        }
        B::ViewIndex => input(I32, EVERYWHERE.without(COMPUTE)),
        B::LaunchIdKHR | B::LaunchSizeKHR => input(I32.vec(3), RAY_TRACING),
        B::InstanceId | B::InstanceCustomIndexKHR | B::RayGeometryIndexKHR => input(I32, HITS),
        B::ObjectRayOriginKHR | B::ObjectRayDirectionKHR => input(F32.vec(3), HITS),
        B::ObjectToWorldKHR | B::WorldToObjectKHR => input(F32.vec(3).matrix(), HITS),
        B::WorldRayOriginKHR | B::WorldRayDirectionKHR => input(F32.vec(3), HITS.or(MISS)),
        B::RayTminKHR | B::RayTmaxKHR => input(F32, HITS.or(MISS)),
        B::IncomingRayFlagsKHR | B::CullMaskKHR => input(I32, HITS.or(MISS)),
        B::HitKindKHR => input(I32, ANY_HIT.or(CLOSEST_HIT)),
        _ => return None,
    })
}

/// The built-ins that decorate a target or its members.
pub fn on(target: Def<'_>) -> impl Iterator<Item = (B, Option<u32>)> {
    let found = target.decorations().filter(|annotation| annotation.decoration() == Some(Decoration::BuiltIn));
    found.filter_map(|annotation| Some((B(*annotation.operands().first()?), annotation.member)))
}

pub fn check_types<'a>(cx: &'a Context<'a>) -> Result {
    let decorated = cx.globals.section(Section::Declarations).filter(|inst| !inst.notes().decorations.is_empty());
    for def in decorated.map(|inst| cx.def(inst)) {
        let members = def.as_type().members();
        let is_whole = !def.as_type().has_member_mark(Marks::BUILT_IN) || on(def).count() == members.len();
        require!(def, is_whole, "either all members of {def} are built-ins, or none");
        for (built_in, member) in on(def).filter(|_| cx.is_vulkan && def.op() != Op::UntypedVariableKHR) {
            let is_located = def.has(Decoration::Location) || def.has(Decoration::Component);
            require!(def, !is_located, ["Location-04915"] "the built-in {def} cannot have a Location or a Component");
            let member = member.and_then(|index| members.get(index as usize));
            check_type(def, built_in, member.map_or(def.ty.pointee().unwrap_or(def.ty), |&ty| cx.ty(ty)))?;
        }
    }
    Ok(())
}

fn check_type(def: Def<'_>, built_in: B, ty: Ty<'_>) -> Result {
    let (fits, form, pattern) = match rule(built_in) {
        Some((Plain(pattern), ..)) => (ty.is(pattern), "", pattern),
        Some((Arrayed(pattern), ..)) => (ty.without_array().is(pattern), "", pattern),
        Some((Array(pattern, length), ..)) => {
            let has_length = length.zip(ty.count()).is_none_or(|(wanted, found)| wanted == found);
            (ty.is_array() && ty.without_arrays().is(pattern) && has_length, "an array of its length, each ", pattern)
        }
        None => return Ok(()),
    };
    require!(def, fits, "the built-in {built_in} in {def} must be {form}{pattern}, not {ty}");
    Ok(())
}

/// Checks the built-ins in a variable that a stage uses.
pub fn check_use(variable: Def<'_>, stage: Stages) -> Result {
    let (storage, block) = (variable.ty.storage(), variable.ty.part().without_arrays());
    let block = block.declaration().filter(|_| block.has_member_mark(Marks::BUILT_IN));
    for (built_in, member) in on(variable).chain(block.into_iter().flat_map(on)) {
        let Some((_, inputs, outputs)) = rule(built_in) else { continue };
        let needs = match built_in {
            B::TessLevelOuter | B::TessLevelInner => Some(Decoration::Patch),
            B::PrimitiveId | B::Layer | B::ViewportIndex | B::CullPrimitiveEXT
                if stage == MESH_EXT && storage == StorageClass::Output =>
            {
                Some(Decoration::PerPrimitiveEXT)
            }
            _ => None,
        };
        if let Some(decoration) = needs.filter(|_| member.is_none()) {
            require!(variable, variable.has(decoration), "the built-in {built_in} in {variable} must be {decoration}");
        }
        let allowed = match storage {
            StorageClass::Input => inputs,
            StorageClass::Output => outputs,
            _ => NOWHERE,
        };
        require!(
            variable,
            stage.outside(allowed).is_none(),
            "a {stage} shader has no built-in {built_in} in {storage}"
        );
    }
    Ok(())
}
