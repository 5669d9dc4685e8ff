//! The grammar in the terms of `libspirv.h`: the names of opcodes, and the numbers of operand kinds and of sets.

use crate::boundary::c_string;
use spvopt_format::{ExtSet, Op, OperandKind};
use std::ffi::{CString, c_char};
use std::sync::LazyLock;

/// `SPV_OPERAND_TYPE_NUM_OPERAND_TYPES`.
const OPERAND_TYPE_COUNT: u32 = 108;

/// The kind's number in `spv_operand_type_t`.
pub fn operand_type(kind: OperandKind) -> u32 {
    use OperandKind::*;
    match kind {
        IdRef => 1,
        IdResultType => 2,
        IdResult => 3,
        IdMemorySemantics => 4,
        IdScope => 5,
        LiteralInteger => 6,
        LiteralExtInstInteger => 7,
        LiteralSpecConstantOpInteger => 8,
        LiteralContextDependentNumber => 9,
        LiteralFloat => 10,
        LiteralString => 11,
        SourceLanguage => 12,
        ExecutionModel => 13,
        AddressingModel => 14,
        MemoryModel => 15,
        ExecutionMode => 16,
        StorageClass => 17,
        Dim => 18,
        SamplerAddressingMode => 19,
        SamplerFilterMode => 20,
        ImageFormat => 21,
        ImageChannelOrder => 22,
        ImageChannelDataType => 23,
        FPRoundingMode => 24,
        LinkageType => 25,
        AccessQualifier => 26,
        FunctionParameterAttribute => 27,
        Decoration => 28,
        BuiltIn => 29,
        GroupOperation => 30,
        KernelEnqueueFlags => 31,
        KernelProfilingInfo => 32,
        Capability => 33,
        FPEncoding => 34,
        ImageOperands => 35,
        FPFastMathMode => 36,
        SelectionControl => 37,
        LoopControl => 38,
        FunctionControl => 39,
        MemoryAccess => 40,
        FragmentShadingRate => 41,
        DebugInfoDebugInfoFlags => 56,
        DebugInfoDebugBaseTypeAttributeEncoding => 57,
        DebugInfoDebugCompositeType => 58,
        DebugInfoDebugTypeQualifier => 59,
        DebugInfoDebugOperation => 60,
        OpenClDebugInfoDebugInfoFlags => 61,
        OpenClDebugInfoDebugBaseTypeAttributeEncoding => 62,
        OpenClDebugInfoDebugCompositeType => 63,
        OpenClDebugInfoDebugTypeQualifier => 64,
        OpenClDebugInfoDebugOperation => 65,
        OpenClDebugInfoDebugImportedEntity => 66,
        FPDenormMode => 67,
        FPOperationMode => 68,
        QuantizationModes => 69,
        OverflowModes => 70,
        RayFlags => 71,
        RayQueryIntersection => 72,
        RayQueryCommittedIntersectionType => 73,
        RayQueryCandidateIntersectionType => 74,
        PackedVectorFormat => 75,
        CooperativeMatrixOperands => 77,
        CooperativeMatrixLayout => 79,
        CooperativeMatrixUse => 80,
        InitializationModeQualifier => 81,
        HostAccessQualifier => 82,
        LoadCacheControl => 83,
        StoreCacheControl => 84,
        NamedMaximumNumberOfRegisters => 85,
        RawAccessChainOperands => 86,
        TensorClampMode => 88,
        CooperativeMatrixReduce => 89,
        TensorAddressingOperands => 90,
        MatrixMultiplyAccumulateOperands => 91,
        CooperativeVectorMatrixLayout => 93,
        ComponentType => 94,
        TensorOperands => 103,
        // The rest are pairs, or describe the values of ids.
        _ => 0,
    }
}

/// The set's number in `spv_ext_inst_type_t`.
pub fn ext_inst_type(set: ExtSet) -> u32 {
    use ExtSet::*;
    match set {
        Unknown => 0,
        Glsl => 1,
        OpenCl => 2,
        AmdExplicitVertexParameter => 3,
        AmdTrinaryMinMax => 4,
        AmdGcnShader => 5,
        AmdShaderBallot => 6,
        DebugInfo => 7,
        OpenClDebugInfo => 8,
        ClspvReflection => 9,
        ShaderDebugInfo => 11,
        VkspReflection => 12,
        Tosa => 13,
        ArmMotionEngine => 14,
        DebugPrintf => 16,
        DebugBreak | OtherNonSemantic => 17,
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOperandIsConcrete(operand_type: u32) -> bool {
    let is_optional_or_variable = matches!(operand_type, 42..=55 | 76 | 78 | 87 | 92 | 104..=106);
    (1..OPERAND_TYPE_COUNT).contains(&operand_type) && !is_optional_or_variable
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOperandIsConcreteMask(operand_type: u32) -> bool {
    matches!(operand_type, 35..=41 | 56 | 61 | 77 | 86 | 89..=91 | 103)
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOpcodeString(opcode: u32) -> *const c_char {
    // The grammar's names have no terminating nulls.
    static NAMES: LazyLock<Vec<(u32, CString)>> = LazyLock::new(|| {
        let name = |op: Op| Some((op.0.into(), c_string(op.info()?.name().strip_prefix("Op")?)));
        Op::all().filter_map(name).collect()
    });
    NAMES.binary_search_by_key(&opcode, |name| name.0).map_or(c"unknown", |row| &NAMES[row].1).as_ptr()
}
