//! Every variant of each enum.

use spirv_tools::error::MessageLevel;
use spirv_tools::{SpirvResult, TargetEnv, opt::Passes, val::ValidatorLimits};

macro_rules! every {
    ($list:ident: $type:ident = $($variant:ident,)*) => {
        pub const $list: &[$type] = &[$($type::$variant),*];
        // This compiles only if none is left out.
        const _: fn($type) = |($($type::$variant)|*)| ();
    };
}

every!(PASSES: Passes =
    AggressiveDCE, AmdExtToKhr, BlockMerge, ConditionalConstantPropagation, CFGCleanup, CodeSinking,
    CombineAccessChains, CompactIds, ConvertRelaxedToHalf, CopyPropagateArrays, DeadBranchElim, DeadInsertElim,
    DeadVariableElimination, DescriptorScalarReplacement, EliminateDeadConstant, EliminateDeadFunctions,
    EliminateDeadMembers, FixStorageClass, FlattenDecoration, FoldSpecConstantOpAndComposite,
    FreezeSpecConstantValue, GraphicsRobustAccess, IfConversion, InlineExhaustive, InlineOpaque, InsertExtractElim,
    InterpolateFixup, LocalAccessChainConvert, LocalMultiStoreElim, LocalRedundancyElimination,
    LocalSingleBlockLoadStoreElim, LocalSingleStoreElim, LoopInvariantCodeMotion, LoopPeeling, LoopUnswitch,
    MergeReturn, Null, PrivateToLocal, PropagateLineInfo, ReduceLoadSize, RedundancyElimination,
    RedundantLineInfoElim, RelaxFloatOps, RemoveDuplicates, RemoveUnusedInterfaceVariables, ReplaceInvalidOpcode,
    Simplification, SSARewrite, StrengthReduction, StripDebugInfo, StripNonSemanticInfo, UnifyConstant,
    UpgradeMemoryModel, VectorDCE, Workaround1209, WrapOpKill,
);

every!(ENVIRONMENTS: TargetEnv =
    Universal_1_0, Vulkan_1_0, Universal_1_1, OpenCL_2_1, OpenCL_2_2, OpenGL_4_0, OpenGL_4_1, OpenGL_4_2,
    OpenGL_4_3, OpenGL_4_5, Universal_1_2, OpenCL_1_2, OpenCLEmbedded_1_2, OpenCL_2_0, OpenCLEmbedded_2_0,
    OpenCLEmbedded_2_1, OpenCLEmbedded_2_2, Universal_1_3, Vulkan_1_1, WebGPU_0_DEPRECATED, Universal_1_4,
    Vulkan_1_1_Spirv_1_4, Universal_1_5, Vulkan_1_2, Universal_1_6, Vulkan_1_3, Vulkan_1_4,
);

every!(RESULTS: SpirvResult =
    Success, Unsupported, EndOfStream, Warning, FailedMatch, RequestedTermination, InternalError, OutOfMemory,
    InvalidPointer, InvalidBinary, InvalidText, InvalidTable, InvalidValue, InvalidDiagnostic, InvalidLookup,
    InvalidId, InvalidCfg, InvalidLayout, InvalidCapability, InvalidData, MissingExtension, WrongVersion,
);

every!(LIMITS: ValidatorLimits =
    StructMembers, StructDepth, LocalVariables, GlobalVariables, SwitchBranches, FunctionArgs,
    ControlFlowNestingDepth, AccessChainIndexes, IdBound,
);

every!(LEVELS: MessageLevel =
    Fatal, InternalError, Error, Warning, Info, Debug,
);
