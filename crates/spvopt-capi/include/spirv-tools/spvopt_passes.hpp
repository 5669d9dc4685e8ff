// The Create...Pass functions. Include optimizer.hpp instead of this file.
// Nearly all stand for a flag, and `spvopt --help=FLAG` says what that does.

#ifndef INCLUDE_SPIRV_TOOLS_SPVOPT_PASSES_HPP_
#define INCLUDE_SPIRV_TOOLS_SPVOPT_PASSES_HPP_

#include <cstring>
#include <locale>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "spvopt_optimizer.hpp"

namespace spvtools {

namespace opt {
// SPIRV-Tools does not install its definition, so callers bring their own: a uint32_t set, then a uint32_t binding.
struct DescriptorSetAndBinding;
}  // namespace opt

namespace spvopt_detail {

inline Optimizer::PassToken Token(Step step) {
  return std::unique_ptr<Optimizer::PassToken::Impl>(new Optimizer::PassToken::Impl{std::move(step)});
}

inline Optimizer::PassToken Flag(const std::string& flag) {
  return Token([flag](Job& job) { return job.AddFlag(flag, false); });
}

// A limit as the flags take it: from 1, in 32 bits.
inline std::string Limit(uint64_t limit) { return std::to_string(limit < 1 ? 1 : limit > UINT32_MAX ? UINT32_MAX : limit); }

}  // namespace spvopt_detail

// ---- Passes without arguments

#define SPVOPT_PASS(function, flag) \
  inline Optimizer::PassToken function() { return spvopt_detail::Flag(flag); }

// Calls
SPVOPT_PASS(CreateInlineExhaustivePass, "--inline-entry-points-exhaustive")
SPVOPT_PASS(CreateInlineOpaquePass, "--inline-entry-points-opaque")
SPVOPT_PASS(CreateMergeReturnPass, "--merge-return")
SPVOPT_PASS(CreateWrapOpKillPass, "--wrap-opkill")
SPVOPT_PASS(CreateRemoveDontInlinePass, "--remove-dont-inline")

// Memory
SPVOPT_PASS(CreatePrivateToLocalPass, "--private-to-local")
SPVOPT_PASS(CreateSSARewritePass, "--ssa-rewrite")
SPVOPT_PASS(CreateLocalMultiStoreElimPass, "--eliminate-local-multi-store")
SPVOPT_PASS(CreateLocalSingleStoreElimPass, "--eliminate-local-single-store")
SPVOPT_PASS(CreateLocalAccessChainConvertPass, "--convert-local-access-chains")
SPVOPT_PASS(CreateCopyPropagateArraysPass, "--copy-propagate-arrays")

// Values
SPVOPT_PASS(CreateSimplificationPass, "--simplify-instructions")
SPVOPT_PASS(CreateInsertExtractElimPass, "--eliminate-insert-extract")
SPVOPT_PASS(CreateCCPPass, "--ccp")
SPVOPT_PASS(CreateRedundancyEliminationPass, "--redundancy-elimination")
SPVOPT_PASS(CreateLocalRedundancyEliminationPass, "--local-redundancy-elimination")
SPVOPT_PASS(CreateLocalSingleBlockLoadStoreElimPass, "--eliminate-local-single-block")
SPVOPT_PASS(CreateCombineAccessChainsPass, "--combine-access-chains")
SPVOPT_PASS(CreateAggressiveDCEPass, "--eliminate-dead-code-aggressive")
SPVOPT_PASS(CreateVectorDCEPass, "--vector-dce")
SPVOPT_PASS(CreateDeadInsertElimPass, "--eliminate-dead-inserts")

// Control flow
SPVOPT_PASS(CreateDeadBranchElimPass, "--eliminate-dead-branches")
SPVOPT_PASS(CreateCFGCleanupPass, "--cfg-cleanup")
SPVOPT_PASS(CreateBlockMergePass, "--merge-blocks")
SPVOPT_PASS(CreateIfConversionPass, "--if-conversion")
SPVOPT_PASS(CreateWorkaround1209Pass, "--workaround-1209")

// Loops
SPVOPT_PASS(CreateLoopPeelingPass, "--loop-peeling")
SPVOPT_PASS(CreateLoopUnswitchPass, "--loop-unswitch")
SPVOPT_PASS(CreateLoopInvariantCodeMotionPass, "--loop-invariant-code-motion")
SPVOPT_PASS(CreateStrengthReductionPass, "--strength-reduction")
SPVOPT_PASS(CreateCodeSinkingPass, "--code-sink")

// Constants
SPVOPT_PASS(CreateFreezeSpecConstantValuePass, "--freeze-spec-const")
SPVOPT_PASS(CreateFoldSpecConstantOpAndCompositePass, "--fold-spec-const-op-composite")
SPVOPT_PASS(CreateUnifyConstantPass, "--unify-const")

// Legalization
SPVOPT_PASS(CreateFixStorageClassPass, "--fix-storage-class")
SPVOPT_PASS(CreateFixFuncCallArgumentsPass, "--fix-func-call-param")
SPVOPT_PASS(CreateInterpolateFixupPass, "--interpolate-fixup")
SPVOPT_PASS(CreateLegalizeMultidimArrayPass, "--legalize-multidim-array")
SPVOPT_PASS(CreateReplaceInvalidOpcodePass, "--replace-invalid-opcode")
SPVOPT_PASS(CreateInvocationInterlockPlacementPass, "--invocation-interlock-placement")

// Resources
SPVOPT_PASS(CreateDescriptorScalarReplacementPass, "--descriptor-scalar-replacement")
SPVOPT_PASS(CreateDescriptorArrayScalarReplacementPass, "--descriptor-array-scalar-replacement")
SPVOPT_PASS(CreateDescriptorCompositeScalarReplacementPass, "--descriptor-composite-scalar-replacement")
SPVOPT_PASS(CreateReplaceDescArrayAccessUsingVarIndexPass, "--replace-desc-array-access-using-var-index")
SPVOPT_PASS(CreateSplitCombinedImageSamplerPass, "--split-combined-image-sampler")
SPVOPT_PASS(CreateResolveBindingConflictsPass, "--resolve-binding-conflicts")
SPVOPT_PASS(CreateGraphicsRobustAccessPass, "--graphics-robust-access")
SPVOPT_PASS(CreateRemoveUnusedInterfaceVariablesPass, "--remove-unused-interface-variables")
SPVOPT_PASS(CreateSpreadVolatileSemanticsPass, "--spread-volatile-semantics")
SPVOPT_PASS(CreateEliminateDeadInputComponentsSafePass, "--eliminate-dead-input-components")
SPVOPT_PASS(CreateEliminateDeadInputComponentsPass, "--eliminate-dead-input-components-unsafe")
SPVOPT_PASS(CreateEliminateDeadOutputComponentsPass, "--eliminate-dead-output-components")
SPVOPT_PASS(CreateInterfaceVariableScalarReplacementPass, "--interface-variable-scalar-replacement")

// Precision
SPVOPT_PASS(CreateRelaxFloatOpsPass, "--relax-float-ops")
SPVOPT_PASS(CreateConvertRelaxedToHalfPass, "--convert-relaxed-to-half")

// Module
SPVOPT_PASS(CreateEliminateDeadFunctionsPass, "--eliminate-dead-functions")
SPVOPT_PASS(CreateDeadVariableEliminationPass, "--eliminate-dead-variables")
SPVOPT_PASS(CreateEliminateDeadConstantPass, "--eliminate-dead-const")
SPVOPT_PASS(CreateEliminateDeadMembersPass, "--eliminate-dead-members")
SPVOPT_PASS(CreateStripDebugInfoPass, "--strip-debug")
SPVOPT_PASS(CreateStripNonSemanticInfoPass, "--strip-nonsemantic")
SPVOPT_PASS(CreateStripReflectInfoPass, "--strip-reflect")
SPVOPT_PASS(CreateCompactIdsPass, "--compact-ids")
SPVOPT_PASS(CreateCanonicalizeIdsPass, "--canonicalize-ids")
SPVOPT_PASS(CreateFlattenDecorationPass, "--flatten-decorations")
SPVOPT_PASS(CreateRemoveDuplicatesPass, "--remove-duplicates")
SPVOPT_PASS(CreateTrimCapabilitiesPass, "--trim-capabilities")
SPVOPT_PASS(CreateUpgradeMemoryModelPass, "--upgrade-memory-model")
SPVOPT_PASS(CreateAmdExtToKhrPass, "--amd-ext-to-khr")
SPVOPT_PASS(CreateConvertToUntypedPass, "--convert-to-untyped")
SPVOPT_PASS(CreateOpExtInstWithForwardReferenceFixupPass, "--fix-opextinst-opcodes")

#undef SPVOPT_PASS

// These three do nothing, here as in SPIRV-Tools.
inline Optimizer::PassToken CreateNullPass() {
  return spvopt_detail::Token([](spvopt_detail::Job&) { return true; });
}
inline Optimizer::PassToken CreatePropagateLineInfoPass() { return CreateNullPass(); }
inline Optimizer::PassToken CreateRedundantLineInfoElimPass() { return CreateNullPass(); }

// ---- Passes with arguments

// With remove_outputs, the outputs that nothing writes go too, so the next stage must not declare them.
inline Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
  return spvopt_detail::Token([=](spvopt_detail::Job& job) {
    return job.AddFlag("--eliminate-dead-code-aggressive", preserve_interface) &&
           (!remove_outputs || job.AddFlag("--eliminate-dead-outputs", preserve_interface));
  });
}

inline Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface) {
  return CreateAggressiveDCEPass(preserve_interface, false);
}

inline Optimizer::PassToken CreateScalarReplacementPass(uint32_t size_limit = 0) {
  return spvopt_detail::Flag("--scalar-replacement=" + std::to_string(size_limit));
}

inline Optimizer::PassToken CreateReduceLoadSizePass(double share = 0.9) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text.precision(17);
  text << (share < 0 ? 0 : share);
  return spvopt_detail::Flag("--reduce-load-size=" + text.str());
}

inline Optimizer::PassToken CreateLoopUnrollPass(bool fully_unroll, int factor = 0) {
  if (fully_unroll) return spvopt_detail::Flag("--loop-unroll");
  return factor == 0 ? CreateNullPass() : spvopt_detail::Flag("--loop-unroll-partial=" + std::to_string(factor));
}

inline Optimizer::PassToken CreateLoopFissionPass(size_t registers) {
  return spvopt_detail::Flag("--loop-fission=" + spvopt_detail::Limit(registers));
}

inline Optimizer::PassToken CreateLoopFusionPass(size_t registers) {
  return spvopt_detail::Flag("--loop-fusion=" + spvopt_detail::Limit(registers));
}

// The values are spelt as in assembly, by SpecId.
inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string>& values) {
  std::string pairs;
  for (const auto& value : values) pairs += std::to_string(value.first) + ":" + value.second + " ";
  return spvopt_detail::Flag("--set-spec-const-default-value=" + pairs);
}

// The values are bits, low word first. A scalar takes as many as its type has, and an array of data takes all.
inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>>& values) {
  std::unordered_map<uint32_t, std::string> texts;
  for (const auto& value : values) {
    const std::vector<uint32_t>& words = value.second;
    std::string text = "!0x";
    for (size_t digit = 8 * words.size(); digit-- > 0;) {
      text += "0123456789abcdef"[(words[digit / 8] >> (digit % 8 * 4)) & 15];
    }
    if (!words.empty()) texts[value.first] = text;
  }
  return CreateSetSpecConstantDefaultValuePass(texts);
}

// A template only so that the caller may define the type after including this.
template <class Slot = opt::DescriptorSetAndBinding>
Optimizer::PassToken CreateConvertToSampledImagePass(const std::vector<Slot>& slots) {
  std::string pairs;
  for (const Slot& slot : slots) {
    uint32_t numbers[2];
    static_assert(sizeof slot == sizeof numbers, "a slot is a descriptor set and a binding");
    std::memcpy(numbers, &slot, sizeof numbers);
    pairs += std::to_string(numbers[0]) + ":" + std::to_string(numbers[1]) + " ";
  }
  return slots.empty() ? CreateNullPass() : spvopt_detail::Flag("--convert-to-sampled-image=" + pairs);
}

inline Optimizer::PassToken CreateSwitchDescriptorSetPass(uint32_t from, uint32_t to) {
  return spvopt_detail::Flag("--switch-descriptorset=" + std::to_string(from) + ":" + std::to_string(to));
}

inline Optimizer::PassToken CreateStructPackingPass(const char* name, const char* rule) {
  return spvopt_detail::Flag("--struct-packing=" + (name && rule ? std::string(name) + ":" + rule : ""));
}

inline Optimizer::PassToken CreateModifyMaximalReconvergencePass(bool add) {
  return spvopt_detail::Flag(add ? "--modify-maximal-reconvergence=add" : "--modify-maximal-reconvergence=remove");
}

// ---- Fitting two stages together. The sets must last until the optimizer has run.

// Fills the sets as spvoptFindLiveInputs does, from the module that the passes before this one leave.
inline Optimizer::PassToken CreateAnalyzeLiveInputPass(std::unordered_set<uint32_t>* locations,
                                                       std::unordered_set<uint32_t>* built_ins) {
  return spvopt_detail::Token([=](spvopt_detail::Job& job) -> bool {
    if (!job.HasInput()) return true;
    std::vector<uint32_t> words;
    if (!job.Run(&words)) return false;
    using Sets = std::pair<std::unordered_set<uint32_t>, std::unordered_set<uint32_t>>;
    const spvopt_number_fn_t on_location = [](void* sets, uint32_t n) { static_cast<Sets*>(sets)->first.insert(n); };
    const spvopt_number_fn_t on_built_in = [](void* sets, uint32_t n) { static_cast<Sets*>(sets)->second.insert(n); };
    Sets found;
    const Context context(SPV_ENV_UNIVERSAL_1_6);
    const bool succeeded = spvopt_detail::Report(job.consumer(), [&](spv_diagnostic* diagnostic) {
      return spvoptFindLiveInputs(context.CContext(), &found, words.data(), words.size(), on_location, on_built_in,
                                  diagnostic);
    });
    if (succeeded && locations) locations->swap(found.first);
    if (succeeded && built_ins) built_ins->swap(found.second);
    return succeeded;
  });
}

// Removes the stores to outputs that are in neither set when the optimizer runs.
inline Optimizer::PassToken CreateEliminateDeadOutputStoresPass(std::unordered_set<uint32_t>* locations,
                                                                std::unordered_set<uint32_t>* built_ins) {
  return spvopt_detail::Token([=](spvopt_detail::Job& job) -> bool {
    if (!locations || !built_ins) {
      if (job.consumer()) job.consumer()(SPV_MSG_ERROR, "", {0, 0, 0}, "the sets of live inputs must not be null");
      return false;
    }
    const std::vector<uint32_t> first(locations->begin(), locations->end());
    const std::vector<uint32_t> second(built_ins->begin(), built_ins->end());
    return spvoptOptimizerRegisterDeadOutputStores(job.get(), first.data(), first.size(), second.data(), second.size());
  });
}

}  // namespace spvtools

#endif
