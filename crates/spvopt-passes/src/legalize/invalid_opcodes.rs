//! Replacing the instructions that a module's stage does not have.

use crate::resources::variables::only_model;
use spvopt_format::{Capability, ExecutionMode, ExecutionModel, Op, Version};
use spvopt_ir::analysis::needs_derivatives;
use spvopt_ir::{Module, Query, Section};

/// A pattern that is easy to spot in a debugger.
const POISON: u64 = 0xDEAD_BEEF_DEAD_BEEF;

pub fn replace_invalid_opcodes(module: &mut Module) {
    let globals = &module.globals;
    let is_complete_shader = globals.is_structured() && !globals.has_capability(Capability::Linkage);
    let Some(model) = only_model(globals).filter(|&model| is_complete_shader && model != ExecutionModel::Kernel) else {
        return;
    };
    let groups = [ExecutionMode::DerivativeGroupQuadsKHR.0, ExecutionMode::DerivativeGroupLinearKHR.0];
    let has_derivatives = model == ExecutionModel::Fragment
        || globals
            .section(Section::ExecutionModes)
            .filter_map(|mode| mode.literals().first())
            .any(|mode| groups.contains(mode));
    let has_barriers = globals.version() >= Version::v1(3)
        || matches!(
            model,
            ExecutionModel::TessellationControl
                | ExecutionModel::GLCompute
                | ExecutionModel::TaskNV
                | ExecutionModel::MeshNV
        );

    module.edit_each(|editor| {
        let is_invalid = |op| !has_derivatives && needs_derivatives(op) || !has_barriers && op == Op::ControlBarrier;
        let invalid = editor.all_insts().filter(|inst| is_invalid(inst.op()));
        for (value, ty) in invalid.map(|inst| (inst.value(), inst.ty())).collect::<Vec<_>>() {
            let Some(ty) = ty else {
                editor.remove(value);
                continue;
            };
            let is_numeric = editor.ty(editor.scalar_type(ty)).is_scalar();
            let poison =
                if is_numeric { editor.globals.splat_constant(ty, POISON) } else { editor.globals.null_constant(ty) };
            editor.replace(value, poison);
        }
    });
}
