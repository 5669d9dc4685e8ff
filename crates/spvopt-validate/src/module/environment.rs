//! The capabilities, extensions and models that an environment offers, and those that need each other.

use crate::context::{Context, Def};
use crate::report::Result;
use spvopt_format::binary::decode_string;
use spvopt_format::{AddressingModel, Api, Capability as C, MemoryModel, Op, OperandKind};
use spvopt_ir::Section;

pub fn check<'a>(cx: &'a Context<'a>) -> Result {
    let (env, section) = (cx.options.env, |section| cx.globals.section(section).map(|inst| cx.def(inst)));
    for at in section(Section::Capabilities).filter(|at| at.op() == Op::Capability) {
        let Some(capability) = at.literals().first().map(|&word| C(word)) else { continue };
        let is_offered = match env.api {
            Api::Vulkan(..) => is_in_vulkan(capability),
            Api::OpenCl(major, minor) => is_in_opencl(cx, capability, (major, minor)),
            Api::OpenClEmbedded(major, minor) => capability != C::Int64 && is_in_opencl(cx, capability, (major, minor)),
            Api::Universal | Api::OpenGl(..) => true,
        };
        require!(at, is_offered, "{env} does not have the capability {capability}");
        let lacks_model = capability == C::CooperativeMatrixKHR && cx.is_shader && !cx.has(C::VulkanMemoryModel);
        require!(at, !lacks_model, "in a shader, the capability {capability} needs VulkanMemoryModel");
    }
    if !cx.is_at_least(4) {
        section(Section::Extensions).try_for_each(check_extension)?;
    }

    let count = |op| section(Section::MemoryModel).filter(|at| at.op() == op).count();
    require!(cx, count(Op::MemoryModel) == 1, "a module has only one OpMemoryModel");
    let has_model = cx.has(C::VulkanMemoryModel);
    let is_paired = (cx.memory_model == MemoryModel::Vulkan) == has_model;
    require!(cx, is_paired, "the capability VulkanMemoryModel needs the memory model Vulkan");
    let lacks_mode = cx.has(C::BindlessTextureNV) && count(Op::SamplerImageAddressingModeNV) == 0;
    require!(cx, !lacks_mode, "the capability BindlessTextureNV needs an OpSamplerImageAddressingModeNV");
    for at in section(Section::MemoryModel).filter(|at| at.op() == Op::SamplerImageAddressingModeNV) {
        let is_sound = count(at.op()) == 1 && matches!(at.literals(), [32 | 64]);
        require!(at, is_sound, "a module has one OpSamplerImageAddressingModeNV, of 32 or 64 bits");
    }
    if env.is_opencl() {
        let is_physical = matches!(cx.addressing, AddressingModel::Physical32 | AddressingModel::Physical64);
        let has_own_models = is_physical && cx.memory_model == MemoryModel::OpenCL;
        require!(cx, has_own_models, "OpenCL needs physical addressing and its own memory model");
    }
    Ok(())
}

#[rustfmt::skip]
fn is_in_vulkan(capability: C) -> bool {
    !matches!(capability, C::Addresses | C::AtomicStorage | C::DeviceEnqueue | C::Float16Buffer | C::GenericPointer
        | C::ImageBasic | C::ImageMipmap | C::ImageReadWrite | C::ImageRect | C::Kernel | C::Linkage | C::LiteralSampler
        | C::NamedBarrier | C::PipeStorage | C::Pipes | C::SampledRect | C::SubgroupDispatch | C::UniformDecoration
        | C::Vector16)
}

fn is_in_opencl(cx: &Context<'_>, capability: C, version: (u8, u8)) -> bool {
    let is_core = match capability {
        C::Addresses | C::Kernel | C::Linkage | C::Vector16 | C::ImageBasic => true,
        C::Int8 | C::Int16 | C::Int64 | C::Float16 | C::Float16Buffer | C::Float64 => true,
        C::LiteralSampler | C::Sampled1D | C::Image1D | C::SampledBuffer | C::ImageBuffer => cx.has(C::ImageBasic),
        C::ImageReadWrite | C::DeviceEnqueue | C::GenericPointer | C::Groups | C::Pipes => version >= (2, 0),
        C::SubgroupDispatch | C::PipeStorage => version >= (2, 2),
        _ => false,
    };
    let info = OperandKind::Capability.enumerant(capability.0);
    is_core || info.is_some_and(|info| info.availability.extensions().any(|name| cx.globals.has_extension(name)))
}

fn check_extension(at: Def<'_>) -> Result {
    let name = decode_string(at.literals());
    let minor = match name.as_str() {
        "SPV_KHR_vulkan_memory_model" | "SPV_QCOM_cooperative_matrix_conversion" => 3,
        "SPV_KHR_workgroup_memory_explicit_layout" | "SPV_EXT_mesh_shader" | "SPV_KHR_opacity_micromap" => 4,
        "SPV_EXT_shader_invocation_reorder" | "SPV_NV_shader_invocation_reorder" => 4,
        "SPV_NV_linear_swept_spheres" | "SPV_NV_cluster_acceleration_structure" => 4,
        "SPV_QCOM_image_processing" | "SPV_QCOM_image_processing2" => 4,
        _ => 0,
    };
    require!(at, at.ty.cx.is_at_least(minor), "the extension {name} needs SPIR-V 1.{minor}");
    Ok(())
}
