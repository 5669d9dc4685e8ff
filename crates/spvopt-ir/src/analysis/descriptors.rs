//! How a descriptor gets from its variable to the instruction that accesses its resource.

use super::global_memory::VOLATILE_MARKS;
use super::held_type;
use super::pointers::LINKS;
use crate::{ChainKind, Contents, Form, Inst, Marks, Query, Type, Value};
use smallvec::{SmallVec, smallvec};
use spvopt_format::{Capability, Dim, Op, StorageClass};

/// The `Sampled` operand of a storage image's type.
const STORAGE_IMAGE: u32 = 2;

/// Whether a value is an image, a sampler or the like, or a pointer to one or into a buffer that has a descriptor.
pub fn names_descriptor(code: &impl Query, value: Value) -> bool {
    match code.value_type(value) {
        Type::Pointer { storage, .. } => matches!(
            storage,
            StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::Image
        ),
        _ => code.type_of(value).is_some_and(|ty| code.contents(ty).intersects(Contents::HANDLE | Contents::OPAQUE)),
    }
}

/// The operands whose descriptors an instruction only passes on in its result. Any other user accesses the resource.
pub fn descriptor_sources<'a>(code: &impl Query, inst: Inst<'a>) -> &'a [Value] {
    let count = match (inst.form(), inst.op()) {
        _ if !names_descriptor(code, inst.value()) => 0,
        (Form::Chain { kind: ChainKind::Untyped { .. }, .. }, _) => return inst.args().get(1..2).unwrap_or_default(),
        (Form::Chain { .. } | Form::Copy { .. } | Form::Extract { .. }, _) | (_, Op::Image | Op::ImageTexelPointer) => {
            1
        }
        (Form::Load { pointer, .. }, _) => {
            usize::from(code.storage_class(pointer) == Some(StorageClass::UniformConstant))
        }
        (_, Op::SampledImage) => 2,
        _ => 0,
    };
    inst.args().get(..count).unwrap_or_default()
}

/// Those of a chain's indices that choose among descriptors.
pub fn descriptor_indices<'a>(code: &impl Query, chain: Inst<'a>) -> &'a [Value] {
    let Form::Chain { base, indices, kind } = chain.form() else { return &[] };
    let whole = if let ChainKind::Untyped { base_type } = kind { Some(base_type) } else { code.pointee(base) };
    let Some(whole) = whole.filter(|_| code.globals().is_structured()) else { return &[] };
    let count = match code.storage_class(base) {
        Some(StorageClass::UniformConstant) if code.contents(whole).intersects(Contents::HANDLE | Contents::OPAQUE) => {
            indices.len()
        }
        Some(StorageClass::Uniform | StorageClass::StorageBuffer) if is_block(code, code.innermost(whole)) => {
            std::iter::successors(code.element_of(whole), |&ty| code.element_of(ty)).count()
        }
        _ => 0,
    };
    &indices[..count.min(indices.len())]
}

fn is_block(code: &impl Query, ty: Value) -> bool {
    code.marks(ty).intersects(Marks::BLOCK | Marks::BUFFER_BLOCK)
}

/// The capability that it takes to give a variable's descriptors an index that differs between lanes.
pub fn non_uniform_capability(code: &impl Query, variable: Value) -> Option<Capability> {
    let mut ty = code.innermost(held_type(code, variable)?);
    if let Type::SampledImage { image } = code.ty(ty) {
        ty = image;
    }
    Some(match (code.storage_class(variable)?, code.ty(ty)) {
        (_, Type::Sampler) => Capability::SampledImageArrayNonUniformIndexing,
        (_, Type::Image { dim, sampled, .. }) => match (Dim(dim), sampled == STORAGE_IMAGE) {
            (Dim::SubpassData, _) => Capability::InputAttachmentArrayNonUniformIndexing,
            (Dim::Buffer, true) => Capability::StorageTexelBufferArrayNonUniformIndexing,
            (Dim::Buffer, false) => Capability::UniformTexelBufferArrayNonUniformIndexing,
            (_, true) => Capability::StorageImageArrayNonUniformIndexing,
            (_, false) => Capability::SampledImageArrayNonUniformIndexing,
        },
        (StorageClass::Uniform, _) if code.marks(ty).contains(Marks::BLOCK) => {
            Capability::UniformBufferArrayNonUniformIndexing
        }
        (StorageClass::Uniform | StorageClass::StorageBuffer, _) => Capability::StorageBufferArrayNonUniformIndexing,
        _ => return None,
    })
}

/// Whether `test` holds for an operand or for any instruction on the way from its variables.
fn any_source(code: &impl Query, operand: Value, test: impl Fn(Inst<'_>) -> bool) -> bool {
    let mut pending: SmallVec<[Value; 4]> = smallvec![operand];
    for _ in 0..LINKS.most {
        let Some(inst) = pending.pop().map(|value| code.inst(value)) else { return false };
        if test(inst) {
            return true;
        }
        pending.extend_from_slice(descriptor_sources(code, inst));
    }
    true
}

/// Whether a value on the way comes from no variable that can be seen, as a parameter or a phi does.
fn is_untraced(code: &impl Query, inst: Inst<'_>) -> bool {
    inst.value().is_local() && descriptor_sources(code, inst).is_empty()
}

/// Whether an instruction accesses a descriptor, or an element of the push constants, that all its lanes must agree on.
pub(super) fn needs_uniform_index(code: &impl Query, access: Inst<'_>) -> bool {
    let is_chosen = |inst: Inst<'_>| {
        is_untraced(code, inst) || descriptor_indices(code, inst).iter().any(|&index| code.resolve(index).is_local())
    };
    let needs_it = |&operand: &Value| match code.storage_class(operand) {
        Some(StorageClass::PushConstant) => !super::is_in_bounds(code, operand),
        _ => {
            names_descriptor(code, operand)
                && !code.marks(operand).contains(Marks::NON_UNIFORM)
                && any_source(code, operand, is_chosen)
        }
    };
    code.globals().is_structured()
        && !matches!(access.form(), Form::Chain { .. })
        && descriptor_sources(code, access).is_empty()
        && access.args().iter().any(needs_it)
}

/// Whether an image may be declared volatile or coherent.
pub(super) fn may_be_coherent(code: &impl Query, image: Value) -> bool {
    code.globals().memory().has_volatile()
        && any_source(code, image, |inst| {
            is_untraced(code, inst) || code.marks(inst.value()).intersects(VOLATILE_MARKS)
        })
}
