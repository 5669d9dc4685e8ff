//! The types that each instruction takes and gives, as far as patterns can say. The families check the rest.

use crate::pattern::*;
use spvopt_format::Op;

// Element-wise arithmetic also works on cooperative matrices.
const ALL_INTS: Pattern = INTS.or_cooperative();
const ALL_UINTS: Pattern = UINTS.or_cooperative();
const ALL_FLOATS: Pattern = FLOATS.or_cooperative();
const REALS: Pattern = FLOATS.ieee();
const EVENT: Pattern = Pattern::of_type(Op::TypeEvent);
const BALLOT: Pattern = UINT.vec(4);
const POINTERS: Pattern = POINTER.or_vector();

#[inline]
#[rustfmt::skip]
pub fn of(op: Op) -> Signature {
    match op {
        Op::FNegate | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv => takes!(SAME, SAME => ALL_FLOATS.ieee()),
        Op::FRem | Op::FMod | Op::FmaKHR => takes!(SAME, SAME, SAME => REALS),
        Op::UDiv => takes!(SAME, SAME => ALL_UINTS),
        Op::UMod => takes!(SAME, SAME => UINTS),
        Op::SNegate | Op::IAdd | Op::ISub | Op::IMul | Op::SDiv => {
            takes!(ALL_INTS.like_result(), ALL_INTS.like_result() => ALL_INTS)
        }
        Op::SRem | Op::SMod | Op::BitwiseOr | Op::BitwiseXor | Op::BitwiseAnd | Op::Not => {
            takes!(INTS.like_result(), INTS.like_result() => INTS)
        }
        Op::VectorTimesScalar => takes!(SAME, COMPONENT => FLOAT.vector().ieee()),
        Op::MatrixTimesScalar => takes!(SAME, COMPONENT => NUMBER.matrix().or_cooperative().ieee()),
        Op::VectorTimesMatrix => takes!(FLOAT.vector(), FLOAT.matrix() => FLOAT.vector().ieee()),
        Op::MatrixTimesVector => takes!(FLOAT.matrix(), FLOAT.vector() => FLOAT.vector().ieee()),
        Op::MatrixTimesMatrix => takes!(FLOAT.matrix(), FLOAT.matrix() => FLOAT.matrix().ieee()),
        Op::OuterProduct => takes!(FLOAT.vector(), FLOAT.vector() => FLOAT.matrix().ieee()),
        Op::Transpose => takes!(FLOAT.matrix() => FLOAT.matrix()),
        Op::Dot => takes!(FLOAT.vector(), AS_FIRST => FLOAT),
        Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended => takes!(UINTS, AS_FIRST => STRUCT),
        Op::SMulExtended => takes!(INTS, AS_FIRST => STRUCT),
        Op::UDot | Op::UDotAccSat => takes!(INTS, INTS.tied(Tie::FirstLanesAndWidth), SAME => UINT),
        Op::SDot | Op::SUDot | Op::SDotAccSat | Op::SUDotAccSat => {
            takes!(INTS, INTS.tied(Tie::FirstLanesAndWidth), SAME => INT)
        }

        Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::ShiftLeftLogical => {
            takes!(INTS.like_result(), INTS.per_lane() => INTS)
        }
        Op::BitFieldInsert => takes!(SAME, SAME, INT, INT => INTS),
        Op::BitFieldSExtract | Op::BitFieldUExtract => takes!(SAME, INT, INT => INTS),
        Op::BitReverse => takes!(SAME => INTS),
        Op::BitCount => takes!(INTS.per_lane() => INTS),

        Op::Any | Op::All => takes!(BOOL.vector() => BOOL),
        Op::IsNan | Op::IsInf | Op::IsFinite | Op::IsNormal | Op::SignBitSet
        | Op::LessOrGreater | Op::Ordered | Op::Unordered
        | Op::FOrdEqual | Op::FOrdNotEqual | Op::FUnordEqual | Op::FUnordNotEqual
        | Op::FOrdLessThan | Op::FOrdLessThanEqual | Op::FUnordLessThan | Op::FUnordLessThanEqual
        | Op::FOrdGreaterThan | Op::FOrdGreaterThanEqual | Op::FUnordGreaterThan | Op::FUnordGreaterThanEqual => {
            takes!(REALS.per_lane(), AS_FIRST => BOOLS)
        }
        Op::LogicalEqual | Op::LogicalNotEqual | Op::LogicalOr | Op::LogicalAnd | Op::LogicalNot => {
            takes!(SAME, SAME => BOOLS)
        }
        Op::IEqual | Op::INotEqual
        | Op::ULessThan | Op::ULessThanEqual | Op::UGreaterThan | Op::UGreaterThanEqual
        | Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => {
            takes!(INTS.per_lane(), INTS.tied(Tie::FirstLanesAndWidth) => BOOLS)
        }
        Op::Select => takes!(BOOLS, SAME, SAME => VALUE),

        Op::ConvertFToU => takes!(ALL_FLOATS.per_lane() => ALL_UINTS),
        Op::ConvertFToS => takes!(ALL_FLOATS.per_lane() => ALL_INTS),
        Op::ConvertSToF | Op::ConvertUToF => takes!(ALL_INTS.per_lane() => ALL_FLOATS),
        Op::UConvert => takes!(ALL_INTS.per_lane() => ALL_UINTS),
        Op::SConvert => takes!(ALL_INTS.per_lane() => ALL_INTS),
        Op::FConvert => takes!(ALL_FLOATS.per_lane() => ALL_FLOATS),
        Op::QuantizeToF16 => takes!(SAME => FLOATS.width(32)),
        Op::SatConvertSToU | Op::SatConvertUToS => takes!(INTS.per_lane() => INTS),
        Op::ConvertPtrToU => takes!(POINTERS => UINTS),
        Op::ConvertUToPtr => takes!(INTS => POINTERS),
        Op::PtrCastToGeneric | Op::GenericCastToPtr | Op::GenericCastToPtrExplicit => takes!(POINTERS => POINTERS),
        Op::Bitcast => takes!(NUMBERS.or(POINTER).or_cooperative() => NUMBERS.or(POINTER).or_cooperative()),

        Op::VectorExtractDynamic => takes!(VALUE.vector(), INT => SCALAR.or(POINTER)),
        Op::VectorInsertDynamic => takes!(SAME, COMPONENT, INT => VALUE.vector()),
        Op::VectorShuffle => takes!(VALUE.vector(), VALUE.vector() => VALUE.vector()),
        Op::CompositeInsert => takes!(VALUE, SAME => VALUE),
        Op::CopyObject | Op::FreezeKHR => takes!(SAME => VALUE),
        Op::CopyLogical => takes!(STRUCT.or(ARRAY) => STRUCT.or(ARRAY)),
        Op::Undef => takes!(=> VALUE),
        Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse => takes!(=> BOOL),
        Op::Constant | Op::SpecConstant => takes!(=> NUMBER),
        Op::ConstantSampler => takes!(=> SAMPLER),
        Op::AssumeTrueKHR => takes!(BOOL),
        Op::ExpectKHR => takes!(SAME, SAME => INTS.or(BOOL)),

        Op::CopyMemory => takes!(POINTER, POINTER),
        Op::CopyMemorySized => takes!(POINTER, POINTER, INT),
        Op::ArrayLength => takes!(POINTER => U32.or_width(64)),
        Op::UntypedArrayLengthKHR => takes!(ANY, Pattern::of_type(Op::TypeUntypedPointerKHR) => U32.or_width(64)),
        Op::RawAccessChainNV => takes!(ANY, INT.constant(), I32, I32 => POINTER),
        Op::PtrEqual | Op::PtrNotEqual => takes!(POINTER, POINTER => BOOL),
        Op::PtrDiff => takes!(POINTER, AS_FIRST => INT),
        Op::PredicatedLoadINTEL => takes!(POINTER, BOOL, SAME => NUMBERS),
        Op::PredicatedStoreINTEL => takes!(POINTER, NUMBERS, BOOL),
        Op::LifetimeStart | Op::LifetimeStop => takes!(POINTER),

        Op::DPdx | Op::DPdy | Op::Fwidth | Op::DPdxFine | Op::DPdyFine | Op::FwidthFine
        | Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse => takes!(SAME => REALS.width(32).or_width(16)),
        Op::EmitStreamVertex | Op::EndStreamPrimitive => takes!(INT.constant()),
        Op::IsHelperInvocationEXT => takes!(=> BOOL),

        Op::SampledImage => takes!(IMAGE, SAMPLER => SAMPLED_IMAGE),
        Op::Image => takes!(SAMPLED_IMAGE => IMAGE),
        Op::ImageQuerySize | Op::ImageQuerySizeLod => takes!(IMAGE, I32 => INTS),
        Op::ImageQueryLevels | Op::ImageQuerySamples | Op::ImageQueryFormat | Op::ImageQueryOrder => {
            takes!(IMAGE => INT)
        }
        Op::ImageQueryLod => takes!(SAMPLED_IMAGE, NUMBERS => FLOAT.vec(2)),
        Op::ImageSparseTexelsResident => takes!(INT => BOOL),
        Op::ColorAttachmentReadEXT => takes!(IMAGE, I32 => NUMBERS),
        Op::DepthAttachmentReadEXT => takes!(I32 => F32),
        Op::StencilAttachmentReadEXT => takes!(I32 => I32),
        Op::ImageTexelPointer => takes!(POINTER, INTS, INT => POINTER),
        Op::UntypedImageTexelPointerEXT => takes!(ANY, POINTER, INTS, INT => POINTER),

        _ if (Op::AtomicCompareExchange..=Op::AtomicXor).contains(&op) => takes!(=> INT),
        Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => takes!(=> REALS),
        Op::AtomicFlagTestAndSet => takes!(=> BOOL),
        Op::NamedBarrierInitialize => takes!(I32 => Pattern::of_type(Op::TypeNamedBarrier)),
        Op::MemoryNamedBarrier => takes!(Pattern::of_type(Op::TypeNamedBarrier)),

        Op::GroupNonUniformElect | Op::GroupNonUniformAll | Op::GroupNonUniformAny => takes!(I32, BOOL => BOOL),
        Op::GroupNonUniformAllEqual => takes!(I32, SCALARS.ieee() => BOOL),
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformBroadcastFirst | Op::GroupNonUniformShuffle
        | Op::GroupNonUniformShuffleXor | Op::GroupNonUniformShuffleUp | Op::GroupNonUniformShuffleDown
        | Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap | Op::GroupNonUniformRotateKHR => {
            takes!(I32, SAME, UINT, UINT.constant() => SCALARS.ieee())
        }
        Op::GroupNonUniformBallot => takes!(I32, BOOL => BALLOT),
        Op::GroupNonUniformInverseBallot | Op::GroupNonUniformBallotBitExtract => takes!(I32, BALLOT, UINT => BOOL),
        Op::GroupNonUniformBallotBitCount | Op::GroupNonUniformBallotFindLSB | Op::GroupNonUniformBallotFindMSB => {
            takes!(I32, BALLOT => UINT)
        }
        Op::GroupNonUniformFAdd | Op::GroupNonUniformFMul | Op::GroupNonUniformFMin | Op::GroupNonUniformFMax => {
            takes!(I32, SAME, INTS => REALS)
        }
        Op::GroupNonUniformUMin | Op::GroupNonUniformUMax => takes!(I32, SAME, INTS => UINTS),
        Op::GroupNonUniformLogicalAnd | Op::GroupNonUniformLogicalOr | Op::GroupNonUniformLogicalXor => {
            takes!(I32, SAME, INTS => BOOLS)
        }
        _ if (Op::GroupNonUniformIAdd..=Op::GroupNonUniformBitwiseXor).contains(&op) => takes!(I32, SAME, INTS => INTS),

        Op::GroupAll | Op::GroupAny => takes!(ANY, BOOL => BOOL),
        Op::GroupBroadcast => takes!(ANY, SAME => SCALARS),
        Op::GroupIAdd | Op::GroupUMin | Op::GroupSMin | Op::GroupUMax | Op::GroupSMax => takes!(ANY, SAME => INTS),
        Op::GroupFAdd | Op::GroupFMin | Op::GroupFMax => takes!(ANY, SAME => FLOATS),
        Op::GroupAsyncCopy => takes!(ANY, POINTER, POINTER, INT, INT, EVENT => EVENT),
        Op::GroupWaitEvents => takes!(ANY, I32, Pattern::pointer_to(Op::TypeEvent)),

        Op::EmitMeshTasksEXT | Op::SetMeshOutputsEXT => takes!(U32, U32, U32, POINTER),
        _ => &[],
    }
}
