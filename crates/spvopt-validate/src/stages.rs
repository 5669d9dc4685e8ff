//! Sets of execution models, and which of them reach each function.

use crate::context::{Context, Site};
use crate::report::{Result, one_of};
use spvopt_format::{ExecutionMode, ExecutionModel, Op};
use spvopt_ir::analysis::Lists;
use spvopt_ir::{Query, Section, Value, ValueMap};
use std::fmt;

const MODELS: [ExecutionModel; 17] = [
    ExecutionModel::Vertex,
    ExecutionModel::TessellationControl,
    ExecutionModel::TessellationEvaluation,
    ExecutionModel::Geometry,
    ExecutionModel::Fragment,
    ExecutionModel::GLCompute,
    ExecutionModel::Kernel,
    ExecutionModel::TaskNV,
    ExecutionModel::MeshNV,
    ExecutionModel::TaskEXT,
    ExecutionModel::MeshEXT,
    ExecutionModel::RayGenerationKHR,
    ExecutionModel::IntersectionKHR,
    ExecutionModel::AnyHitKHR,
    ExecutionModel::ClosestHitKHR,
    ExecutionModel::MissKHR,
    ExecutionModel::CallableKHR,
];

/// A bit for each of [`MODELS`], and above them bits for the execution modes that an entry point lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stages(u32);

pub const NOWHERE: Stages = Stages(0);
pub const VERTEX: Stages = Stages(1);
pub const CONTROL: Stages = Stages(1 << 1);
pub const EVALUATION: Stages = Stages(1 << 2);
pub const GEOMETRY: Stages = Stages(1 << 3);
pub const FRAGMENT: Stages = Stages(1 << 4);
pub const COMPUTE: Stages = Stages(1 << 5);
pub const KERNEL: Stages = Stages(1 << 6);
pub const TASK_EXT: Stages = Stages(1 << 9);
pub const MESH_EXT: Stages = Stages(1 << 10);
pub const TASK: Stages = Stages(1 << 7).or(TASK_EXT);
pub const MESH: Stages = Stages(1 << 8).or(MESH_EXT);
pub const RAY_GENERATION: Stages = Stages(1 << 11);
pub const INTERSECTION: Stages = Stages(1 << 12);
pub const ANY_HIT: Stages = Stages(1 << 13);
pub const CLOSEST_HIT: Stages = Stages(1 << 14);
pub const MISS: Stages = Stages(1 << 15);
pub const CALLABLE: Stages = Stages(1 << 16);
pub const EVERYWHERE: Stages = Stages((1 << MODELS.len()) - 1);

pub const TESSELLATION: Stages = CONTROL.or(EVALUATION);
pub const WORKGROUPS: Stages = COMPUTE.or(TASK).or(MESH);
pub const HITS: Stages = INTERSECTION.or(ANY_HIT).or(CLOSEST_HIT);
pub const TRACERS: Stages = RAY_GENERATION.or(CLOSEST_HIT).or(MISS);
pub const RAY_TRACING: Stages = HITS.or(TRACERS).or(CALLABLE);

/// An entry point with workgroups that does not say how they form derivatives.
pub const NO_DERIVATIVE_GROUP: Stages = Stages(1 << 17);
/// An entry point without an interlock mode.
pub const NO_INTERLOCK: Stages = Stages(1 << 18);
/// An entry point with the mode `MaximallyReconvergesKHR`.
pub const RECONVERGING: Stages = Stages(1 << 19);
/// An entry point with the mode `FPFastMathDefault`.
pub const FAST_MATH_DEFAULT: Stages = Stages(1 << 20);

impl Stages {
    pub fn of(model: ExecutionModel) -> Self {
        Self(MODELS.iter().position(|&known| known == model).map_or(0, |bit| 1 << bit))
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Those of its models that `allowed` lacks, if there are any.
    #[inline]
    pub fn outside(self, allowed: Self) -> Option<Self> {
        Some(Self(self.0 & EVERYWHERE.0 & !allowed.0)).filter(|&rest| rest != NOWHERE)
    }
}

impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_of(MODELS.into_iter().filter(|&model| self.meets(Self::of(model)))))
    }
}

impl Site<'_> {
    /// Checks that only these stages reach the instruction.
    pub fn expect_stages(&self, allowed: Stages) -> Result {
        match self.stages.outside(allowed) {
            Some(others) => fail!(self, "{} is for {allowed} shaders, but a {others} shader reaches it", self.op),
            None => Ok(()),
        }
    }
}

/// The call graph. Functions are named by their index in the module.
pub struct Calls {
    indices: ValueMap<Option<u32>>,
    pub callees: Lists<u32>,
    pub stages: Vec<Stages>,
}

impl Calls {
    pub fn new(cx: &Context<'_>) -> Self {
        let functions = cx.module.functions();
        let mut indices = ValueMap::default();
        for (index, function) in functions.iter().enumerate().rev() {
            indices[function.value()] = Some(index as u32);
        }
        let mut edges = Vec::new();
        for (caller, function) in functions.iter().enumerate() {
            for call in function.all_insts().filter(|inst| inst.op() == Op::FunctionCall) {
                edges.extend(call.args().first().and_then(|&callee| indices[callee]).map(|to| (caller as u32, to)));
            }
        }
        let callees = Lists::group(functions.len(), &edges);
        let mut calls = Self { indices, callees, stages: vec![NOWHERE; functions.len()] };
        calls.spread_stages(cx);
        calls
    }

    pub fn index_of(&self, function: Value) -> Option<usize> {
        self.indices[function].map(|index| index as usize)
    }

    /// A function that entry points reach through a cycle of calls: one that is left when those without callers are
    /// taken away, over and over.
    pub fn find_recursion(&self) -> Option<usize> {
        let reached = || (0..self.stages.len()).filter(|&function| self.stages[function] != NOWHERE);
        let mut callers = vec![0u32; self.stages.len()];
        reached().flat_map(|caller| self.callees.get(caller)).for_each(|&callee| callers[callee as usize] += 1);
        let mut pending: Vec<usize> = reached().filter(|&function| callers[function] == 0).collect();
        while let Some(function) = pending.pop() {
            for callee in self.callees.get(function).iter().map(|&callee| callee as usize) {
                callers[callee] -= 1;
                pending.extend((callers[callee] == 0).then_some(callee));
            }
        }
        callers.iter().position(|&count| count != 0)
    }

    /// A function is visited again only when it gains a stage, so the work is linear in the calls.
    fn spread_stages(&mut self, cx: &Context<'_>) {
        let mut provided = vec![NOWHERE; self.stages.len()];
        for mode in cx.globals.section(Section::ExecutionModes) {
            let (&[function, ..], &[kind, ..]) = (mode.args(), mode.literals()) else { continue };
            let Some(index) = self.index_of(cx.globals.resolve(function)) else { continue };
            let interlocks = ExecutionMode::PixelInterlockOrderedEXT..=ExecutionMode::ShadingRateInterlockUnorderedEXT;
            provided[index] = provided[index].or(match ExecutionMode(kind) {
                ExecutionMode::DerivativeGroupQuadsKHR | ExecutionMode::DerivativeGroupLinearKHR => NO_DERIVATIVE_GROUP,
                kind if interlocks.contains(&kind) => NO_INTERLOCK,
                ExecutionMode::MaximallyReconvergesKHR => RECONVERGING,
                ExecutionMode::FPFastMathDefault => FAST_MATH_DEFAULT,
                _ => NOWHERE,
            });
        }
        let mut pending = Vec::new();
        for entry in cx.globals.entry_points() {
            let stage = Stages::of(entry.model);
            let lacks = if stage.meets(WORKGROUPS) { NO_DERIVATIVE_GROUP.or(NO_INTERLOCK) } else { NO_INTERLOCK };
            let Some(index) = self.index_of(entry.function) else { continue };
            let demands = provided[index].without(NO_DERIVATIVE_GROUP.or(NO_INTERLOCK));
            pending.push((index, stage.or(lacks.without(provided[index])).or(demands)));
        }
        while let Some((function, stages)) = pending.pop() {
            if stages.without(self.stages[function]) != NOWHERE {
                self.stages[function] = self.stages[function].or(stages);
                pending.extend(self.callees.get(function).iter().map(|&callee| (callee as usize, stages)));
            }
        }
    }
}
