//! What each decoration may be put on.

use super::Availability;
use crate::context::{Context, Def};
use crate::holdings::Holdings;
use crate::pattern::*;
use crate::report::{Label, Place, Result};
use smallvec::SmallVec;
use spvopt_format::{
    BuiltIn, Decoration as D, FPFastMathMode, FPRoundingMode, MemoryModel, Op, Scope, StorageClass as S,
};
use spvopt_ir::{Annotation, Type};

const EXCLUSIVE: [(D, D); 6] = [
    (D::RestrictPointer, D::AliasedPointer),
    (D::Offset, D::OffsetIdEXT),
    (D::FPFastMathMode, D::NoContraction),
    (D::Block, D::BufferBlock),
    (D::RowMajor, D::ColMajor),
    (D::Restrict, D::Aliased),
];

pub fn check(target: Def<'_>, availability: &mut Availability<'_>) -> Result {
    let mut seen = SmallVec::<[(Option<u32>, D, usize); 16]>::new();
    for (annotation, at) in target.ty.cx.globals.placed_annotations(target.inst.notes().decorations) {
        let Some(decoration) = annotation.decoration() else { continue };
        if !matches!(annotation.op, Op::Decorate | Op::MemberDecorate) {
            availability.check_instruction(&at, annotation.op, &[])?;
        }
        availability.check_decoration(&at, decoration, annotation.literals)?;
        check_operands(at, target.ty.cx, annotation, decoration)?;
        // spirv-val hardly follows groups to their targets, and modules rely on that.
        if target.ty.cx.module.decorates_group(at) {
            let fits = !matches!(decoration, D::Block | D::BufferBlock) || target.as_type().is(STRUCT);
            require!(at, fits, "a group cannot make a {decoration} of {target:#}");
            continue;
        }
        if annotation.member.is_some() {
            require!(at, !is_never_for_members(decoration), "{decoration} cannot decorate a member of {target}");
        } else {
            check_whole(at, target, decoration, annotation.operands())?;
        }
        if let &[id] = annotation.args {
            check_id(at, target, decoration, target.ty.cx.global(id))?;
        }
        if let (D::Component, &[component], true) = (decoration, annotation.operands(), target.ty.cx.is_vulkan) {
            let member = annotation.member.and_then(|index| target.as_type().members().get(index as usize));
            let ty = member.map_or(target.ty.part(), |&ty| target.ty.cx.ty(ty)).without_arrays();
            require!(at, ty.is(NUMBERS), ["Component-10583"] "Component needs a scalar or a vector, not {ty}");
            let size = if ty.width == 64 { 2 } else { 1 };
            let vuid = match component {
                4.. => "Component-04920",
                _ if size == 2 && ty.lanes > 2 => "Component-07703",
                _ if component % size != 0 => "Component-04923",
                _ if size == 2 => "Component-04922",
                _ => "Component-04921",
            };
            let fits = component % size == 0 && component.saturating_add(ty.lanes.saturating_mul(size)) <= 4;
            require!(at, fits, [vuid] "a {ty} does not fit in a location from component {component} on");
        }
        seen.push((annotation.member, decoration, at));
    }
    seen.sort_unstable();
    for (index, &(member, decoration, at)) in seen.iter().enumerate().skip(1) {
        let is_repeated = (seen[index - 1].0, seen[index - 1].1) == (member, decoration);
        require!(at, !is_repeated || !is_single(decoration), "{target} is decorated with {decoration} twice");
        if let Some(&(other, _)) = EXCLUSIVE.iter().find(|pair| pair.1 == decoration) {
            let has_both = seen.binary_search_by_key(&(member, other), |entry| (entry.0, entry.1)).is_ok();
            require!(at, !has_both, "{target} cannot be both {other} and {decoration}");
        }
    }
    Ok(())
}

/// A label, like a function, is neither a type nor a value, and so may have the decorations that a function may.
pub fn check_label(label: Label<'_>) -> Result {
    let Label { cx, function, block } = label;
    for (annotation, at) in cx.globals.placed_annotations(function.block_notes(block).decorations) {
        let Some(decoration) = annotation.decoration().filter(|_| !cx.module.decorates_group(at)) else { continue };
        let fits = check_whole(at, cx.global(function.value()), decoration, annotation.operands()).is_ok();
        require!(at, fits, "{decoration} cannot decorate the label {label}");
    }
    Ok(())
}

fn check_operands(at: usize, cx: &Context<'_>, annotation: Annotation<'_>, decoration: D) -> Result {
    if matches!(annotation.op, Op::Decorate | Op::DecorateId) {
        let is_matched = annotation.args.is_empty() == (annotation.op == Op::Decorate);
        require!(
            at,
            is_matched,
            "OpDecorateId is for the decorations that take ids, so {decoration} cannot be given by {}",
            annotation.op
        );
    }
    match (decoration, annotation.operands()) {
        (D::GLSLShared | D::GLSLPacked, _) if cx.is_vulkan => {
            fail!(at, ["GLSLShared-04669"] "Vulkan has no decoration {decoration}")
        }
        (D::Coherent | D::Volatile, _) if cx.memory_model == MemoryModel::Vulkan => {
            fail!(at, "the memory model Vulkan has memory operands in place of the decoration {decoration}");
        }
        (D::FPRoundingMode, &[mode]) if cx.is_vulkan => {
            let mode = FPRoundingMode(mode);
            require!(at, mode <= FPRoundingMode::RTZ, ["FPRoundingMode-04675"] "Vulkan has no rounding mode {mode}");
        }
        (D::FPFastMathMode, &[flags]) => check_fast_math(&at, FPFastMathMode(flags))?,
        _ => {}
    }
    Ok(())
}

/// Checks the operand of a decoration that takes an id.
fn check_id(at: usize, target: Def<'_>, decoration: D, id: Def<'_>) -> Result {
    if !matches!(decoration, D::ArrayStrideIdEXT | D::OffsetIdEXT | D::UniformId) {
        return Ok(());
    }
    require!(at, id.ty.is(I32), "{decoration} takes a 32-bit integer, not {id:#}");
    if decoration == D::UniformId {
        let is_known =
            id.integer().is_none_or(|scope| matches!(Scope(scope as u32), Scope::Workgroup | Scope::Subgroup));
        require!(at, is_known || !id.ty.cx.is_vulkan, ["None-04636"] "{id} is no execution scope of Vulkan's");
        return Ok(());
    }
    require!(at, target.as_type().has(Holdings::DESCRIPTOR), "{decoration} is for types that hold descriptors");
    require!(at, id.value() < target.value(), "the {decoration} {id} must come before {target}");
    require!(at, decoration == D::OffsetIdEXT || id.integer() != Some(0), "the stride of {target} cannot be 0");
    Ok(())
}

pub fn check_fast_math(at: &impl Place, flags: FPFastMathMode) -> Result {
    use FPFastMathMode as F;
    let is_complete = !flags.contains(F::AllowTransform) || flags.contains(F::AllowContract | F::AllowReassoc);
    require!(at, is_complete, "AllowTransform needs AllowContract and AllowReassoc");
    Ok(())
}

/// Whether a target may have it only once. Those of extensions often form lists.
fn is_single(decoration: D) -> bool {
    decoration <= D::MaxByteOffset && !matches!(decoration, D::FuncParamAttr | D::UniformId)
        || matches!(
            decoration,
            D::NonUniform
                | D::RestrictPointer
                | D::AliasedPointer
                | D::PerPrimitiveEXT
                | D::PerVertexKHR
                | D::OffsetIdEXT
                | D::ArrayStrideIdEXT
        )
}

#[rustfmt::skip]
fn is_never_for_members(decoration: D) -> bool {
    matches!(decoration, D::SpecId | D::Block | D::BufferBlock | D::ArrayStride | D::GLSLShared | D::GLSLPacked
        | D::CPacked | D::Aliased | D::Constant | D::Uniform | D::UniformId | D::SaturatedConversion | D::Index
        | D::Binding | D::DescriptorSet | D::FuncParamAttr | D::FPRoundingMode | D::FPFastMathMode
        | D::LinkageAttributes | D::NoContraction | D::InputAttachmentIndex | D::Alignment | D::MaxByteOffset
        | D::NoSignedWrap | D::NoUnsignedWrap | D::NonUniform | D::RestrictPointer | D::AliasedPointer
        | D::AlignmentId | D::MaxByteOffsetId | D::CounterBuffer | D::ArrayStrideIdEXT)
}

/// Checks a decoration that is not on a member.
fn check_whole(at: usize, target: Def<'_>, decoration: D, operands: &[u32]) -> Result {
    let (cx, op, declared) = (target.ty.cx, target.op(), target.as_type());
    let is_object = target.is_variable()
        || target.ty.is_pointer() && matches!(op, Op::FunctionParameter | Op::RawAccessChainNV | Op::BufferPointerEXT);
    #[rustfmt::skip]
    let (fits, wanted) = match decoration {
        D::SpecId => (matches!(op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
            | Op::SpecConstantDataKHR | Op::SpecConstantStringAMDX), "a scalar specialization constant"),
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => {
            (declared.is(STRUCT), "a struct type")
        }
        D::ArrayStride => (declared.is(ARRAY.or(POINTER)), "an array or pointer type"),
        D::ArrayStrideIdEXT => (declared.is(ARRAY), "an array type"),
        D::RowMajor | D::ColMajor | D::MatrixStride | D::OffsetIdEXT => (false, "a struct's member"),
        D::BuiltIn if cx.is_shader && operands == [BuiltIn::WorkgroupSize.0] => (target.is_constant(), "a constant"),
        D::BuiltIn | D::Invariant | D::Constant | D::Location | D::Index | D::Binding | D::DescriptorSet
        | D::InputAttachmentIndex => (target.is_variable(), "a variable"),
        D::NoPerspective | D::Flat | D::Patch | D::Centroid | D::Sample | D::Restrict | D::Aliased | D::Volatile
        | D::Coherent | D::NonWritable | D::NonReadable | D::XfbBuffer | D::XfbStride | D::Component | D::Stream
        | D::RestrictPointer | D::AliasedPointer | D::PerPrimitiveEXT => {
            (is_object, "a variable or a pointer parameter")
        }
        D::RelaxedPrecision => (!declared.exists(), "a value"),
        D::Uniform | D::UniformId => (target.ty.is(VALUE), "a value"),
        D::NoSignedWrap | D::NoUnsignedWrap => (op.is_extended()
            || matches!(op, Op::IAdd | Op::ISub | Op::IMul | Op::ShiftLeftLogical | Op::SNegate), "integer arithmetic"),
        D::FPRoundingMode => return super::floats::check_rounded(at, target),
        D::UTFEncodedKHR => (declared.is(ARRAY) && declared.part().is(INT.width(8)), "an array type of 8-bit integers"),
        D::CooperativeMatrixTransposeEXT => (target.ty.is_cooperative()
            && (op.class() == spvopt_format::Class::Conversion || op == Op::CooperativeMatrixConvertNV),
            "a conversion of a cooperative matrix"),
        _ => (true, ""),
    };
    require!(at, fits, "{decoration} must decorate {wanted}, not {target:#}");
    let storage = target.ty.storage();
    let held = target.ty.part().without_arrays();
    let is_storage = held.op == Op::TypeTensorARM
        || matches!(held.view(), Type::Image { sampled, .. } if sampled == 2 || !cx.is_shader);
    let is_allowed = match decoration {
        D::ArrayStride | D::ArrayStrideIdEXT => {
            !declared.is_array_of_blocks() || !cx.is_shader || cx.options.before_hlsl_legalization
        }
        D::NonWritable if op == Op::BufferPointerEXT => storage != S::Uniform,
        D::NonWritable | D::NonReadable if op == Op::Variable => match storage {
            S::Function | S::Private => {
                decoration == D::NonWritable && cx.is_at_least(4) || cx.options.before_hlsl_legalization || is_storage
            }
            S::UniformConstant => is_storage || cx.options.before_hlsl_legalization,
            _ => !matches!(storage, S::Input | S::Output | S::Workgroup | S::CrossWorkgroup | S::PushConstant),
        },
        D::Component if op == Op::Variable && !cx.is_vulkan => matches!(storage, S::Input | S::Output),
        D::Index if cx.is_vulkan => storage == S::Output,
        _ => true,
    };
    require!(at, is_allowed, "{decoration} does not apply to {target:#}");
    if !cx.is_vulkan || !is_object {
        return Ok(());
    }
    let is_resource = matches!(storage, S::StorageBuffer | S::Uniform | S::UniformConstant | S::TileAttachmentQCOM);
    let (fits, vuid) = match decoration {
        D::Location | D::Component if target.is_variable() => {
            let is_memory = matches!(storage, S::Private | S::Function | S::Workgroup | S::PushConstant);
            (!is_resource && !is_memory, "Location-06672")
        }
        D::Binding | D::DescriptorSet => (is_resource, "DescriptorSet-06491"),
        D::InputAttachmentIndex => (storage == S::UniformConstant, "InputAttachmentIndex-06678"),
        D::Flat | D::NoPerspective | D::Centroid | D::Sample => (matches!(storage, S::Input | S::Output), "Flat-04670"),
        D::Invariant => (matches!(storage, S::Input | S::Output), "Invariant-04677"),
        D::PerVertexKHR => (storage == S::Input, "PerVertexKHR-06777"),
        _ => return Ok(()),
    };
    require!(at, fits, [vuid] "{decoration} cannot decorate {target}, which is in {storage}");
    Ok(())
}
