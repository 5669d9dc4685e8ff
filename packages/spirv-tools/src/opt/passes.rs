//! The passes that can be registered one by one.

macro_rules! passes {
    ($($(#[$doc:meta])* $variant:ident $(= $flag:literal)?,)*) => {
        /// A pass, with the flag that `spvopt --help=FLAG` describes it under.
        #[derive(Clone, Copy, Debug)]
        #[repr(C)]
        pub enum Passes {
            $($(#[$doc])* $(#[doc = concat!("`", $flag, "`")])? $variant,)*
        }

        /// In the order of the passes' numbers.
        const FLAGS: &[&[&str]] = &[$(&[$($flag)?]),*];
    };
}

passes! {
    AggressiveDCE = "--eliminate-dead-code-aggressive",
    AmdExtToKhr = "--amd-ext-to-khr",
    BlockMerge = "--merge-blocks",
    ConditionalConstantPropagation = "--ccp",
    CFGCleanup = "--cfg-cleanup",
    CodeSinking = "--code-sink",
    CombineAccessChains = "--combine-access-chains",
    CompactIds = "--compact-ids",
    ConvertRelaxedToHalf = "--convert-relaxed-to-half",
    CopyPropagateArrays = "--copy-propagate-arrays",
    DeadBranchElim = "--eliminate-dead-branches",
    DeadInsertElim = "--eliminate-dead-inserts",
    DeadVariableElimination = "--eliminate-dead-variables",
    DescriptorScalarReplacement = "--descriptor-scalar-replacement",
    EliminateDeadConstant = "--eliminate-dead-const",
    EliminateDeadFunctions = "--eliminate-dead-functions",
    EliminateDeadMembers = "--eliminate-dead-members",
    FixStorageClass = "--fix-storage-class",
    FlattenDecoration = "--flatten-decorations",
    FoldSpecConstantOpAndComposite = "--fold-spec-const-op-composite",
    FreezeSpecConstantValue = "--freeze-spec-const",
    GraphicsRobustAccess = "--graphics-robust-access",
    IfConversion = "--if-conversion",
    InlineExhaustive = "--inline-entry-points-exhaustive",
    InlineOpaque = "--inline-entry-points-opaque",
    InsertExtractElim = "--eliminate-insert-extract",
    InterpolateFixup = "--interpolate-fixup",
    LocalAccessChainConvert = "--convert-local-access-chains",
    LocalMultiStoreElim = "--eliminate-local-multi-store",
    LocalRedundancyElimination = "--local-redundancy-elimination",
    LocalSingleBlockLoadStoreElim = "--eliminate-local-single-block",
    LocalSingleStoreElim = "--eliminate-local-single-store",
    LoopInvariantCodeMotion = "--loop-invariant-code-motion",
    LoopPeeling = "--loop-peeling",
    LoopUnswitch = "--loop-unswitch",
    MergeReturn = "--merge-return",
    /// Does nothing.
    Null,
    PrivateToLocal = "--private-to-local",
    /// Always done: every instruction keeps its line.
    PropagateLineInfo,
    ReduceLoadSize = "--reduce-load-size",
    RedundancyElimination = "--redundancy-elimination",
    /// Always done: only the line instructions that are needed are written.
    RedundantLineInfoElim,
    RelaxFloatOps = "--relax-float-ops",
    RemoveDuplicates = "--remove-duplicates",
    RemoveUnusedInterfaceVariables = "--remove-unused-interface-variables",
    ReplaceInvalidOpcode = "--replace-invalid-opcode",
    Simplification = "--simplify-instructions",
    SSARewrite = "--ssa-rewrite",
    StrengthReduction = "--strength-reduction",
    StripDebugInfo = "--strip-debug",
    StripNonSemanticInfo = "--strip-nonsemantic",
    UnifyConstant = "--unify-const",
    UpgradeMemoryModel = "--upgrade-memory-model",
    VectorDCE = "--vector-dce",
    Workaround1209 = "--workaround-1209",
    WrapOpKill = "--wrap-opkill",
}

impl Passes {
    pub(super) fn flag(self) -> Option<&'static str> {
        FLAGS[self as usize].first().copied()
    }
}

#[test]
fn spvopt_has_every_pass() {
    for flag in FLAGS.concat() {
        assert!(spvopt::Optimizer::new().pass(flag).is_ok(), "{flag}");
    }
}
