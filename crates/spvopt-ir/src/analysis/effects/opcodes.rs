//! The effects that follow from an opcode, or from an extended instruction's number, whatever the operands are.

use super::{ACROSS_INVOCATIONS, DERIVATIVE, Effects, LOAD, POLL, PURE, RENDEZVOUS, STORE, VOLATILE};
use spvopt_format::{Class, ExtSet, Glsl, Op, OpenCl};

/// Whether an opcode is a derivative, or takes its level of detail from one.
pub const fn needs_derivatives(op: Op) -> bool {
    matches!(op.class(), Class::Derivative)
        || matches!(
            op,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageSparseSampleImplicitLod
                | Op::ImageSparseSampleDrefImplicitLod
                | Op::ImageQueryLod
        )
}

pub(super) const fn is_gather(op: Op) -> bool {
    matches!(op, Op::ImageGather | Op::ImageDrefGather | Op::ImageSparseGather | Op::ImageSparseDrefGather)
}

pub(super) const fn of_opcode(op: Op) -> Effects {
    match op {
        Op::Phi | Op::Undef | Op::Nop | Op::SizeOf | Op::Variable | Op::UntypedVariableKHR | Op::FunctionParameter => {
            PURE
        }
        Op::AccessChain | Op::UntypedAccessChainKHR | Op::ArrayLength | Op::UntypedArrayLengthKHR => Effects::GUARDED,
        Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain | Op::ImageTexelPointer => {
            Effects::GUARDED
        }
        Op::UntypedInBoundsAccessChainKHR | Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
            Effects::GUARDED
        }
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::GenericPtrMemSemantics | Op::RawAccessChainNV => {
            Effects::GUARDED
        }
        Op::VectorExtractDynamic | Op::VectorInsertDynamic | Op::ConvertFToS | Op::ConvertFToU => Effects::GUARDED,
        Op::CooperativeMatrixLengthKHR
        | Op::CooperativeMatrixLengthNV
        | Op::ImageSparseTexelsResident
        | Op::ExpectKHR => PURE,
        Op::Branch | Op::BranchConditional | Op::Switch | Op::Return | Op::ReturnValue | Op::Unreachable => {
            Effects::OBSERVABLE
        }
        Op::AssumeTrueKHR | Op::Kill | Op::TerminateInvocation => Effects::OBSERVABLE,
        Op::DemoteToHelperInvocation => Effects::OBSERVABLE.union(Effects::SYNCHRONIZES),
        Op::IsHelperInvocationEXT => Effects::VARIES,
        Op::ReadClockKHR => Effects::OBSERVABLE.union(Effects::VARIES),
        Op::LifetimeStart | Op::LifetimeStop => STORE,
        Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => RENDEZVOUS,

        Op::ImageRead | Op::ImageSparseRead => Effects::READS_IMAGE.union(Effects::GUARDED),
        Op::ImageWrite => Effects::WRITES_IMAGE.union(Effects::GUARDED),
        // Sampled images do not change while a shader runs.
        _ if needs_derivatives(op) => DERIVATIVE,
        _ if is_gather(op) => Effects::GUARDED,
        Op::ImageSampleExplicitLod
        | Op::ImageSampleDrefExplicitLod
        | Op::ImageSampleProjExplicitLod
        | Op::ImageSampleProjDrefExplicitLod
        | Op::ImageSparseSampleExplicitLod
        | Op::ImageSparseSampleDrefExplicitLod
        | Op::ImageFetch
        | Op::ImageSparseFetch
        | Op::Image
        | Op::ImageQueryFormat
        | Op::ImageQueryOrder
        | Op::ImageQuerySizeLod
        | Op::ImageQuerySize
        | Op::ImageQueryLevels
        | Op::ImageQuerySamples
        | Op::FragmentMaskFetchAMD
        | Op::FragmentFetchAMD
        | Op::ConvertUToAccelerationStructureKHR => Effects::GUARDED,

        Op::CreateTensorLayoutNV
        | Op::TensorLayoutSetDimensionNV
        | Op::TensorLayoutSetStrideNV
        | Op::TensorLayoutSliceNV
        | Op::TensorLayoutSetClampValueNV
        | Op::TensorLayoutSetBlockSizeNV
        | Op::CreateTensorViewNV
        | Op::TensorViewSetDimensionNV
        | Op::TensorViewSetStrideNV
        | Op::TensorViewSetClipNV => Effects::GUARDED,
        Op::CooperativeMatrixMulAddNV => ACROSS_INVOCATIONS,
        // These two call a function.
        Op::CooperativeMatrixReduceNV | Op::CooperativeMatrixPerElementOpNV => Effects::EVERYTHING,
        Op::CompositeConstructCoopMatQCOM | Op::CompositeExtractCoopMatQCOM => ACROSS_INVOCATIONS,
        Op::CompositeConstructContinuedINTEL => Effects::EVERYTHING,
        // Each invocation has a ray of its own.
        Op::TraceRayKHR | Op::TraceNV | Op::RayQueryInitializeKHR => {
            Effects::EVERYTHING.difference(Effects::CONVERGENT)
        }

        Op::SubgroupBallotKHR
        | Op::SubgroupFirstInvocationKHR
        | Op::SubgroupAllKHR
        | Op::SubgroupAnyKHR
        | Op::SubgroupAllEqualKHR
        | Op::SubgroupReadInvocationKHR
        | Op::GroupNonUniformRotateKHR => POLL,

        _ => match op.class() {
            Class::Arithmetic | Class::Bit | Class::RelationalAndLogical | Class::Conversion | Class::Composite => PURE,
            Class::NonUniform => POLL,
            Class::Atomic => Effects::EVERYTHING.difference(Effects::CLOBBERS).difference(Effects::CONVERGENT),
            Class::Barrier => RENDEZVOUS.union(VOLATILE),
            _ => Effects::EVERYTHING,
        },
    }
}

#[inline]
pub(super) fn of_extended(set: ExtSet, number: u32, takes_pointer: impl Fn() -> bool) -> Effects {
    match set {
        ExtSet::Glsl => match Glsl(number) {
            Glsl::Modf | Glsl::Frexp => STORE,
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                LOAD | ACROSS_INVOCATIONS
            }
            _ => PURE,
        },
        ExtSet::OpenCl if OpenCl(number) == OpenCl::printf => Effects::EVERYTHING,
        ExtSet::OpenCl if takes_pointer() => LOAD | STORE,
        ExtSet::OpenCl | ExtSet::AmdTrinaryMinMax => PURE,
        ExtSet::AmdShaderBallot => ACROSS_INVOCATIONS,
        ExtSet::AmdExplicitVertexParameter => LOAD | ACROSS_INVOCATIONS,
        ExtSet::AmdGcnShader => Effects::VARIES,
        _ if set.is_debug_info() => Effects::DEBUG,
        _ if set.is_non_semantic() => LOAD | VOLATILE,
        _ => Effects::EVERYTHING,
    }
}
