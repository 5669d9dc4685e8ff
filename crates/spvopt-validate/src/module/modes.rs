//! Execution modes: the stages that each is for, and those that each stage needs.

use super::built_ins;
use crate::context::{Context, Def};
use crate::instructions::cooperative::Dimensions;
use crate::pattern::*;
use crate::report::{Result, one_of};
use crate::stages::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Api, BuiltIn, Capability, ExecutionMode as M, FPFastMathMode, Op, Scope};
use spvopt_ir::{EntryPoint, Section, Value};

/// The bits that `FPFastMathDefault` may have: all up to the last flag, but `Fast`.
const DEFAULT_FLAGS: u32 = ((FPFastMathMode::AllowTransform.0 << 1) - 1) & !FPFastMathMode::Fast.0;

/// Sets of which a stage has at most one mode, and whether it must have one.
#[rustfmt::skip]
const CHOICES: &[(Stages, &[M], bool)] = &[
    (FRAGMENT, &[M::OriginUpperLeft, M::OriginLowerLeft], true),
    (FRAGMENT, &[M::DepthGreater, M::DepthLess, M::DepthUnchanged], false),
    (FRAGMENT, &[M::StencilRefUnchangedFrontAMD, M::StencilRefLessFrontAMD, M::StencilRefGreaterFrontAMD], false),
    (FRAGMENT, &[M::StencilRefUnchangedBackAMD, M::StencilRefLessBackAMD, M::StencilRefGreaterBackAMD], false),
    (FRAGMENT, &[M::PixelInterlockOrderedEXT, M::PixelInterlockUnorderedEXT, M::SampleInterlockOrderedEXT,
        M::SampleInterlockUnorderedEXT, M::ShadingRateInterlockOrderedEXT, M::ShadingRateInterlockUnorderedEXT], false),
    (TESSELLATION, &[M::SpacingEqual, M::SpacingFractionalEven, M::SpacingFractionalOdd], false),
    (TESSELLATION, &[M::Triangles, M::Quads, M::Isolines], false),
    (TESSELLATION, &[M::VertexOrderCw, M::VertexOrderCcw], false),
    (GEOMETRY, &[M::InputPoints, M::InputLines, M::InputLinesAdjacency, M::Triangles, M::InputTrianglesAdjacency], true),
    (GEOMETRY, &[M::OutputPoints, M::OutputLineStrip, M::OutputTriangleStrip], true),
    (MESH_EXT, &[M::OutputPoints, M::OutputLinesEXT, M::OutputTrianglesEXT], true),
    (MESH_EXT, &[M::OutputVertices], true),
    (MESH_EXT, &[M::OutputPrimitivesEXT], true),
];

#[rustfmt::skip]
fn stages_of(mode: M) -> Stages {
    match mode {
        M::Invocations | M::InputPoints | M::InputLines | M::InputLinesAdjacency | M::InputTrianglesAdjacency
        | M::OutputLineStrip | M::OutputTriangleStrip => GEOMETRY,
        M::OutputPoints => GEOMETRY.or(MESH),
        M::SpacingEqual | M::SpacingFractionalEven | M::SpacingFractionalOdd | M::VertexOrderCw | M::VertexOrderCcw
        | M::PointMode | M::Quads | M::Isolines => TESSELLATION,
        M::Triangles => GEOMETRY.or(TESSELLATION),
        M::OutputVertices => GEOMETRY.or(TESSELLATION).or(MESH),
        M::OutputLinesEXT | M::OutputTrianglesEXT | M::OutputPrimitivesEXT => MESH,
        M::PixelCenterInteger | M::OriginUpperLeft | M::OriginLowerLeft | M::EarlyFragmentTests | M::DepthReplacing
        | M::DepthGreater | M::DepthLess | M::DepthUnchanged | M::PostDepthCoverage | M::RequireFullQuadsKHR
        | M::EarlyAndLateFragmentTestsAMD | M::StencilRefReplacingEXT | M::NonCoherentColorAttachmentReadEXT
        | M::NonCoherentDepthAttachmentReadEXT | M::NonCoherentStencilAttachmentReadEXT => FRAGMENT,
        _ if (M::StencilRefUnchangedFrontAMD..=M::StencilRefLessBackAMD).contains(&mode) => FRAGMENT,
        M::QuadDerivativesKHR => FRAGMENT.or(COMPUTE),
        _ if (M::PixelInterlockOrderedEXT..=M::ShadingRateInterlockUnorderedEXT).contains(&mode) => FRAGMENT,
        M::LocalSizeHint | M::LocalSizeHintId | M::VecTypeHint | M::ContractionOff => KERNEL,
        M::LocalSize | M::LocalSizeId => WORKGROUPS.or(KERNEL),
        _ => EVERYWHERE,
    }
}

/// Whether a mode is given once for each width or type, which is its first operand.
fn is_per_type(mode: M) -> bool {
    (M::DenormPreserve..=M::RoundingModeRTZ).contains(&mode)
        || (M::RoundingModeRTPINTEL..=M::FloatingPointModeIEEEINTEL).contains(&mode)
        || mode == M::FPFastMathDefault
}

pub fn check_all<'a>(cx: &'a Context<'a>, has_size_constant: bool) -> Result {
    let mut stages = FxHashMap::<Value, Stages>::default();
    for entry in cx.globals.entry_points() {
        let known = stages.entry(entry.function).or_default();
        *known = known.or(Stages::of(entry.model));
    }
    let mut per_type = FxHashSet::default();
    for at in cx.globals.section(Section::ExecutionModes).map(|inst| cx.def(inst)) {
        let (&[function, ref ids @ ..], &[mode, ref words @ ..]) = (at.inst.args(), at.literals()) else { continue };
        let (mode, name) = (M(mode), cx.global(function));
        let Some(&stages) = stages.get(&function) else { fail!(at, "{name} has a mode, but is not an entry point") };
        require!(at, stages.outside(stages_of(mode)).is_none(), "the mode {mode} is for {} shaders", stages_of(mode));
        require!(at, ids.is_empty() == (at.op() == Op::ExecutionMode), "{mode} cannot be set by {}", at.op());
        let is_new = if is_per_type(mode) {
            per_type.insert((function, mode, ids.first(), words.first()))
        } else {
            cx.mode(function, mode).is_some_and(|first| first.value() == at.value())
        };
        require!(at, is_new, "{name} has the mode {mode} twice");
        if let (M::FPFastMathDefault, &[ty, flags]) = (mode, ids) {
            check_fast_math(at, function, ty, flags)?;
        } else if mode < M::MaximumRegistersINTEL {
            require!(at, ids.iter().all(|&id| cx.global(id).is_constant()), "the mode {mode} takes constants");
        }
        if let (M::TileShadingRateQCOM, &[x, y, _]) = (mode, words) {
            require!(at, x.is_power_of_two() && y.is_power_of_two(), "the tile shading rate must be powers of two");
            let is_alone = [M::LocalSize, M::LocalSizeId].iter().all(|&size| cx.mode(function, size).is_none());
            require!(at, is_alone || !cx.is_vulkan, ["TileShadingRateQCOM-10692"] "{mode} replaces the workgroup's size");
        }
        let is_switch = mode != M::OpacityMicromapIdKHR || ids.iter().all(|&id| cx.global(id).ty.is(BOOL));
        require!(at, is_switch, "the mode {mode} takes a Boolean");
        let is_empty = match mode {
            M::LocalSize => words.contains(&0),
            M::LocalSizeId => ids.iter().any(|&id| cx.global(id).integer() == Some(0)),
            _ => false,
        };
        require!(at, !is_empty || has_size_constant, "a workgroup cannot be empty");
        if cx.is_vulkan {
            check_for_vulkan(at, mode, words, stages)?;
        }
    }
    if cx.has(Capability::CooperativeMatrixKHR) { check_workgroup_matrices(cx) } else { Ok(()) }
}

/// A matrix that a whole workgroup shares has a size that depends on the workgroup's.
fn check_workgroup_matrices<'a>(cx: &'a Context<'a>) -> Result {
    let is_shared = |def: &Def<'_>| {
        def.op() == Op::TypeCooperativeMatrixKHR
            && Dimensions::of(def.as_type()).scope == Some(Scope::Workgroup.0.into())
    };
    let Some(matrix) = cx.globals.section(Section::Declarations).map(|inst| cx.def(inst)).find(is_shared) else {
        return Ok(());
    };
    for EntryPoint { function, .. } in cx.globals.entry_points() {
        let size = cx.mode(function, M::LocalSize).or(cx.mode(function, M::LocalSizeId));
        let is_known = size.is_some_and(|size| size.args().iter().skip(1).all(|&axis| axis < matrix.value()));
        require!(matrix, is_known, "the workgroup's size of {} must be declared before {matrix}", cx.global(function));
    }
    Ok(())
}

fn check_fast_math(at: Def<'_>, function: Value, ty: Value, flags: Value) -> Result {
    let cx = at.ty.cx;
    require!(at, cx.ty(ty).is(FLOAT), "FPFastMathDefault is for a float type, not {:#}", cx.global(ty));
    let flags = Some(cx.global(flags)).filter(|flags| flags.ty.is(I32)).and_then(Def::integer);
    let Some(flags) = flags.map(|flags| FPFastMathMode(flags as u32)).filter(|flags| flags.0 & !DEFAULT_FLAGS == 0)
    else {
        fail!(at, "the flags of FPFastMathDefault must be a 32-bit constant of known flags, without Fast");
    };
    super::decorations::check_fast_math(&at, flags)?;
    for other in [M::ContractionOff, M::SignedZeroInfNanPreserve] {
        require!(at, cx.mode(function, other).is_none(), "FPFastMathDefault replaces the mode {other}");
    }
    Ok(())
}

fn check_for_vulkan(at: Def<'_>, mode: M, words: &[u32], stages: Stages) -> Result {
    let options = at.ty.cx.options;
    match mode {
        M::OriginLowerLeft => fail!(at, ["OriginLowerLeft-04653"] "Vulkan has no mode {mode}"),
        M::PixelCenterInteger => fail!(at, ["PixelCenterInteger-04654"] "Vulkan has no mode {mode}"),
        M::LocalSizeId => {
            let is_allowed = options.allow_local_size_id || !matches!(options.env.api, Api::Vulkan(1, 0..=2));
            require!(at, is_allowed, ["RuntimeSpirv-LocalSizeId-06434"] "LocalSizeId needs Vulkan 1.3");
        }
        M::NonCoherentTileAttachmentReadQCOM if stages != FRAGMENT => {
            fail!(at, ["Execution-10687"] "only a fragment shader has the mode {mode}")
        }
        M::TileShadingRateQCOM if stages != COMPUTE => {
            fail!(at, ["Execution-10688"] "only a compute shader has the mode {mode}")
        }
        M::OutputVertices | M::OutputPrimitivesEXT if stages.meets(MESH_EXT) && words == [0] => {
            let vuid = if mode == M::OutputVertices { "MeshEXT-07330" } else { "MeshEXT-07331" };
            fail!(at, [vuid] "a mesh cannot have {mode} 0");
        }
        _ => {}
    }
    Ok(())
}

/// The size that an entry point's modes give its workgroups, unless it can be specialized.
fn fixed_size<'a>(cx: &'a Context<'a>, function: Value) -> Option<[u32; 3]> {
    if let Some(&[_, x, y, z]) = cx.mode(function, M::LocalSize).map(|inst| inst.literals()) {
        return Some([x, y, z]);
    }
    let &[_, x, y, z] = cx.mode(function, M::LocalSizeId)?.args() else { return None };
    let [x, y, z] = [x, y, z].map(|size| cx.global(size).integer().map(|size| size as u32));
    Some([x?, y?, z?])
}

pub fn check_entry(at: Def<'_>, entry: EntryPoint<'_>, used: &[Def<'_>], has_size_constant: bool) -> Result {
    let (cx, stage) = (at.ty.cx, Stages::of(entry.model));
    let has = |mode| cx.mode(entry.function, mode).is_some();
    for &(_, modes, is_needed) in CHOICES.iter().filter(|choice| choice.0.meets(stage)) {
        let count = modes.iter().filter(|&&mode| has(mode)).count();
        require!(at, count <= 1, "a {stage} shader can have only one mode of {}", one_of(modes));
        require!(at, count == 1 || !is_needed, "a {stage} shader needs the mode {}", one_of(modes));
    }
    if stage.meets(WORKGROUPS) && !has_size_constant {
        let has_size = has(M::LocalSize) || has(M::LocalSizeId) || has(M::TileShadingRateQCOM);
        require!(at, has_size || !cx.is_vulkan, ["None-10685"]
            "a {stage} shader needs LocalSize, LocalSizeId or WorkgroupSize");
        if let Some([x, y, z]) = fixed_size(cx, entry.function) {
            let has_quads = x % 2 == 0 && y % 2 == 0 || !has(M::DerivativeGroupQuadsKHR);
            require!(at, has_quads, [cx.vuid("DerivativeGroupQuadsKHR-10151")]
                "a workgroup of {x} by {y} does not divide into quads");
            let has_fours = x.wrapping_mul(y).wrapping_mul(z) % 4 == 0 || !has(M::DerivativeGroupLinearKHR);
            require!(at, has_fours, [cx.vuid("DerivativeGroupLinearKHR-10152")]
                "a workgroup of {x} by {y} by {z} does not divide into fours");
        }
    }
    if cx.is_vulkan && stage == FRAGMENT && !has(M::DepthReplacing) {
        let has_depth = used.iter().any(|&variable| built_ins::on(variable).any(|found| found.0 == BuiltIn::FragDepth));
        require!(at, !has_depth, ["FragDepth-FragDepth-04216"] "writing FragDepth needs the mode DepthReplacing");
    }
    Ok(())
}
