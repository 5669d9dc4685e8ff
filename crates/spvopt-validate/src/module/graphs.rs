//! Arm's graphs, which follow the functions.

use crate::context::{Context, Def};
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use rustc_hash::{FxHashMap, FxHashSet};
use spvopt_format::{Capability, Op, StorageClass};
use spvopt_ir::{Section, Value};

pub fn check<'a>(cx: &'a Context<'a>) -> Result {
    if !cx.has(Capability::GraphARM) {
        return Ok(());
    }
    let section = |section| cx.globals.section(section).map(|inst| cx.def(inst));
    let mut numbers = FxHashSet::default();
    for def in section(Section::Declarations) {
        match def.op() {
            Op::TypeGraphARM => check_type(def)?,
            Op::GraphConstantARM => {
                require!(def, def.ty.op == Op::TypeTensorARM, "the graph constant {def:#} must be a tensor");
                require!(def, numbers.insert(def.literals()), "the graph constant {def} has the number of another");
            }
            _ => {}
        }
    }
    let (mut open, mut has_entry_point) = (None::<Graph<'_>>, false);
    for def in section(Section::Trailer) {
        match (def.op(), &mut open) {
            (Op::GraphARM, None) => open = Some(Graph::new(def)?),
            (Op::GraphEntryPointARM, None) => has_entry_point = check_entry_point(def).map(|()| true)?,
            (op, None) => require!(def, op.is_extended(), "{op} must be inside a graph or a function"),
            (op, Some(graph)) => {
                graph.follow(def)?;
                open.take_if(|_| op == Op::GraphEndARM);
            }
        }
    }
    require!(cx, open.is_none(), "the last graph has no OpGraphEndARM");
    require!(cx, has_entry_point, "the capability GraphARM needs an OpGraphEntryPointARM");
    Ok(())
}

/// The types of the inputs and of the outputs.
fn ports<'a>(ty: Ty<'a>) -> Option<(&'a [Value], &'a [Value])> {
    let inst = ty.declaration().filter(|_| ty.op == Op::TypeGraphARM)?.inst;
    inst.args().split_at_checked(*inst.literals().first()? as usize)
}

fn check_type(def: Def<'_>) -> Result {
    require!(
        def,
        ports(def.as_type()).is_some_and(|ports| !ports.1.is_empty()),
        "the graph type {def} needs an output"
    );
    for ty in def.inst.args().iter().map(|&ty| def.ty.cx.ty(ty)) {
        require!(def, ty.without_array().op == Op::TypeTensorARM, "a graph takes and gives tensors, not {ty}");
    }
    Ok(())
}

fn check_entry_point(at: Def<'_>) -> Result {
    let (cx, Some((&graph, interface))) = (at.ty.cx, at.inst.args().split_first()) else { return Ok(()) };
    let graph = cx.global(graph);
    require!(at, graph.op() == Op::GraphARM, "a graph's entry point must be a graph, not {graph:#}");
    let types = graph.ty.declaration().map_or(&[][..], |ty| ty.inst.args());
    let connects = |(&variable, &ty): (&Value, &Value)| {
        let variable = cx.global(variable);
        variable.is_variable()
            && variable.ty.storage() == StorageClass::UniformConstant
            && variable.ty.part() == cx.ty(ty)
    };
    let fits =
        graph.ty.op != Op::TypeGraphARM || interface.len() == types.len() && interface.iter().zip(types).all(connects);
    require!(at, fits, "the entry point needs a UniformConstant variable for each input and output of {graph}");
    Ok(())
}

struct Graph<'a> {
    def: Def<'a>,
    inputs: &'a [Value],
    outputs: &'a [Value],
    previous: Op,
    /// The elements of each input and output that have been named; none stands for the whole.
    named: FxHashMap<(Op, u64), FxHashSet<Option<u64>>>,
}

impl<'a> Graph<'a> {
    fn new(def: Def<'a>) -> Result<Self> {
        let Some((inputs, outputs)) = ports(def.ty) else {
            fail!(def, "the type of the graph {def} must be an OpTypeGraphARM");
        };
        Ok(Self { def, inputs, outputs, previous: Op::GraphARM, named: FxHashMap::default() })
    }

    /// A graph is its inputs, then its operations, then its outputs.
    fn follow(&mut self, at: Def<'a>) -> Result {
        let (op, previous) = (at.op(), std::mem::replace(&mut self.previous, at.op()));
        let is_placed = match op {
            Op::GraphInputARM => matches!(previous, Op::GraphARM | Op::GraphInputARM),
            Op::GraphSetOutputARM => true,
            Op::GraphEndARM => previous == Op::GraphSetOutputARM,
            _ => (op.is_extended() || op == Op::CompositeExtract) && previous != Op::GraphSetOutputARM,
        };
        require!(at, is_placed, "in the graph {}, {op} cannot follow {previous}", self.def);
        match (op, at.inst.args()) {
            (Op::GraphInputARM, indices) => self.check_port(at, at.ty, self.inputs, indices),
            (Op::GraphSetOutputARM, [value, indices @ ..]) => {
                self.check_port(at, at.ty.cx.global(*value).ty, self.outputs, indices)
            }
            _ => Ok(()),
        }
    }

    fn check_port(&mut self, at: Def<'_>, ty: Ty<'_>, ports: &[Value], indices: &[Value]) -> Result {
        let (cx, op) = (at.ty.cx, at.op());
        let are_words = indices.iter().all(|&index| cx.global(index).ty.is(I32));
        require!(at, are_words, "the indices of {op} must be 32-bit integers");
        let number = |position: usize| indices.get(position).map(|&index| cx.global(index).integer());
        let (Some(index), element) = (number(0).flatten(), number(1)) else { return Ok(()) };
        let port = cx.ty(ports.get(index as usize).copied());
        let is_inside = |element: Option<u64>| element.zip(port.count()).is_none_or(|(at, count)| at < count.into());
        let fits = element.map_or(port == ty, |element| port.is_array() && port.part() == ty && is_inside(element));
        require!(at, fits, "{op} names no {ty} among those of the graph {}", self.def);
        if element != Some(None) {
            let (named, element) = (self.named.entry((op, index)).or_default(), element.flatten());
            let is_new = (element.is_some() || named.is_empty()) && !named.contains(&None) && named.insert(element);
            require!(at, is_new, "{op} names number {index} of the graph {} twice", self.def);
        }
        Ok(())
    }
}
