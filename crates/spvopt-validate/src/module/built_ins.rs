//! Vulkan's rules for built-in variables: their types, and the stages that read and write them.

use crate::context::{Context, Def};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use crate::stages::*;
use spvopt_format::{BuiltIn as B, Capability, Decoration, ExecutionMode, Op, StorageClass};
use spvopt_ir::{Marks, Section, Value};
use std::fmt;

#[derive(Clone, Copy)]
enum Kind {
    Plain(Pattern),
    /// An array, of this length if it has one.
    Array(Pattern, Option<u32>),
    Transform,
}
use Kind::{Array, Plain, Transform};

struct Rule {
    kind: Kind,
    inputs: Stages,
    outputs: Stages,
    /// The numbers of the VUIDs about the stage, about being an input, about being an output, and about the type.
    vuids: [u16; 4],
}

const LATER: Stages = TESSELLATION.or(GEOMETRY);
const PLACING: Stages = VERTEX.or(LATER).or(MESH);

#[rustfmt::skip]
fn rule(built_in: B) -> Option<Rule> {
    let both = |kind, inputs, outputs, vuids| Rule { kind, inputs, outputs, vuids };
    // Most have three VUIDs in a row, for the stage, the storage class and the type.
    let in_a_row = |first: u16| [first, first + 1, first + 1, first + 2];
    let input = |pattern, stages, first| both(Plain(pattern), stages, NOWHERE, in_a_row(first));
    let anywhere = |pattern, first: u16| input(pattern, EVERYWHERE, first - 1);
    let indices = |pattern, first: u16| both(Array(pattern, None), NOWHERE, MESH_EXT, [first, first + 2, 0, first + 3]);
    Some(match built_in {
        B::Position => both(Plain(F32.vec(4)), LATER, PLACING, [4318, 4319, 4320, 4321]),
        B::PointSize => both(Plain(F32), LATER.or(MESH), PLACING, [4314, 4315, 4316, 4317]),
        B::ClipDistance => both(Array(F32, None), LATER.or(FRAGMENT), PLACING, [4187, 4188, 4189, 4191]),
        B::CullDistance => both(Array(F32, None), LATER.or(FRAGMENT), PLACING, [4196, 4197, 4198, 4200]),
        B::PrimitiveId => {
            both(Plain(I32), LATER.or(FRAGMENT).or(HITS).or(MESH), GEOMETRY.or(MESH), [4330, 4336, 4334, 4337])
        }
        B::Layer => both(Plain(I32), FRAGMENT, PLACING.without(CONTROL), [4272, 4274, 4275, 4276]),
        B::ViewportIndex => both(Plain(I32), FRAGMENT, PLACING.without(CONTROL), [4404, 4406, 4407, 4408]),
        B::PrimitiveShadingRateKHR => both(Plain(I32), NOWHERE, VERTEX.or(GEOMETRY).or(MESH), in_a_row(4484)),
        B::TessLevelOuter => both(Array(F32, Some(4)), EVALUATION, CONTROL, [4390, 4391, 4392, 4393]),
        B::TessLevelInner => both(Array(F32, Some(2)), EVALUATION, CONTROL, [4394, 4395, 4396, 4397]),
        B::SampleMask => both(Array(I32, None), FRAGMENT, FRAGMENT, in_a_row(4357)),
        B::FragDepth => both(Plain(F32), NOWHERE, FRAGMENT, in_a_row(4213)),
        B::FragStencilRefEXT => both(Plain(INT), NOWHERE, FRAGMENT, in_a_row(4223)),
        B::CullPrimitiveEXT => both(Plain(BOOL), NOWHERE, MESH_EXT, in_a_row(7034)),
        B::PrimitivePointIndicesEXT => indices(I32, 7041),
        B::PrimitiveLineIndicesEXT => indices(I32.vec(2), 7047),
        B::PrimitiveTriangleIndicesEXT => indices(I32.vec(3), 7053),

        B::VertexIndex => input(I32, VERTEX, 4398),
        B::InstanceIndex => input(I32, VERTEX, 4263),
        B::BaseVertex => input(I32, VERTEX, 4184),
        B::BaseInstance => input(I32, VERTEX, 4181),
        B::DrawIndex => input(I32, VERTEX.or(TASK).or(MESH), 4207),
        B::ViewIndex => input(I32, EVERYWHERE.without(COMPUTE), 4401),
        B::InvocationId => input(I32, CONTROL.or(GEOMETRY), 4257),
        B::PatchVertices => input(I32, TESSELLATION, 4308),
        B::TessCoord => input(F32.vec(3), EVALUATION, 4387),

        B::FragCoord => input(F32.vec(4), FRAGMENT, 4210),
        B::PointCoord => input(F32.vec(2), FRAGMENT, 4311),
        B::SampleId => input(I32, FRAGMENT, 4354),
        B::SamplePosition => input(F32.vec(2), FRAGMENT, 4360),
        B::BaryCoordKHR => input(F32.vec(3), FRAGMENT, 4154),
        B::BaryCoordNoPerspKHR => input(F32.vec(3), FRAGMENT, 4160),
        B::FrontFacing => input(BOOL, FRAGMENT, 4229),
        B::HelperInvocation => input(BOOL, FRAGMENT, 4239),
        B::FullyCoveredEXT => input(BOOL, FRAGMENT, 4232),
        B::ShadingRateKHR => input(I32, FRAGMENT, 4490),
        B::FragInvocationCountEXT => input(I32, FRAGMENT, 4217),
        B::FragSizeEXT => input(I32.vec(2), FRAGMENT, 4220),
        B::TileOffsetQCOM => input(I32.vec(2), FRAGMENT.or(COMPUTE), 10626),
        B::TileDimensionQCOM => input(I32.vec(3), FRAGMENT.or(COMPUTE), 10629),
        B::TileApronSizeQCOM => input(I32.vec(2), FRAGMENT.or(COMPUTE), 10632),

        B::NumWorkgroups => input(I32.vec(3), WORKGROUPS, 4296),
        B::WorkgroupId => input(I32.vec(3), WORKGROUPS, 4422),
        B::WorkgroupSize => input(I32.vec(3), WORKGROUPS, 4425),
        B::LocalInvocationId => input(I32.vec(3), WORKGROUPS, 4281),
        B::GlobalInvocationId => input(I32.vec(3), WORKGROUPS, 4236),
        B::LocalInvocationIndex => input(I32, WORKGROUPS, 4284),
        B::NumSubgroups => input(I32, WORKGROUPS, 4293),
        B::SubgroupId => input(I32, WORKGROUPS, 4367),

        B::DeviceIndex => anywhere(I32, 4205),
        B::SubgroupSize => anywhere(I32, 4382),
        B::SubgroupLocalInvocationId => anywhere(I32, 4380),
        B::SubgroupEqMask => anywhere(I32.vec(4), 4370),
        B::SubgroupGeMask => anywhere(I32.vec(4), 4372),
        B::SubgroupGtMask => anywhere(I32.vec(4), 4374),
        B::SubgroupLeMask => anywhere(I32.vec(4), 4376),
        B::SubgroupLtMask => anywhere(I32.vec(4), 4378),
        B::CoreCountARM => anywhere(I32, 7595),
        B::CoreMaxIDARM => anywhere(I32, 7597),
        B::CoreIDARM => anywhere(I32, 7599),
        B::WarpMaxIDARM => anywhere(I32, 7601),
        B::WarpIDARM => anywhere(I32, 7603),
        B::SMCountNV => anywhere(I32, 4363),
        B::SMIDNV => anywhere(I32, 4365),
        B::WarpsPerSMNV => anywhere(I32, 4418),
        B::WarpIDNV => anywhere(I32, 4420),

        B::LaunchIdKHR => input(I32.vec(3), RAY_TRACING, 4266),
        B::LaunchSizeKHR => input(I32.vec(3), RAY_TRACING, 4269),
        B::InstanceId => input(I32, HITS, 4254),
        B::InstanceCustomIndexKHR => input(I32, HITS, 4251),
        B::RayGeometryIndexKHR => input(I32, HITS, 4345),
        B::ObjectRayOriginKHR => input(F32.vec(3), HITS, 4302),
        B::ObjectRayDirectionKHR => input(F32.vec(3), HITS, 4299),
        B::ObjectToWorldKHR => both(Transform, HITS, NOWHERE, in_a_row(4305)),
        B::WorldToObjectKHR => both(Transform, HITS, NOWHERE, in_a_row(4434)),
        B::WorldRayOriginKHR => input(F32.vec(3), HITS.or(MISS), 4431),
        B::WorldRayDirectionKHR => input(F32.vec(3), HITS.or(MISS), 4428),
        B::RayTminKHR => input(F32, HITS.or(MISS), 4351),
        B::RayTmaxKHR => input(F32, HITS.or(MISS), 4348),
        B::IncomingRayFlagsKHR => input(I32, HITS.or(MISS), 4248),
        B::CullMaskKHR => input(I32, HITS.or(MISS), 6735),
        B::HitKindKHR => input(I32, ANY_HIT.or(CLOSEST_HIT), 4242),
        B::HitTNV => input(F32, ANY_HIT.or(CLOSEST_HIT), 4245),
        B::HitTriangleVertexPositionsKHR => {
            both(Array(F32.vec(3), Some(3)), ANY_HIT.or(CLOSEST_HIT), NOWHERE, in_a_row(8747))
        }
        _ => return None,
    })
}

/// For what a mesh shader gives each primitive: the VUIDs about `PerPrimitiveEXT` and about the number of them.
fn per_primitive(built_in: B) -> Option<[u16; 2]> {
    Some(match built_in {
        B::PrimitiveId => [7040, 10596],
        B::Layer => [7039, 10593],
        B::ViewportIndex => [7060, 10602],
        B::PrimitiveShadingRateKHR => [7059, 10599],
        B::CullPrimitiveEXT => [7038, 10589],
        _ => return None,
    })
}

/// The mode that an array of a mesh's indices is for.
fn topology(built_in: B) -> Option<ExecutionMode> {
    Some(match built_in {
        B::PrimitivePointIndicesEXT => ExecutionMode::OutputPoints,
        B::PrimitiveLineIndicesEXT => ExecutionMode::OutputLinesEXT,
        B::PrimitiveTriangleIndicesEXT => ExecutionMode::OutputTrianglesEXT,
        _ => return None,
    })
}

struct Vuid(B, u16);

impl fmt::Display for Vuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{0}-{0}-{1:05}", self.0, self.1)
    }
}

impl Kind {
    fn fits(self, ty: Ty<'_>) -> bool {
        match self {
            Plain(pattern) => ty.is(pattern),
            Array(pattern, length) => {
                let has_length = length.zip(ty.count()).is_none_or(|(wanted, found)| wanted == found);
                ty.is_array() && ty.part().is(pattern) && has_length
            }
            Transform => ty.is(F32.vec(3).matrix()) && ty.count() == Some(4),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Plain(pattern) => write!(f, "{pattern}"),
            Array(pattern, None) => write!(f, "an array, each element {pattern}"),
            Array(pattern, Some(length)) => write!(f, "an array of {length}, each {pattern}"),
            Transform => f.write_str("a matrix of four columns of three floats"),
        }
    }
}

/// The built-ins that decorate a target or its members.
pub fn on(target: Def<'_>) -> impl Iterator<Item = (B, Option<u32>)> {
    let found = target.decorations().filter(|annotation| annotation.decoration() == Some(Decoration::BuiltIn));
    found.filter_map(|annotation| Some((B(*annotation.operands().first()?), annotation.member)))
}

/// Whether there may be one for each vertex or primitive, so that its type depends on the stage.
fn may_be_arrayed(built_in: B) -> bool {
    matches!(built_in, B::Position | B::PointSize | B::ClipDistance | B::CullDistance)
        || per_primitive(built_in).is_some()
}

/// Checks every built-in, used or not, and tells whether there is a `WorkgroupSize`.
pub fn check_declarations<'a>(cx: &'a Context<'a>) -> Result<bool> {
    let (mut has_workgroup_size, mut has_block) = (false, false);
    let has_built_in = |list| (cx.globals.marks_in(list) | cx.globals.member_marks_in(list)).contains(Marks::BUILT_IN);
    let decorated = cx.globals.section(Section::Declarations).filter(|inst| has_built_in(inst.notes().decorations));
    for def in decorated.map(|inst| cx.def(inst)) {
        let (members, mut count) = (def.as_type().members(), 0);
        for (built_in, member) in on(def) {
            count += usize::from(member.is_some());
            if built_in == B::WorkgroupSize {
                let is_empty = def.op() == Op::ConstantComposite
                    && def.inst.args().iter().any(|&size| cx.global(size).integer() == Some(0));
                require!(def, !is_empty, "the WorkgroupSize {def} cannot be empty");
                has_workgroup_size = true;
            }
            if cx.is_vulkan && def.op() == Op::UntypedVariableKHR {
                check_heap(def, built_in)?;
            } else if cx.is_vulkan {
                let member = member.and_then(|index| members.get(index as usize)).map(|&ty| cx.ty(ty));
                check_declaration(def, built_in, member)?;
            }
        }
        require!(def, count == 0 || count == members.len(), "either all members of {def} are built-ins, or none");
        has_block |= count != 0;
    }
    if has_block && cx.is_vulkan && !cx.options.before_hlsl_legalization {
        cx.globals.section(Section::Declarations).try_for_each(|inst| check_block_pointer(cx.def(inst)))?;
    }
    Ok(has_workgroup_size)
}

fn check_heap(variable: Def<'_>, built_in: B) -> Result {
    let (vuid, storage) = match built_in {
        B::SamplerHeapEXT => (11239, variable.ty.storage()),
        B::ResourceHeapEXT => (11241, variable.ty.storage()),
        _ => return Ok(()),
    };
    require!(variable, storage == StorageClass::UniformConstant, [Vuid(built_in, vuid)]
        "the heap {variable} must be in UniformConstant, not in {storage}");
    Ok(())
}

fn check_block_pointer(def: Def<'_>) -> Result {
    let (storage, Some(pointee)) = (def.as_type().storage(), def.as_type().pointee()) else { return Ok(()) };
    let block = pointee.without_arrays().declaration();
    let block = block.filter(|_| !matches!(storage, StorageClass::Input | StorageClass::Output));
    match block.into_iter().flat_map(on).find_map(|(built_in, _)| Some((built_in, rule(built_in)?.vuids[2]))) {
        Some((built_in, vuid)) => fail!(def, [Vuid(built_in, vuid)] "a block with {built_in} cannot be in {storage}"),
        None => Ok(()),
    }
}

/// Checks that only stages with workgroups use the constant `WorkgroupSize`.
pub fn check_size_users<'a>(cx: &'a Context<'a>, calls: &Calls, has_size_constant: bool) -> Result {
    for (body, stages) in cx.module.bodies().zip(&calls.stages).filter(|_| has_size_constant && cx.is_vulkan) {
        let Some(stage) = stages.outside(WORKGROUPS) else { continue };
        let is_size =
            |&value: &Value| value.is_global() && on(cx.global(value)).any(|found| found.0 == B::WorkgroupSize);
        if let Some(user) = body.function.all_insts().find(|inst| inst.args().iter().any(is_size)) {
            fail!(cx.def(user), [Vuid(B::WorkgroupSize, 4425)] "a {stage} shader has no WorkgroupSize");
        }
    }
    Ok(())
}

fn is_never_a_member(built_in: B) -> bool {
    matches!(built_in, B::SubgroupId | B::NumSubgroups | B::SubgroupSize | B::SubgroupLocalInvocationId)
        || matches!(built_in, B::WorkgroupSize | B::SamplerHeapEXT | B::ResourceHeapEXT)
        || (B::SubgroupEqMask..=B::SubgroupLtMask).contains(&built_in)
}

fn check_declaration(def: Def<'_>, built_in: B, member: Option<Ty<'_>>) -> Result {
    let is_located = def.has(Decoration::Location) || def.has(Decoration::Component);
    require!(def, !is_located, ["Location-04915"] "the built-in {def} cannot have a Location or a Component");
    require!(def, built_in != B::VertexId, ["BuiltIn-04668"] "Vulkan has VertexIndex in place of {built_in}");
    require!(
        def,
        member.is_none() || !is_never_a_member(built_in),
        "the built-in {built_in} cannot be a member of {def}"
    );
    let Some(rule) = rule(built_in) else { return Ok(()) };
    if member.is_some() || !may_be_arrayed(built_in) {
        check_type(def, built_in, &rule, member.unwrap_or(def.ty.pointee().unwrap_or(def.ty)))?;
    }
    let is_allowed = match def.ty.storage() {
        _ if !def.is_variable() => true,
        StorageClass::Input => rule.inputs != NOWHERE,
        StorageClass::Output => rule.outputs != NOWHERE,
        _ => false,
    };
    let [_, vuid, ..] = rule.vuids;
    require!(def, is_allowed, [Vuid(built_in, vuid)] "the built-in {built_in} cannot be in {}", def.ty.storage());
    Ok(())
}

fn check_type(def: Def<'_>, built_in: B, rule: &Rule, ty: Ty<'_>) -> Result {
    let Rule { kind, vuids: [.., vuid], .. } = *rule;
    require!(def, kind.fits(ty), [Vuid(built_in, vuid)] "the built-in {built_in} in {def} must be {kind}, not {ty}");
    Ok(())
}

/// Checks the built-ins in a variable that an entry point's function uses.
pub fn check_use(variable: Def<'_>, stage: Stages, function: Value) -> Result {
    let (storage, ty) = (variable.ty.storage(), variable.ty.part());
    let block = ty.without_arrays().declaration().filter(|block| block.as_type().has_member_mark(Marks::BUILT_IN));
    for (built_in, member) in on(variable).chain(block.into_iter().flat_map(on)) {
        let Some(rule) = rule(built_in) else { continue };
        let [for_stage, for_input, for_output, _] = rule.vuids;
        let (allowed, vuid) = match storage {
            _ if stage.outside(rule.inputs.or(rule.outputs)).is_some() => (NOWHERE, for_stage),
            StorageClass::Input => (rule.inputs, for_input),
            StorageClass::Output => (rule.outputs, for_output),
            _ => (NOWHERE, for_output),
        };
        let is_allowed = stage.outside(allowed).is_none();
        require!(variable, is_allowed, [Vuid(built_in, vuid)]
            "a {stage} shader has no built-in {built_in} in {storage}");
        if member.is_none() && may_be_arrayed(built_in) && variable.op() == Op::Variable {
            let is_arrayed = (stage.meets(LATER.or(MESH)) || per_primitive(built_in).is_some())
                && ty.is_array()
                && !rule.kind.fits(ty);
            check_type(variable, built_in, &rule, if is_arrayed { ty.part() } else { ty })?;
        }
        let has = |decoration| {
            let on_member = |block: Def<'_>| {
                ty.cx.globals.find_decoration(block.inst.notes().decorations, member, decoration).is_some()
            };
            variable.has(decoration) || block.is_some_and(on_member)
        };
        if matches!(built_in, B::TessLevelOuter | B::TessLevelInner) {
            require!(variable, has(Decoration::Patch), ["TessLevelInner-10880"]
                "the built-in {built_in} must be Patch");
        }
        if built_in == B::PrimitiveId && stage == FRAGMENT {
            use Capability as C;
            let is_enabled = ty.cx.has_any(&[C::Geometry, C::Tessellation, C::MeshShadingEXT, C::MeshShadingNV]);
            require!(variable, is_enabled, ["PrimitiveId-Fragment-04333"]
                "a fragment's {built_in} needs the capability Geometry, Tessellation or MeshShadingEXT");
        }
        if matches!(built_in, B::Layer | B::ViewportIndex) && stage.meets(VERTEX.or(EVALUATION)) {
            let own = if built_in == B::Layer { Capability::ShaderLayer } else { Capability::ShaderViewportIndex };
            let is_enabled = ty.cx.has_any(&[own, Capability::ShaderViewportIndexLayerEXT]);
            require!(variable, is_enabled, [Vuid(built_in, for_stage + 1)]
                "in a {stage} shader, {built_in} needs the capability {own} or ShaderViewportIndexLayerEXT");
        }
        if stage == MESH_EXT && storage == StorageClass::Output {
            check_mesh_output(variable, built_in, has(Decoration::PerPrimitiveEXT), function)?;
        }
    }
    Ok(())
}

fn check_mesh_output(variable: Def<'_>, built_in: B, is_per_primitive: bool, function: Value) -> Result {
    let (cx, ty) = (variable.ty.cx, variable.ty.part());
    let vuid = if let Some([for_decoration, for_count]) = per_primitive(built_in) {
        require!(variable, is_per_primitive, [Vuid(built_in, for_decoration)]
            "a mesh's {built_in} must be PerPrimitiveEXT");
        // The next VUID is for members of a block.
        for_count + u16::from(ty.without_arrays().is(STRUCT))
    } else if let (Some(mode), Some(Rule { vuids: [first, ..], .. })) = (topology(built_in), rule(built_in)) {
        require!(variable, cx.mode(function, mode).is_some(), [Vuid(built_in, first + 1)]
            "the built-in {built_in} needs the mode {mode}");
        first + 5
    } else {
        return Ok(());
    };
    let (found, wanted) =
        (ty.count().filter(|_| ty.is_array()), cx.mode_operand(function, ExecutionMode::OutputPrimitivesEXT));
    if let (Some(found), Some(wanted)) = (found, wanted) {
        require!(variable, found == wanted, [Vuid(built_in, vuid)]
            "{variable} has {found} elements, but the mesh has {wanted} primitives");
    }
    Ok(())
}
