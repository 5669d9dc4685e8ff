// spvopt's linker in C++11, source-compatible with SPIRV-Tools 2026.4. All of it is inline over the C library.

#ifndef INCLUDE_SPIRV_TOOLS_LINKER_HPP_
#define INCLUDE_SPIRV_TOOLS_LINKER_HPP_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "libspirv.hpp"

namespace spvtools {

// Every switch starts off.
class LinkerOptions {
 public:
  // The exports stay, so that the result can be linked again.
  bool GetCreateLibrary() const { return is_library_; }
  void SetCreateLibrary(bool on) { is_library_ = on; }

  // The imports that no module exports stay.
  bool GetAllowPartialLinkage() const { return is_partial_; }
  void SetAllowPartialLinkage(bool on) { is_partial_ = on; }

  // A pointer parameter of an imported function may have another pointee than the export's. Calls cast it.
  bool GetAllowPtrTypeMismatch() const { return casts_pointers_; }
  void SetAllowPtrTypeMismatch(bool on) { casts_pointers_ = on; }

  // The modules may differ in their version of SPIR-V. The result has the highest.
  bool GetUseHighestVersion() const { return mixes_versions_; }
  void SetUseHighestVersion(bool on) { mixes_versions_ = on; }

  // Ids are verified either way.
  bool GetVerifyIds() const { return verifies_ids_; }
  void SetVerifyIds(bool on) { verifies_ids_ = on; }

  // What messages call the modules, in order.
  std::vector<std::string> GetInFiles() const { return names_; }
  void SetInFiles(std::vector<std::string> names) { names_ = std::move(names); }

  // spvopt does not make function variants: with any of these set, Link fails with SPV_ERROR_INVALID_VALUE.
  std::string GetFnVarTargetsCsv() const { return variant_targets_; }
  void SetFnVarTargetsCsv(std::string csv) { variant_targets_ = std::move(csv); }
  std::string GetFnVarArchitecturesCsv() const { return variant_architectures_; }
  void SetFnVarArchitecturesCsv(std::string csv) { variant_architectures_ = std::move(csv); }
  bool GetHasFnVarCapabilities() const { return has_variant_capabilities_; }
  void SetHasFnVarCapabilities(bool on) { has_variant_capabilities_ = on; }

 private:
  bool is_library_ = false, is_partial_ = false, casts_pointers_ = false, mixes_versions_ = false;
  bool verifies_ids_ = false, has_variant_capabilities_ = false;
  std::string variant_targets_, variant_architectures_;
  std::vector<std::string> names_;
};

namespace spvopt_detail {

inline uint32_t LinkBits(const LinkerOptions& options) {
  const auto bit = [](bool on, spvopt_link_options_t option) { return on ? static_cast<uint32_t>(option) : 0u; };
  const bool has_variants = options.GetHasFnVarCapabilities() || !options.GetFnVarTargetsCsv().empty() ||
                            !options.GetFnVarArchitecturesCsv().empty();
  return bit(options.GetCreateLibrary(), SPVOPT_LINK_CREATE_LIBRARY) |
         bit(options.GetAllowPartialLinkage(), SPVOPT_LINK_ALLOW_PARTIAL_LINKAGE) |
         bit(options.GetAllowPtrTypeMismatch(), SPVOPT_LINK_ALLOW_POINTER_MISMATCH) |
         bit(options.GetUseHighestVersion(), SPVOPT_LINK_USE_HIGHEST_VERSION) |
         bit(has_variants, SPVOPT_LINK_FUNCTION_VARIANTS);
}

}  // namespace spvopt_detail

// Joins modules into one, and binds each import to the export of its name. The modules need not be valid; if they all
// are, so is the result. Sizes count words. A failure goes to the context's consumer, and leaves `linked` as it was.
inline spv_result_t Link(const Context& context, const uint32_t* const* modules, const size_t* sizes, size_t count,
                         std::vector<uint32_t>* linked, const LinkerOptions& options = LinkerOptions()) {
  const std::vector<std::string> names = options.GetInFiles();
  std::vector<spvopt_link_input_t> inputs;
  for (size_t i = 0; modules && sizes && i < count; ++i) {
    inputs.push_back({modules[i], sizes[i], i < names.size() ? names[i].c_str() : nullptr});
  }
  spv_binary binary = nullptr;
  const spv_result_t result = spvoptLink(context.CContext(), inputs.data(), inputs.size(),
                                         spvopt_detail::LinkBits(options), linked ? &binary : nullptr, nullptr);
  const spvopt_detail::Owned<spv_binary_t> owner(binary);
  if (binary) linked->assign(binary->code, binary->code + binary->wordCount);
  return result;
}

inline spv_result_t Link(const Context& context, const std::vector<std::vector<uint32_t>>& modules,
                         std::vector<uint32_t>* linked, const LinkerOptions& options = LinkerOptions()) {
  std::vector<const uint32_t*> starts;
  std::vector<size_t> sizes;
  for (const std::vector<uint32_t>& words : modules) {
    starts.push_back(words.data());
    sizes.push_back(words.size());
  }
  return Link(context, starts.data(), sizes.data(), modules.size(), linked, options);
}

}  // namespace spvtools

#endif
