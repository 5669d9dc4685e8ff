//! Entry points and the variables that they list and use.

use super::{built_ins, locations, modes, storage};
use crate::context::{Context, Def};
use crate::pattern::VOID;
use crate::report::Result;
use crate::stages::*;
use crate::walk::Usage;
use rustc_hash::FxHashSet;
use spvopt_format::binary::decode_string;
use spvopt_format::{Capability, Decoration, ExecutionModel, StorageClass};
use spvopt_ir::{EntryPoint, Query, Section};

pub fn check<'a>(cx: &'a Context<'a>, usage: &Usage, has_size_constant: bool) -> Result {
    let is_library = cx.has_any(&[Capability::Linkage, Capability::GraphARM]);
    require!(
        cx,
        is_library || cx.globals.section(Section::EntryPoints).next().is_some(),
        "a module without Linkage needs an entry point"
    );
    if let Some(index) = cx.is_vulkan.then(|| usage.calls.find_recursion()).flatten() {
        let function = cx.global(cx.module.functions()[index].value());
        fail!(function, ["None-04634"] "{function} is reached by recursive calls");
    }
    let functions = cx.module.functions().len();
    let mut is_called = vec![false; functions];
    (0..functions)
        .flat_map(|caller| usage.calls.callees.get(caller))
        .for_each(|&callee| is_called[callee as usize] = true);

    let mut marks =
        Marks { number: 0, listed: vec![0; cx.globals.value_count()], used: Vec::new(), reached: vec![0; functions] };
    marks.used.clone_from(&marks.listed);
    modes::check_all(cx, has_size_constant)?;
    let (mut names, mut stages) = (FxHashSet::default(), NOWHERE);
    for entry in cx.globals.entry_points() {
        let (at, function) = (cx.global(entry.value), cx.global(entry.function));
        let Some(index) = usage.calls.index_of(entry.function) else {
            fail!(at, "an entry point must be a function, not {function:#}");
        };
        let is_new = names.insert((entry.model, entry.name));
        require!(at, is_new, "two {} entry points are named {:?}", entry.model, decode_string(entry.name));
        require!(at, !is_called[index], "the entry point {function} cannot also be called");
        require!(at, cx.ty(cx.globals.type_of(entry.function)).is(VOID), [cx.vuid("None-04633")]
            "the entry point {function} must return void");
        let takes_nothing =
            entry.model == ExecutionModel::Kernel || cx.module.functions()[index].parameters().is_empty();
        require!(at, takes_nothing, [cx.vuid("None-04633")] "the entry point {function} cannot have parameters");

        let is_linked = function.has(Decoration::LinkageAttributes);
        require!(at, !is_linked, "the entry point {function} cannot also be imported or exported");

        marks.number += 1;
        let listed = marks.check_listed(cx, entry)?;
        let used = marks.check_used(cx, usage, entry, index)?;
        let stage = Stages::of(entry.model);
        modes::check_entry(at, entry, &used, has_size_constant)?;
        storage::check_listed(&listed, stage)?;
        storage::check_used(&used, stage)?;
        if cx.is_vulkan {
            used.iter().try_for_each(|&variable| built_ins::check_use(variable, stage, entry.function))?;
            locations::check_listed(&listed, stage)?;
        }
        stages = stages.or(stage);
    }
    let is_mixed = stages.meets(TASK_EXT.or(MESH_EXT)) && stages.meets(TASK.or(MESH).without(TASK_EXT.or(MESH_EXT)));
    require!(cx, !is_mixed, [cx.vuid("MeshEXT-07102")] "a module cannot have both NV and EXT task or mesh shaders");
    if cx.is_vulkan
        && cx.has(Capability::TileShadingQCOM)
        && let Some(stage) = stages.outside(FRAGMENT.or(COMPUTE))
    {
        fail!(cx, ["TileShadingQCOM-10686"] "a {stage} shader cannot have the capability TileShadingQCOM");
    }
    Ok(())
}

/// For each global value and each function, the number of the last entry point that was found to have it.
struct Marks {
    number: u32,
    listed: Vec<u32>,
    used: Vec<u32>,
    reached: Vec<u32>,
}

fn is_interface(cx: &Context<'_>, variable: Def<'_>) -> bool {
    cx.is_at_least(4) || matches!(variable.ty.storage(), StorageClass::Input | StorageClass::Output)
}

impl Marks {
    /// The variables that an entry point lists, each once.
    fn check_listed<'a>(&mut self, cx: &'a Context<'a>, entry: EntryPoint<'_>) -> Result<Vec<Def<'a>>> {
        let (at, mut listed) = (cx.global(entry.value), Vec::with_capacity(entry.interface.len()));
        for variable in entry.interface.iter().map(|&value| cx.global(value)) {
            require!(at, variable.is_variable(), "an entry point's interface must be variables, unlike {variable:#}");
            require!(
                at,
                is_interface(cx, variable),
                "before SPIR-V 1.4 an entry point lists only inputs and outputs, not {variable}"
            );
            if std::mem::replace(&mut self.listed[variable.value().index()], self.number) != self.number {
                listed.push(variable);
            } else {
                require!(at, !cx.is_at_least(4), "the entry point lists {variable} twice");
            }
        }
        Ok(listed)
    }

    /// The global variables that an entry point's functions name, each once.
    fn check_used<'a>(
        &mut self,
        cx: &'a Context<'a>,
        usage: &Usage,
        entry: EntryPoint<'_>,
        root: usize,
    ) -> Result<Vec<Def<'a>>> {
        let (at, mut used, mut pending) = (cx.global(entry.value), Vec::new(), vec![root as u32]);
        while let Some(function) = pending.pop().map(|function| function as usize) {
            if std::mem::replace(&mut self.reached[function], self.number) == self.number {
                continue;
            }
            pending.extend(usage.calls.callees.get(function));
            for &value in usage.variables.get(function) {
                if std::mem::replace(&mut self.used[value.index()], self.number) != self.number {
                    let variable = cx.global(value);
                    let is_listed = self.listed[value.index()] == self.number || !is_interface(cx, variable);
                    require!(
                        at,
                        is_listed,
                        "the entry point {:?} uses {variable}, but does not list it",
                        decode_string(entry.name)
                    );
                    used.push(variable);
                }
            }
        }
        Ok(used)
    }
}
