// spvopt_variants.h in C++11, which has the details. All of it is inline, and a failure is a result, not an exception.

#ifndef INCLUDE_SPIRV_TOOLS_SPVOPT_VARIANTS_HPP_
#define INCLUDE_SPIRV_TOOLS_SPVOPT_VARIANTS_HPP_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "libspirv.hpp"
#include "spvopt_variants.h"

namespace spvopt {

using Words = std::vector<uint32_t>;
using Flags = std::vector<std::string>;
using Constant = spvopt_constant_t;

template <class T>
struct Result {
  // Whether there is a value. Without one, `value` is empty.
  explicit operator bool() const { return status == SPV_SUCCESS; }

  T value = T();
  spv_result_t status = SPV_SUCCESS;
  std::string error;
  // The position in the module of the instruction at fault, from 1, or 0.
  size_t instruction = 0;
  std::vector<std::string> warnings;
};

// No part of the interface.
namespace detail {

template <class T>
using IfInteger = typename std::enable_if<std::is_integral<T>::value, bool>::type;

// Makes a C call with a context of its own, so that its messages are apart from other threads'.
template <class T, class Work>
Result<T> Call(Work work) {
  Result<T> result;
  spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  context.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t& at, const char* text) {
    if (level == SPV_MSG_WARNING) return result.warnings.push_back(text);
    result.error = text;
    result.instruction = at.index;
  });
  result.status = work(context.CContext(), result.value);
  return result;
}

template <class Work>
Result<Words> CallForWords(Work work) {
  return Call<Words>([&](spv_const_context context, Words& words) {
    spv_binary binary = nullptr;
    const spv_result_t status = work(context, &binary);
    const spvtools::spvopt_detail::Owned<spv_binary_t> owner(binary);
    if (binary) words.assign(binary->code, binary->code + binary->wordCount);
    return status;
  });
}

inline std::vector<const char*> Pointers(const Flags& flags) {
  std::vector<const char*> pointers;
  for (const std::string& flag : flags) pointers.push_back(flag.c_str());
  return pointers;
}

}  // namespace detail

// A constant's id or its name.
class Key {
 public:
  template <class T, detail::IfInteger<T> = true>
  Key(T id) : text_(std::to_string(id)) {}
  Key(const char* name) : text_(name ? name : "") {}
  Key(std::string name) : text_(std::move(name)) {}

 private:
  friend class Value;
  // The library takes an id in this form too, and so sees one that is out of range.
  std::string text_;
};

// A constant and a value for it, such as {"TILE", 64}, {3, true} or {"SCALE", "0x1p-3"}.
class Value {
 public:
  template <class T, detail::IfInteger<T> = true>
  Value(Key key, T number) : Value(std::is_signed<T>::value ? SPVOPT_VALUE_SIGNED : SPVOPT_VALUE_UNSIGNED, key) {
    if (std::is_signed<T>::value) {
      value_.as.signed_integer = static_cast<int64_t>(number);
    } else {
      value_.as.unsigned_integer = static_cast<uint64_t>(number);
    }
  }
  Value(Key key, bool truth) : Value(SPVOPT_VALUE_BOOL, key) { value_.as.boolean = truth; }
  Value(Key key, double number) : Value(SPVOPT_VALUE_FLOAT, key) { value_.as.real = number; }
  Value(Key key, std::string text) : Value(SPVOPT_VALUE_TEXT, key) { text_ = std::move(text); }
  // Without this, a literal would become a bool.
  Value(Key key, const char* text) : Value(std::move(key), std::string(text ? text : "")) {}

  // It points into this object.
  spvopt_value_t CValue() const {
    spvopt_value_t value = value_;
    value.name = name_.c_str();
    if (value.kind == SPVOPT_VALUE_TEXT) value.as.text = text_.c_str();
    return value;
  }

 private:
  Value(spvopt_value_kind_t kind, Key& key) : name_(std::move(key.text_)) { value_.kind = kind; }

  spvopt_value_t value_ = {};
  std::string name_, text_;
};

// A module that waits for its specialization constants. Copies share it, and any number of threads may use it at once.
class Prepared {
 public:
  static Result<Prepared> Create(const uint32_t* words, size_t word_count, const Flags& flags = {"-O"}) {
    const std::vector<const char*> texts = detail::Pointers(flags);
    return detail::Call<Prepared>([&](spv_const_context context, Prepared& prepared) {
      spvopt_prepared_t* made = nullptr;
      const spv_result_t status = spvoptPrepare(context, words, word_count, texts.data(), texts.size(), &made, nullptr);
      prepared.module_.reset(made, spvoptPreparedDestroy);
      return status;
    });
  }
  static Result<Prepared> Create(const Words& words, const Flags& flags = {"-O"}) {
    return Create(words.data(), words.size(), flags);
  }

  // Their strings last as long as the module.
  std::vector<Constant> Constants() const {
    std::vector<Constant> constants;
    while (const Constant* next = spvoptPreparedGetConstant(module_.get(), constants.size())) constants.push_back(*next);
    return constants;
  }

  // The optimized module with these constants fixed. The others stay specializable.
  Result<Words> Specialize(const std::vector<Value>& values) const {
    std::vector<spvopt_value_t> plain;
    for (const Value& value : values) plain.push_back(value.CValue());
    return detail::CallForWords([&](spv_const_context context, spv_binary* variant) {
      return spvoptSpecialize(context, module_.get(), plain.data(), plain.size(), variant, nullptr);
    });
  }

  // The optimized module for a pipeline with this VkSpecializationInfo, which may be null.
  template <class Info>
  Result<Words> SpecializeForPipeline(const Info* info) const {
    if (!info) return SpecializeForPipeline(nullptr);
    std::vector<spvopt_specialization_entry_t> entries;
    for (uint32_t i = 0; info->pMapEntries && i < info->mapEntryCount; ++i) {
      entries.push_back({info->pMapEntries[i].constantID, info->pMapEntries[i].offset, info->pMapEntries[i].size});
    }
    return FromTable({info->mapEntryCount, entries.empty() ? nullptr : entries.data(), info->dataSize, info->pData});
  }
  Result<Words> SpecializeForPipeline(std::nullptr_t) const { return FromTable({0, nullptr, 0, nullptr}); }

 private:
  Result<Words> FromTable(const spvopt_specialization_info_t& table) const {
    return detail::CallForWords([&](spv_const_context context, spv_binary* variant) {
      return spvoptSpecializeForPipeline(context, module_.get(), &table, variant, nullptr);
    });
  }

  std::shared_ptr<const spvopt_prepared_t> module_;
};

using Verification = std::shared_ptr<const spvopt_verification_t>;

// Runs two modules and compares what they write. It has a value whatever the verdict.
inline Result<Verification> Verify(const Words& before, const Words& after, const Flags& flags = {}) {
  const std::vector<const char*> texts = detail::Pointers(flags);
  return detail::Call<Verification>([&](spv_const_context context, Verification& verification) {
    spvopt_verification_t* made = nullptr;
    const spv_result_t status = spvoptVerify(context, before.data(), before.size(), after.data(), after.size(),
                                             texts.data(), texts.size(), &made, nullptr);
    verification.reset(made, spvoptVerificationDestroy);
    return status;
  });
}

}  // namespace spvopt

#endif
