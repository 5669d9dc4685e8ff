//! Variables.

use crate::context::{Def, Site};
use crate::holdings::Holdings;
use crate::pattern::*;
use crate::report::Result;
use crate::shape::Ty;
use spvopt_format::{Capability, Decoration, Dim, LinkageType, Op, StorageClass};
use spvopt_ir::{Contents, Marks, Type};

/// Checks that a variable's type is a pointer into its own storage class, and returns that.
pub fn check_type(site: &Site<'_>) -> Result<StorageClass> {
    let (def, op) = (site.def, site.op);
    let storage = StorageClass(site.literals.first().copied().unwrap_or_default());
    let declared = if op == Op::Variable { Op::TypePointer } else { Op::TypeUntypedPointerKHR };
    require!(site, site.ty.op == declared, "the type of {op} must be an {declared}, not {}", site.ty);
    require!(site, site.ty.storage() == storage, "the variable {def:#} cannot be in {storage}");
    Ok(storage)
}

pub fn check(site: &Site<'_>) -> Result {
    let (cx, def, op, storage) = (site.cx, site.def, site.op, check_type(site)?);
    let is_placed = (storage == StorageClass::Function) == site.function.is_some();
    require!(site, is_placed, "variables are in the storage class Function inside functions, and only there");
    let is_abstract = matches!(storage, StorageClass::Generic | StorageClass::PhysicalStorageBuffer);
    require!(site, !is_abstract, "a variable cannot be in {storage}");

    let (ty, initializer) = match (op, site.operands) {
        (Op::Variable, initializer) => (site.ty.part(), initializer.first()),
        (_, [ty, initializer @ ..]) => (ty.as_type(), initializer.first()),
        _ => {
            let needs_type = (storage != StorageClass::UniformConstant || !def.has(Decoration::BuiltIn))
                && cx.is_vulkan
                || matches!(storage, StorageClass::Function | StorageClass::Private | StorageClass::Workgroup);
            let is_resource = storage == StorageClass::UniformConstant;
            let vuid = if is_resource { "OpUntypedVariableKHR-11347" } else { "OpUntypedVariableKHR-11167" };
            require!(site, !needs_type, [cx.vuid(vuid)] "{def} in {storage} needs a data type");
            return Ok(());
        }
    };
    require!(site, ty.exists(), "the data type of {def} must be a type");
    if let Some(&initializer) = initializer {
        check_initializer(site, storage, ty, initializer)?;
    }
    let is_local = matches!(storage, StorageClass::Function | StorageClass::Private);
    if ty.has(Holdings::POINTER) && cx.is_logical(StorageClass::Function) && !cx.relaxes_pointers() {
        let allows = |held, storage| !ty.has(held) || cx.has_variable_pointers(storage);
        let is_variable = !ty.has(Holdings::OTHER_POINTER)
            && allows(Holdings::BUFFER_POINTER, StorageClass::StorageBuffer)
            && allows(Holdings::WORKGROUP_POINTER, StorageClass::Workgroup);
        require!(
            site,
            is_local && is_variable,
            "{def} holds a pointer, which needs variable pointers and Function or Private"
        );
    }
    if ty.is_storage_only {
        check_narrow_storage(site, storage, ty)?;
    }
    if !is_local {
        check_contents(site, storage, ty)?;
    }
    if cx.is_vulkan { check_for_vulkan(site, storage, ty) } else { Ok(()) }
}

fn check_initializer(site: &Site<'_>, storage: StorageClass, ty: Ty<'_>, initializer: Def<'_>) -> Result {
    let (cx, def) = (site.cx, site.def);
    let is_static = initializer.is_constant() || initializer.is_variable() && initializer.value().is_global();
    require!(site, is_static, "the initializer of {def} must be a constant or a global variable, not {initializer}");
    site.expect_type("initializer", initializer, ty)?;
    let is_imported = cx.globals.linkage(def.inst.notes().decorations) == Some(LinkageType::Import);
    require!(site, !is_imported, "the imported variable {def} cannot have an initializer");
    match storage {
        StorageClass::Output | StorageClass::Private | StorageClass::Function => {}
        StorageClass::Workgroup if cx.is_vulkan => {
            let is_null = initializer.op() == Op::ConstantNull;
            require!(site, is_null, ["OpVariable-04734"] "only OpConstantNull can initialize {def} in Workgroup");
        }
        _ if cx.is_vulkan => fail!(site, ["OpVariable-04651"] "{def} in {storage} cannot have an initializer"),
        StorageClass::Input
        | StorageClass::TaskPayloadWorkgroupEXT
        | StorageClass::HitObjectAttributeNV
        | StorageClass::HitObjectAttributeEXT => {
            fail!(site, "{def} in {storage} cannot have an initializer");
        }
        _ => {}
    }
    Ok(())
}

fn check_contents(site: &Site<'_>, storage: StorageClass, ty: Ty<'_>) -> Result {
    let (cx, def) = (site.cx, site.def);
    let is_visible = match storage {
        StorageClass::Input | StorageClass::Output => {
            !def.has(Decoration::BuiltIn) && !ty.without_arrays().has_member_mark(Marks::BUILT_IN)
        }
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PushConstant => true,
        StorageClass::ShaderRecordBufferKHR | StorageClass::AtomicCounter => true,
        _ => false,
    };
    let is_interface = matches!(storage, StorageClass::Input | StorageClass::Output);
    let vuid = if is_interface { cx.vuid("Input-07290") } else { "" };
    require!(site, !is_visible || !ty.holds(Contents::BOOL), [vuid] "{def} in {storage} cannot hold a Boolean");
    let element = ty.without_arrays();
    let is_cooperative = ty.has(Holdings::COOPERATIVE_MATRIX)
        || ty.has(Holdings::COUNTED_VECTOR) && cx.is_vulkan && !cx.has(Capability::LongVectorEXT);
    require!(site, !is_cooperative, "{def} in {storage} cannot hold a cooperative matrix or vector");
    require!(site, !ty.has(Holdings::SUB_BYTE), "{def} in {storage} cannot hold floats of 4 or 6 bits");
    if is_interface && cx.is_vulkan && ty.holds(Contents::ENCODED_FLOAT) {
        let vuid = if element.width == 8 { "OpTypeFloat-10823" } else { "OpTypeFloat-10370" };
        fail!(site, [vuid] "{def} in {storage} cannot hold bfloat16 or 8-bit floats");
    }
    if storage == StorageClass::TileImageEXT && site.op == Op::Variable {
        let is_tile = matches!(element.view(), Type::Image { dim, .. } if Dim(dim) == Dim::TileImageDataEXT);
        require!(site, is_tile, [cx.vuid("None-08724")] "{def} in {storage} must be a tile image");
        require!(site, !cx.is_vulkan || def.has(Decoration::Location), ["TileImageEXT-08723"]
            "the tile image {def} needs a Location");
    }
    if storage == StorageClass::TileAttachmentQCOM {
        let is_flat = !matches!(ty.view(), Type::Image { dim, .. } if Dim(dim) != Dim::Dim2D);
        require!(site, is_flat, [cx.vuid("OpTypeImage-10693")] "the tile attachment {def} must be a 2D image");
        let is_bound = def.has(Decoration::DescriptorSet) && def.has(Decoration::Binding);
        require!(site, is_bound || cx.is_vulkan, "the tile attachment {def} needs a DescriptorSet and a Binding");
    }
    Ok(())
}

/// The capabilities that allow 8- and 16-bit numbers in a storage class, if it has any of its own.
pub fn narrow_access_to(storage: StorageClass) -> Option<(Capability, Capability)> {
    use Capability as C;
    Some(match storage {
        StorageClass::StorageBuffer => (C::StorageBuffer8BitAccess, C::StorageBuffer16BitAccess),
        StorageClass::Uniform => (C::UniformAndStorageBuffer8BitAccess, C::UniformAndStorageBuffer16BitAccess),
        StorageClass::PushConstant => (C::StoragePushConstant8, C::StoragePushConstant16),
        StorageClass::Input | StorageClass::Output => (C::Int8, C::StorageInputOutput16),
        StorageClass::Workgroup => {
            (C::WorkgroupMemoryExplicitLayout8BitAccessKHR, C::WorkgroupMemoryExplicitLayout16BitAccessKHR)
        }
        _ => return None,
    })
}

/// Checks that a storage capability covers each kind of narrow number that the module cannot compute with.
fn check_narrow_storage(site: &Site<'_>, storage: StorageClass, ty: Ty<'_>) -> Result {
    use Capability as C;
    let cx = site.cx;
    let is_buffer = storage == StorageClass::Uniform && ty.without_arrays().has_mark(Marks::BUFFER_BLOCK);
    let full_16 = if ty.holds(Contents::HALF) && !cx.has(C::Float16) { C::Float16 } else { C::Int16 };
    let (for_8, for_16) =
        narrow_access_to(if is_buffer { StorageClass::StorageBuffer } else { storage }).unwrap_or((C::Int8, full_16));
    let kinds =
        [(Contents::INT8, C::Int8, for_8), (Contents::INT16, C::Int16, for_16), (Contents::HALF, C::Float16, for_16)];
    for (contents, full, narrow) in kinds {
        let is_enabled = !ty.holds(contents) || cx.has_any(&[full, narrow]);
        require!(site, is_enabled, "{} in {storage} needs the capability {narrow}", site.def);
    }
    Ok(())
}

fn check_vectors(site: &Site<'_>, storage: StorageClass, ty: Ty<'_>) -> Result {
    use StorageClass as S;
    let def = site.def;
    let is_laid_out = matches!(storage, S::Uniform | S::StorageBuffer | S::PushConstant | S::ShaderRecordBufferKHR)
        || storage == S::Workgroup && ty.is_block();
    require!(site, !is_laid_out || !ty.has(Holdings::SPECIALIZABLE_VECTOR), ["Function-12294"]
        "{def} in {storage} cannot hold a vector whose length can be specialized");
    let is_memory = is_laid_out || matches!(storage, S::Function | S::Private | S::Workgroup);
    require!(site, is_memory || !ty.has(Holdings::LONG_VECTOR), ["Type-12297"]
        "{def} in {storage} cannot hold a vector of more than four components");
    Ok(())
}

fn check_for_vulkan(site: &Site<'_>, storage: StorageClass, ty: Ty<'_>) -> Result {
    let (cx, def, element) = (site.cx, site.def, ty.without_array());
    check_vectors(site, storage, ty)?;
    match storage {
        StorageClass::UniformConstant if site.op != Op::Variable => return Ok(()),
        StorageClass::UniformConstant => {
            let is_handle = element.is(IMAGE.or(SAMPLER).or(SAMPLED_IMAGE).or(ACCELERATION_STRUCTURE))
                || matches!(element.op, Op::TypeTensorARM | Op::TypeBufferEXT);
            require!(site, is_handle, ["UniformConstant-04655"] "{def} must be an opaque resource or an array of them");
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => {
            require!(site, element.is(STRUCT), ["Uniform-06807"]
                "the buffer {def} must be a struct or an array of them");
        }
        StorageClass::PushConstant => {
            require!(site, ty.is(STRUCT), ["PushConstant-06808"] "the push constant {def} must be a struct");
        }
        _ => {}
    }
    let is_allowed = match storage {
        _ if !ty.holds(Contents::RUNTIME_ARRAY) => true,
        StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::UniformConstant
            if ty.op == Op::TypeRuntimeArray =>
        {
            cx.has(Capability::RuntimeDescriptorArray)
        }
        _ if ty.op == Op::TypeRuntimeArray => false,
        _ if ty.members().last().is_none_or(|&last| cx.ty(last).op != Op::TypeRuntimeArray) => true,

        _ => matches!(storage, StorageClass::StorageBuffer | StorageClass::Uniform),
    };
    require!(site, is_allowed, ["OpTypeRuntimeArray-04680"]
        "{def} holds a runtime array, so it must be a buffer, or resources under RuntimeDescriptorArray");
    Ok(())
}
