//! Small changes to what a module declares.

use crate::pass::Run;
use crate::{PassError, Result};
use rustc_hash::FxHashSet;
use spvopt_format::{ExecutionMode, ExecutionModel, Op};
use spvopt_ir::analysis::CallGraph;
use spvopt_ir::{Form, Inst, Module, Query, Section, Value};
use std::sync::Arc;

const MAXIMAL_RECONVERGENCE: &str = "SPV_KHR_maximal_reconvergence";

pub fn bind_maximal_reconvergence(argument: &str) -> Result<Run> {
    let is_added = match argument {
        "add" => true,
        "remove" => false,
        _ => return Err(PassError(format!("needs add or remove, but was given '{argument}'"))),
    };
    Ok(Arc::new(move |module, _| {
        set_maximal_reconvergence(module, is_added);
        Ok(())
    }))
}

/// The instructions after which other invocations may be running together. Vulkan forbids them with the mode.
#[rustfmt::skip]
const REPACKING: &[Op] = &[
    Op::TraceRayKHR, Op::TraceRayMotionNV, Op::TraceNV, Op::TraceMotionNV, Op::ReportIntersectionKHR,
    Op::ExecuteCallableKHR, Op::ExecuteCallableNV, Op::ReorderThreadWithHintNV, Op::ReorderThreadWithHitObjectNV,
    Op::ReorderThreadWithHintEXT, Op::ReorderThreadWithHitObjectEXT, Op::HitObjectTraceRayNV, Op::HitObjectTraceRayEXT,
    Op::HitObjectTraceRayMotionNV, Op::HitObjectTraceRayMotionEXT, Op::HitObjectExecuteShaderNV,
    Op::HitObjectExecuteShaderEXT, Op::HitObjectReorderExecuteShaderEXT, Op::HitObjectTraceReorderExecuteEXT,
    Op::HitObjectTraceMotionReorderExecuteEXT,
];

/// The functions that repack invocations, themselves or through a call.
fn repacking_functions(module: &Module) -> FxHashSet<Value> {
    let mut found = FxHashSet::default();
    for body in CallGraph::new(module).bottom_up().iter().map(|&index| module.body(index)) {
        let repacks = |inst: Inst<'_>| match inst.form() {
            Form::Call { callee, .. } => found.contains(&callee),
            _ => REPACKING.contains(&inst.op()),
        };
        if body.all_insts().any(repacks) {
            found.insert(body.value());
        }
    }
    found
}

fn set_maximal_reconvergence(module: &mut Module, is_added: bool) {
    let mut settled = repacking_functions(module);
    let (globals, mode) = (&mut module.globals, [ExecutionMode::MaximallyReconvergesKHR.0]);
    let modes: Vec<Value> =
        globals.section(Section::ExecutionModes).filter(|inst| inst.literals() == mode).map(Inst::value).collect();
    if !is_added {
        modes.into_iter().for_each(|mode| globals.remove(mode));
        return globals.remove_extension(MAXIMAL_RECONVERGENCE);
    }
    settled.extend(modes.iter().flat_map(|&mode| globals.inst(mode).args()));
    // The mode needs the capability Shader, whose rules a kernel need not keep.
    let shaders = globals.entry_points().filter(|entry| entry.model != ExecutionModel::Kernel);
    let lacking: Vec<Value> =
        shaders.map(|entry| entry.function).filter(|&function| settled.insert(function)).collect();
    for function in lacking {
        globals.require_extension(MAXIMAL_RECONVERGENCE);
        globals.append(Section::ExecutionModes, Op::ExecutionMode, None, &[function], &mode);
    }
}

/// Repairs debug information in which a front end refers ahead without saying so.
pub fn mark_forward_references(module: &mut Module) {
    if module.unmarked_forward_reference().is_some() {
        fix_extended_opcodes(module);
    }
}

/// Gives each global non-semantic instruction the opcode that says whether it refers to a later one.
pub fn fix_extended_opcodes(module: &mut Module) {
    let globals = &mut module.globals;
    let (mut is_declared, mut has_forward_references) = (spvopt_ir::ValueMap::new(0, false), false);
    for value in globals.values_in(Section::Declarations) {
        if globals.extended(value).is_some_and(|(set, ..)| set.is_non_semantic()) {
            let inst = globals.inst(value);
            let looks_ahead = inst.args().iter().any(|&arg| globals.op(arg).is_extended() && !is_declared[arg]);
            let op = if looks_ahead { Op::ExtInstWithForwardRefsKHR } else { Op::ExtInst };
            if op != inst.op() {
                let (args, literals) = (inst.args().to_vec(), inst.literals().to_vec());
                globals.rewrite(value, op, &args, &literals);
            }
            has_forward_references |= looks_ahead;
        }
        is_declared[value] = true;
    }
    if has_forward_references {
        globals.require_extension("SPV_KHR_relaxed_extended_instruction");
    }
}
