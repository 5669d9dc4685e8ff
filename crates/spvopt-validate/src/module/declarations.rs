//! The rules that compare global instructions with each other.

use crate::context::Context;
use crate::report::Result;
use rustc_hash::{FxBuildHasher, FxHashSet};
use spvopt_format::{ExtSet, Op, StorageClass};
use spvopt_ir::Section;

pub fn check<'a>(cx: &'a Context<'a>) -> Result {
    let globals = cx.globals;
    for import in globals.section(Section::Imports).map(|inst| cx.def(inst)) {
        let set = globals.ext_set(import.value()).unwrap_or(ExtSet::Unknown);
        require!(import, set != ExtSet::Unknown || cx.options.allows_unknown, "unknown extended instruction set");
        let is_enabled =
            !set.is_non_semantic() || cx.is_at_least(6) || globals.has_extension("SPV_KHR_non_semantic_info");
        require!(import, is_enabled, "a non-semantic set needs SPIR-V 1.6 or SPV_KHR_non_semantic_info");
    }
    let mut previous = Op::Nop;
    for inst in globals.section(Section::Sources) {
        let has_start = matches!(std::mem::replace(&mut previous, inst.op()), Op::Source | Op::SourceContinued);
        require!(cx.def(inst), has_start || inst.op() != Op::SourceContinued, "OpSourceContinued must follow OpSource");
    }
    for location in globals.locations() {
        if let Some(file) = location.line.map(|line| cx.global(line.file)) {
            require!(cx, file.op() == Op::String, "the file of OpLine must be an OpString, not {file:#}");
        }
        crate::instructions::debug::check_location(cx, location)?;
    }

    let (mut types, mut variables) = (FxHashSet::with_capacity_and_hasher(48, FxBuildHasher), 0);
    for inst in globals.section(Section::Declarations) {
        if let Some(ty) = inst.ty() {
            let is_variable = matches!(inst.op(), Op::Variable | Op::UntypedVariableKHR);
            variables += u32::from(is_variable && cx.ty(ty).storage() != StorageClass::Function);
            continue;
        }
        let ty = cx.ty(inst.value());
        let may_repeat =
            ty.is_pointer() || ty.is_array() || matches!(ty.op, Op::TypeStruct | Op::TypeNodePayloadArrayAMDX);
        if ty.exists() && !may_repeat {
            require!(
                cx.def(inst),
                types.insert((ty.op, inst.args(), inst.literals())),
                "the type {ty} is declared twice"
            );
        }
    }
    let limit = cx.options.limits.global_variables;
    require!(cx, variables <= limit, "the module has more than {limit} global variables");
    Ok(())
}
