//! The rules that compare global instructions with each other, or with the environment.

use crate::context::Context;
use crate::report::Result;
use rustc_hash::FxHashSet;
use spvopt_format::{AddressingModel, Capability, ExtSet, MemoryModel, Op, StorageClass};
use spvopt_ir::{Query, Section};

pub fn check<'a>(cx: &'a Context<'a>) -> Result {
    let globals = cx.globals;
    let models = globals.section(Section::MemoryModel).filter(|inst| inst.op() == Op::MemoryModel).count();
    require!(cx, models == 1, "a module has only one OpMemoryModel");
    let is_paired = (cx.memory_model == MemoryModel::Vulkan) == cx.has(Capability::VulkanMemoryModel);
    require!(cx, is_paired, "the capability VulkanMemoryModel needs the memory model Vulkan");
    if cx.is_vulkan {
        use Capability as C;
        let foreign = [C::Kernel, C::Addresses, C::Linkage, C::AtomicStorage, C::ImageRect, C::SampledRect];
        if let Some(capability) = foreign.into_iter().find(|&capability| cx.has(capability)) {
            fail!(cx, "Vulkan does not have the capability {capability}");
        }
    } else if cx.options.env.is_opencl() {
        let is_physical = matches!(cx.addressing, AddressingModel::Physical32 | AddressingModel::Physical64);
        require!(
            cx,
            is_physical && cx.memory_model == MemoryModel::OpenCL,
            "OpenCL needs physical addressing and its own memory model"
        );
    }
    for import in globals.section(Section::Imports).map(|inst| cx.def(inst)) {
        let set = globals.ext_set(import.value()).unwrap_or(ExtSet::Unknown);
        require!(import, set != ExtSet::Unknown || cx.options.allows_unknown, "unknown extended instruction set");
        let is_enabled =
            !set.is_non_semantic() || cx.is_at_least(6) || globals.has_extension("SPV_KHR_non_semantic_info");
        require!(import, is_enabled, "a non-semantic set needs SPIR-V 1.6 or SPV_KHR_non_semantic_info");
    }
    for line in globals.locations().iter().filter_map(|location| location.line) {
        require!(
            cx,
            globals.op(line.file) == Op::String,
            "the file of OpLine must be an OpString, not {:#}",
            cx.global(line.file)
        );
    }

    let (mut types, mut variables) = (FxHashSet::default(), 0);
    for inst in globals.section(Section::Declarations) {
        let (def, ty) = (cx.def(inst), cx.ty(inst.value()));
        let may_repeat =
            ty.is_pointer() || ty.is_array() || matches!(ty.op, Op::TypeStruct | Op::TypeNodePayloadArrayAMDX);
        if ty.exists() && !may_repeat {
            require!(def, types.insert((ty.op, inst.args(), inst.literals())), "the type {ty} is declared twice");
        }
        variables += u32::from(def.is_variable() && def.ty.storage() != StorageClass::Function);
    }
    let limit = cx.options.limits.global_variables;
    require!(cx, variables <= limit, "the module has more than {limit} global variables");
    Ok(())
}
