//! Execution modes: the stages that each is for, and those that each stage needs.

use super::built_ins;
use crate::context::{Context, Def};
use crate::report::{Result, one_of};
use crate::stages::*;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Api, BuiltIn, Capability, ExecutionMode as M, Op};
use spvopt_ir::{EntryPoint, Section, Value};

/// Sets of which a stage has at most one mode, and whether it must have one.
#[rustfmt::skip]
const CHOICES: &[(Stages, &[M], bool)] = &[
    (FRAGMENT, &[M::OriginUpperLeft, M::OriginLowerLeft], true),
    (FRAGMENT, &[M::DepthGreater, M::DepthLess, M::DepthUnchanged], false),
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
        | M::DepthGreater | M::DepthLess | M::DepthUnchanged => FRAGMENT,
        _ if (M::PixelInterlockOrderedEXT..=M::ShadingRateInterlockUnorderedEXT).contains(&mode) => FRAGMENT,
        M::LocalSizeHint | M::LocalSizeHintId | M::VecTypeHint | M::ContractionOff => KERNEL,
        M::LocalSize | M::LocalSizeId => WORKGROUPS.or(KERNEL),
        _ => EVERYWHERE,
    }
}

/// The modes of every entry point's function.
pub struct Modes {
    declared: FxHashSet<(Value, M)>,
    has_size_constant: bool,
}

impl Modes {
    pub fn check_all<'a>(cx: &'a Context<'a>) -> Result<Self> {
        let mut stages = FxHashMap::<Value, Stages>::default();
        for entry in cx.globals.entry_points() {
            let known = stages.entry(entry.function).or_default();
            *known = known.or(Stages::of(entry.model));
        }
        let is_size = |inst| built_ins::on(cx.def(inst)).any(|found| found.0 == BuiltIn::WorkgroupSize);
        let has_size_constant = cx.globals.section(Section::Declarations).any(is_size);
        let mut declared = FxHashSet::default();
        for at in cx.globals.section(Section::ExecutionModes).map(|inst| cx.def(inst)) {
            let (&[function, ref ids @ ..], &[mode, ..]) = (at.inst.args(), at.literals()) else { continue };
            let (mode, name) = (M(mode), cx.global(function));
            let Some(stages) = stages.get(&function) else { fail!(at, "{name} has a mode, but is not an entry point") };
            require!(at, stages.outside(stages_of(mode)).is_none(), "{mode} is for {} shaders", stages_of(mode));
            require!(at, ids.is_empty() == (at.op() == Op::ExecutionMode), "{mode} cannot be set by {}", at.op());
            // The modes of extensions may be given once for each width or type.
            let is_new = declared.insert((function, mode)) || mode > M::LocalSizeHintId;
            require!(at, is_new, "{name} has the mode {mode} twice");
            if mode == M::LocalSizeId {
                require!(at, ids.iter().all(|&id| cx.global(id).is_constant()), "LocalSizeId takes constants");
                let is_old = matches!(cx.options.env.api, Api::Vulkan(1, 0..=2));
                require!(at, !is_old || cx.options.allow_local_size_id, "LocalSizeId needs Vulkan 1.3");
            }
            let is_empty = mode == M::LocalSize && at.literals().contains(&0) && !has_size_constant;
            require!(at, !is_empty, "a workgroup cannot be empty");
            if cx.is_vulkan {
                require!(at, mode != M::OriginLowerLeft, ["OriginLowerLeft-04653"] "Vulkan has no {mode}");
                require!(at, mode != M::PixelCenterInteger, ["PixelCenterInteger-04654"] "Vulkan has no {mode}");
            }
        }

        Ok(Self { declared, has_size_constant })
    }

    pub fn check_entry(&self, at: Def<'_>, entry: EntryPoint<'_>, used: &[Def<'_>]) -> Result {
        let (cx, stage) = (at.ty.cx, Stages::of(entry.model));
        let has = |mode| self.declared.contains(&(entry.function, mode));
        for &(_, modes, is_needed) in CHOICES.iter().filter(|choice| choice.0.meets(stage)) {
            let count = modes.iter().filter(|&&mode| has(mode)).count();
            require!(at, count <= 1, "a {stage} shader can have only one mode of {}", one_of(modes));
            require!(at, count == 1 || !is_needed, "a {stage} shader needs the mode {}", one_of(modes));
        }
        if cx.is_vulkan && stage == COMPUTE && !cx.has(Capability::TileShadingQCOM) {
            let has_size = self.has_size_constant || has(M::LocalSize) || has(M::LocalSizeId);
            require!(at, has_size, ["None-10685"] "a compute shader needs LocalSize, LocalSizeId or WorkgroupSize");
        }
        if cx.is_vulkan && stage == FRAGMENT && !has(M::DepthReplacing) {
            let has_depth =
                used.iter().any(|&variable| built_ins::on(variable).any(|found| found.0 == BuiltIn::FragDepth));
            require!(at, !has_depth, ["FragDepth-FragDepth-04216"] "writing FragDepth needs the mode DepthReplacing");
        }
        Ok(())
    }
}
