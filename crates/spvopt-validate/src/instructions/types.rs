//! Type declarations.

use crate::context::{Def, Site};
use crate::holdings::Holdings;
use crate::pattern::*;
use crate::report::Result;
use spvopt_format::{Capability, Dim, FPEncoding, ImageFormat, Op, StorageClass};
use spvopt_ir::{Contents, Marks, Type};

/// Checks that a type is made of types. Only a pointer may come later, so no type holds itself.
pub fn check_parts(site: &Site<'_>) -> Result {
    let op = site.op;
    let parts = match Type::of(site.inst) {
        Type::Struct { .. } | Type::Function { .. } => site.operands,
        Type::Other => &[],
        _ => &site.operands[..site.operands.len().min(1)],
    };
    for &part in parts {
        require!(site, part.as_type().exists(), "{op} must be made of types, unlike {part:#}");
        let is_declared = part.value() < site.value() || part.as_type().is_pointer() && part.value() != site.value();
        require!(site, is_declared, "{op} uses {part} before its definition");
    }
    match (Type::of(site.inst), site.operands) {
        (Type::Vector { count, .. } | Type::Matrix { count, .. }, &[part]) => {
            let pattern = if op == Op::TypeVector { SCALAR.or(POINTER) } else { SCALAR.vector() };
            require!(site, part.as_type().is(pattern), "each part of {op} must be {pattern}, not {}", part.as_type());
            require!(site, count != 0, "{op} cannot be empty");
        }
        (Type::Int { width, .. } | Type::Float { width, .. }, _) => require!(site, width != 0, "{op} needs a width"),
        (Type::Array { .. }, &[_, length]) => site.expect("length", length, INT.constant())?,
        _ => {}
    }
    Ok(())
}

pub fn check(site: &Site<'_>) -> Result {
    let (cx, op) = (site.cx, site.op);
    if let Some(part) = site.operands.iter().find(|part| part.op() == Op::TypeFunction) {
        require!(site, cx.has(Capability::FunctionPointersINTEL), "{op} cannot be made of the function type {part}");
    }
    match (Type::of(site.inst), site.operands) {
        (Type::Int { width, .. }, _) => check_integer(site, width)?,
        (Type::Float { width, encoding }, _) => check_float(site, width, encoding)?,
        (Type::Vector { count, .. }, &[component]) => {
            let is_long = matches!(count, 8 | 16) && cx.has(Capability::Vector16)
                || cx.has_any(&[Capability::LongVectorEXT, Capability::VectorAnyINTEL]);
            require!(site, (2..=4).contains(&count) || is_long, "a vector cannot have {count} components here");
            let is_allowed = !component.as_type().is_pointer() || cx.has(Capability::MaskedGatherScatterINTEL);
            require!(site, is_allowed, "a vector cannot hold pointers");
        }
        (Type::Matrix { count, .. }, &[column]) => {
            // HLSL front ends declare other matrices, which legalization can take if they are unused.
            require!(site, column.as_type().is(FLOAT.vector()), "a matrix must hold floats, not {}", column.as_type());
            require!(site, (2..=4).contains(&count), "a matrix has 2 to 4 columns");
        }
        (Type::Array { .. } | Type::RuntimeArray { .. }, &[element, ref length @ ..]) => {
            check_array(site, element, length.first().copied())?;
        }
        (Type::Struct { .. }, members) => check_struct(site, members)?,
        (Type::Pointer { storage, pointee }, _) if cx.is_vulkan => {
            check_vulkan_pointer(site, storage, pointee.is_some())?
        }
        (Type::Function { .. }, [_, parameters @ ..]) => {
            let limit = cx.options.limits.function_arguments;
            require!(site, parameters.len() <= limit as usize, "a function cannot have more than {limit} parameters");
            require!(site, parameters.iter().all(|ty| ty.as_type().is(VALUE)), "a parameter cannot be void");
        }
        (Type::Image { .. }, _) => check_image(site)?,
        (Type::SampledImage { .. }, &[image]) => {
            let Type::Image { dim, sampled, .. } = image.as_type().view() else {
                fail!(site, "OpTypeSampledImage needs an image type, not {}", image.as_type());
            };
            require!(site, sampled != 2, [cx.vuid("OpTypeImage-04657")]
                "a sampled image cannot be made from the storage image type {image}");
            require!(
                site,
                Dim(dim) != Dim::Buffer || !cx.is_at_least(6),
                "from SPIR-V 1.6 on, a buffer has no sampler"
            );
        }
        (Type::Cooperative { .. }, _) => super::cooperative::check_type(site)?,
        _ if matches!(op, Op::TypeTensorLayoutNV | Op::TypeTensorViewNV) => super::cooperative::check_type(site)?,
        (_, &[pointer]) if op == Op::TypeForwardPointer => {
            let (ty, storage) = (pointer.as_type(), StorageClass(site.literals.first().copied().unwrap_or(0)));
            require!(
                site,
                ty.is_pointer() && ty.storage() == storage,
                "{pointer} must be a pointer type into {storage}"
            );
            require!(site, ty.pointee().is_none_or(|to| to.is(STRUCT)), "a forward pointer must point to a struct");
            let is_allowed = !cx.is_vulkan || storage == StorageClass::PhysicalStorageBuffer;
            require!(site, is_allowed, ["OpTypeForwardPointer-04711"] "a forward pointer cannot be into {storage}");
        }
        _ => {}
    }
    Ok(())
}

fn check_vulkan_pointer(site: &Site<'_>, storage: StorageClass, is_typed: bool) -> Result {
    use StorageClass as S;
    let is_foreign =
        matches!(storage, S::CrossWorkgroup | S::Generic | S::AtomicCounter) || storage >= S::CodeSectionINTEL;
    require!(site, !is_foreign, ["None-04643"] "Vulkan has no storage class {storage}");
    let is_laid_out = match storage {
        _ if is_typed => true,
        S::Workgroup => site.cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR),
        S::UniformConstant | S::Image => site.cx.has(Capability::DescriptorHeapEXT),
        _ => matches!(storage, S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform | S::PushConstant),
    };
    require!(site, is_laid_out, ["OpTypeUntypedPointerKHR-11417"]
        "an untyped pointer needs an explicit layout, which {storage} lacks here");
    Ok(())
}

const STORAGE_8: &[Capability] = &[
    Capability::StorageBuffer8BitAccess,
    Capability::UniformAndStorageBuffer8BitAccess,
    Capability::StoragePushConstant8,
    Capability::WorkgroupMemoryExplicitLayout8BitAccessKHR,
];

const STORAGE_16: &[Capability] = &[
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
    Capability::WorkgroupMemoryExplicitLayout16BitAccessKHR,
];

fn check_integer(site: &Site<'_>, width: u32) -> Result {
    let cx = site.cx;
    let is_enabled = match width {
        32 => true,
        4 if cx.has(Capability::Int4TypeINTEL) => true,
        8 if cx.has(Capability::Int8) || cx.has_any(STORAGE_8) => true,
        16 if cx.has(Capability::Int16) || cx.has_any(STORAGE_16) => true,
        16 if cx.globals.has_extension("SPV_AMD_gpu_shader_int16") => true,
        64 if cx.has(Capability::Int64) => true,
        _ => cx.has(Capability::ArbitraryPrecisionIntegersALTERA),
    };
    require!(site, is_enabled, "no capability of the module allows {width}-bit integers");
    let signedness = site.literals.last().copied().unwrap_or(0);
    require!(site, signedness <= 1 || width != 32, "an integer's signedness must be 0 or 1");
    require!(
        site,
        signedness == 0 || width != 32 || !cx.has(Capability::Kernel),
        "a kernel's integers must have the signedness 0"
    );
    Ok(())
}

fn check_float(site: &Site<'_>, width: u32, encoding: Option<FPEncoding>) -> Result {
    let cx = site.cx;
    let is_enabled = match (width, encoding) {
        (32, None) | (16, Some(FPEncoding::BFloat16KHR)) => true,
        (8, Some(FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT)) => true,
        (8, Some(FPEncoding::Float8UnsignedE8M0EXT | FPEncoding::MXInt8EXT)) => true,
        (6, Some(FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT)) | (4, Some(FPEncoding::Float4E2M1EXT)) => true,
        (16, None) => {
            cx.has_any(&[Capability::Float16, Capability::Float16Buffer])
                || cx.has_any(STORAGE_16)
                || cx.globals.has_extension("SPV_AMD_gpu_shader_half_float")
                || cx.globals.has_extension("SPV_AMD_gpu_shader_half_float_fetch")
        }
        (64, None) => cx.has(Capability::Float64),
        _ => false,
    };
    require!(site, is_enabled, "no capability of the module allows such {width}-bit floats");
    Ok(())
}

fn check_array(site: &Site<'_>, element: Def<'_>, length: Option<Def<'_>>) -> Result {
    let (cx, ty) = (site.cx, element.as_type());
    require!(site, ty.is(VALUE), "an array cannot hold void");
    let is_sized = ty.op != Op::TypeRuntimeArray || !cx.is_vulkan;
    require!(site, is_sized, ["OpTypeRuntimeArray-04680"] "an array cannot hold the runtime array {element}");
    if let Some((length, bits)) = length.and_then(|length| Some((length, length.integer()?))) {
        require!(site, bits != 0 && !length.is_negative(), "the length {length} of an array must be at least 1");
    }
    Ok(())
}

fn check_struct(site: &Site<'_>, members: &[Def<'_>]) -> Result {
    let (cx, def, limits) = (site.cx, site.def, site.cx.options.limits);
    let (most, deepest) = (limits.struct_members, limits.struct_depth);
    require!(site, members.len() <= most as usize, "the struct {def} has more than {most} members");
    require!(site, def.as_type().struct_depth <= deepest, "structs are nested more than {deepest} deep in {def}");
    let is_block = def.as_type().is_block();
    for (index, member) in members.iter().enumerate() {
        let ty = member.as_type();
        require!(site, ty.is(VALUE), "a struct cannot hold void");
        let is_nested = is_block && ty.has(Holdings::BLOCK);
        require!(site, !is_nested, "{member} is or holds a block, and so cannot be in the block {def}");
        require!(site, !ty.has_member_mark(Marks::BUILT_IN), "the struct of built-ins {member} cannot be in another");
        if cx.is_vulkan && ty.op == Op::TypeRuntimeArray {
            let is_allowed = index + 1 == members.len() && is_block;
            require!(site, is_allowed, ["OpTypeRuntimeArray-04680"]
                "a runtime array can only be the last member of a block");
        }
    }
    if cx.is_vulkan && !cx.options.before_hlsl_legalization && def.as_type().holds(Contents::HANDLE) {
        let is_allowed = cx.has_any(&[Capability::BindlessTextureNV, Capability::DescriptorHeapEXT]);
        require!(site, is_allowed, ["None-04667"] "the struct {def} cannot hold an image or a sampler");
    }
    Ok(())
}

fn check_image(site: &Site<'_>) -> Result {
    let Type::Image { sampled_type, dim, depth, arrayed, multisampled, sampled, format } = Type::of(site.inst) else {
        return Ok(());
    };
    let (cx, dim, texel) = (site.cx, Dim(dim), site.cx.ty(sampled_type));
    require!(site, texel.is(NUMBER.or(VOID)), "an image's sampled type must be a number or void, not {texel}");
    let is_in_range = depth <= 2 && arrayed <= 1 && multisampled <= 1 && sampled <= 2;
    require!(site, is_in_range, "an image's Depth and Sampled must be 0 to 2, and its Arrayed and MS 0 or 1");
    if matches!(dim, Dim::SubpassData | Dim::TileImageDataEXT) {
        let is_plain = sampled == 2 && ImageFormat(format) == ImageFormat::Unknown;
        require!(site, is_plain, [cx.vuid("OpTypeImage-06214")]
            "a {dim} image must have Sampled 2 and the format Unknown");
        let is_simple = dim == Dim::SubpassData || depth == 0 && arrayed == 0 && !texel.is(VOID);
        require!(site, is_simple, "a tile image needs a sampled type, Depth 0 and Arrayed 0");
    } else if multisampled == 1 && sampled == 2 {
        let is_enabled = cx.has(Capability::StorageImageMultisample);
        require!(site, is_enabled, "a multisampled storage image needs the capability StorageImageMultisample");
    }
    if cx.is_vulkan {
        let is_half = texel.is(FLOAT.width(16)) && cx.has(Capability::Float16ImageAMD);
        let is_allowed = texel.is(F32) || texel.is(I32.or_width(64)) || is_half;
        require!(site, is_allowed, ["OpTypeImage-04656"] "an image's sampled type cannot be {texel}");
        let is_float_format = (ImageFormat::Rgba32f..=ImageFormat::R8Snorm).contains(&ImageFormat(format));
        let is_wide_format = matches!(ImageFormat(format), ImageFormat::R64i | ImageFormat::R64ui);
        let suits = ImageFormat(format) == ImageFormat::Unknown
            || is_float_format == texel.is(FLOAT) && (is_float_format || is_wide_format == (texel.width == 64));
        require!(site, suits, ["Image-04965"] "an image of {texel} cannot have the format {}", ImageFormat(format));
        require!(site, sampled != 0, ["OpTypeImage-04657"] "an image's Sampled must be 1 or 2");
        require!(site, dim != Dim::SubpassData || arrayed == 0, ["OpTypeImage-06214"] "subpass data cannot be arrayed");
        require!(site, dim != Dim::Rect, ["OpTypeImage-09638"] "Vulkan has no Rect images");
    } else if cx.options.env.is_opencl() {
        let is_plain = texel.is(VOID) && multisampled == 0 && sampled == 0 && site.literals.len() == 7;
        require!(site, is_plain, "an OpenCL image has the sampled type void, MS 0, Sampled 0 and an access qualifier");
        require!(
            site,
            arrayed == 0 || matches!(dim, Dim::Dim1D | Dim::Dim2D),
            "an OpenCL {dim} image cannot be arrayed"
        );
    }
    Ok(())
}
