// spvopt's assembler, disassembler, validator and options in C++11, source-compatible with SPIRV-Tools 2026.4.
// All of it is inline over the C library, so it suits any compiler and standard library. libspirv.h has the details.

#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_
#define INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "libspirv.h"
#include "spvopt.h"

namespace spvtools {

// Takes the level, the source, the position and the message. None of them outlives the call.
using MessageConsumer = std::function<void(spv_message_level_t, const char*, const spv_position_t&, const char*)>;
using HeaderParser = std::function<spv_result_t(const spv_endianness_t, const spv_parsed_header_t&)>;
using InstructionParser = std::function<spv_result_t(const spv_parsed_instruction_t&)>;

// No part of the interface.
namespace spvopt_detail {

struct Destroy {
  void operator()(spv_binary binary) const { spvBinaryDestroy(binary); }
  void operator()(spv_diagnostic diagnostic) const { spvDiagnosticDestroy(diagnostic); }
  void operator()(spv_optimizer_options options) const { spvOptimizerOptionsDestroy(options); }
  void operator()(spv_optimizer_t* optimizer) const { spvOptimizerDestroy(optimizer); }
  void operator()(spv_text text) const { spvTextDestroy(text); }
  void operator()(spv_validator_options options) const { spvValidatorOptionsDestroy(options); }
};

template <class T>
using Owned = std::unique_ptr<T, Destroy>;

// Holds back a callback's exception until the C library has returned.
class Barrier {
 public:
  template <class Work>
  spv_result_t Run(Work work) noexcept {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
      return thrown_ ? SPV_REQUESTED_TERMINATION : work();
    } catch (...) {
      thrown_ = std::current_exception();
      return SPV_REQUESTED_TERMINATION;
    }
#else
    return work();
#endif
  }

  void Rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  std::exception_ptr thrown_;
};

// Makes a C call that takes a diagnostic, and gives a failure to the consumer.
template <class Call>
bool Report(const MessageConsumer& consumer, Call call) {
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t result = call(&diagnostic);
  const Owned<spv_diagnostic_t> owner(diagnostic);
  if (diagnostic && consumer) consumer(SPV_MSG_ERROR, "input", diagnostic->position, diagnostic->error);
  return result == SPV_SUCCESS;
}

}  // namespace spvopt_detail

// Owns an spv_context.
class Context {
 public:
  explicit Context(spv_target_env env) : context_(spvContextCreate(env)) {}
  Context(Context&& other) noexcept { *this = std::move(other); }
  ~Context() { spvContextDestroy(context_); }

  Context& operator=(Context&& other) noexcept {
    if (this != &other) {
      spvContextDestroy(context_);
      context_ = other.context_;
      other.context_ = nullptr;
      consumer_ = std::move(other.consumer_);
    }
    return *this;
  }

  // Receives the failures of the C calls that are given no diagnostic. It must not throw.
  void SetMessageConsumer(MessageConsumer consumer) {
    consumer_.reset(new MessageConsumer(std::move(consumer)));
    spvoptContextSetMessageConsumer(context_, *consumer_ ? &Forward : nullptr, consumer_.get());
  }

  spv_context& CContext() { return context_; }
  const spv_context& CContext() const { return context_; }

 private:
  static void Forward(void* consumer, spv_message_level_t level, const char* source, const spv_position_t* position,
                      const char* message) {
    [&]() noexcept { (*static_cast<MessageConsumer*>(consumer))(level, source, *position, message); }();
  }

  spv_context context_ = nullptr;
  // On the heap, so that its address survives a move.
  std::unique_ptr<MessageConsumer> consumer_;
};

// Owns an spv_validator_options.
class ValidatorOptions {
 public:
  ValidatorOptions() : options_(spvValidatorOptionsCreate()) {}
  operator spv_validator_options() const { return options_.get(); }

  void SetUniversalLimit(spv_validator_limit which, uint32_t limit) {
    spvValidatorOptionsSetUniversalLimit(*this, which, limit);
  }
  void SetFriendlyNames(bool on) { spvValidatorOptionsSetFriendlyNames(*this, on); }
  void SetRelaxStructStore(bool on) { spvValidatorOptionsSetRelaxStoreStruct(*this, on); }
  void SetRelaxLogicalPointer(bool on) { spvValidatorOptionsSetRelaxLogicalPointer(*this, on); }
  void SetBeforeHlslLegalization(bool on) { spvValidatorOptionsSetBeforeHlslLegalization(*this, on); }
  void SetRelaxBlockLayout(bool on) { spvValidatorOptionsSetRelaxBlockLayout(*this, on); }
  void SetUniformBufferStandardLayout(bool on) { spvValidatorOptionsSetUniformBufferStandardLayout(*this, on); }
  void SetScalarBlockLayout(bool on) { spvValidatorOptionsSetScalarBlockLayout(*this, on); }
  void SetWorkgroupScalarBlockLayout(bool on) { spvValidatorOptionsSetWorkgroupScalarBlockLayout(*this, on); }
  void SetSkipBlockLayout(bool on) { spvValidatorOptionsSetSkipBlockLayout(*this, on); }
  void SetAllowLocalSizeId(bool on) { spvValidatorOptionsSetAllowLocalSizeId(*this, on); }
  void SetAllowOffsetTextureOperand(bool on) { spvValidatorOptionsSetAllowOffsetTextureOperand(*this, on); }
  void SetAllowVulkan32BitBitwise(bool on) { spvValidatorOptionsSetAllowVulkan32BitBitwise(*this, on); }

  void SetBufferDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetBufferDescriptorLayout(*this, size, alignment);
  }
  void SetImageDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetImageDescriptorLayout(*this, size, alignment);
  }
  void SetSamplerDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetSamplerDescriptorLayout(*this, size, alignment);
  }
  void SetTensorDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetTensorDescriptorLayout(*this, size, alignment);
  }

 private:
  spvopt_detail::Owned<spv_validator_options_t> options_;
};

// Owns an spv_optimizer_options.
class OptimizerOptions {
 public:
  OptimizerOptions() : options_(spvOptimizerOptionsCreate()) {}
  operator spv_optimizer_options() const { return options_.get(); }

  void set_run_validator(bool on) { spvOptimizerOptionsSetRunValidator(*this, on); }
  void set_validator_options(const ValidatorOptions& rules) { spvOptimizerOptionsSetValidatorOptions(*this, rules); }
  void set_max_id_bound(uint32_t bound) { spvOptimizerOptionsSetMaxIdBound(*this, bound); }
  void set_preserve_bindings(bool on) { spvOptimizerOptionsSetPreserveBindings(*this, on); }
  void set_preserve_spec_constants(bool on) { spvOptimizerOptionsSetPreserveSpecConstants(*this, on); }

 private:
  spvopt_detail::Owned<spv_optimizer_options_t> options_;
};

// Assembles, disassembles, parses and validates. A call that fails returns false, tells the consumer why, and leaves
// its output as it was.
class SpirvTools {
 public:
  enum {
    kDefaultAssembleOption = SPV_TEXT_TO_BINARY_OPTION_NONE,
    kDefaultDisassembleOption = SPV_BINARY_TO_TEXT_OPTION_NO_HEADER | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES
  };

  explicit SpirvTools(spv_target_env env) : context_(env) {}
  SpirvTools(const SpirvTools&) = delete;
  SpirvTools& operator=(const SpirvTools&) = delete;

  // Whether it was given a real environment.
  bool IsValid() const { return context_.CContext() != nullptr; }
  void SetMessageConsumer(MessageConsumer consumer) { consumer_ = std::move(consumer); }

  bool Assemble(const std::string& text, std::vector<uint32_t>* binary,
                uint32_t options = kDefaultAssembleOption) const {
    return Assemble(text.data(), text.size(), binary, options);
  }

  bool Assemble(const char* text, size_t length, std::vector<uint32_t>* binary,
                uint32_t options = kDefaultAssembleOption) const {
    spv_binary made = nullptr;
    const bool succeeded = spvopt_detail::Report(consumer_, [&](spv_diagnostic* diagnostic) {
      return spvTextToBinaryWithOptions(context_.CContext(), text, length, options, binary ? &made : nullptr,
                                        diagnostic);
    });
    const spvopt_detail::Owned<spv_binary_t> owner(made);
    if (made) binary->assign(made->code, made->code + made->wordCount);
    return succeeded;
  }

  bool Disassemble(const std::vector<uint32_t>& binary, std::string* text,
                   uint32_t options = kDefaultDisassembleOption) const {
    return Disassemble(binary.data(), binary.size(), text, options);
  }

  bool Disassemble(const uint32_t* words, size_t word_count, std::string* text,
                   uint32_t options = kDefaultDisassembleOption) const {
    spv_text made = nullptr;
    const bool succeeded = spvopt_detail::Report(consumer_, [&](spv_diagnostic* diagnostic) {
      return spvBinaryToText(context_.CContext(), words, word_count, options, text ? &made : nullptr, diagnostic);
    });
    const spvopt_detail::Owned<spv_text_t> owner(made);
    if (made) text->assign(made->str, made->length);
    return succeeded;
  }

  // As spvBinaryParse. Given a diagnostic, a failure goes there instead of to the consumer.
  bool Parse(const std::vector<uint32_t>& binary, const HeaderParser& on_header,
             const InstructionParser& on_instruction, spv_diagnostic* diagnostic = nullptr) {
    Parsers parsers{on_header, on_instruction, {}};
    const auto parse = [&](spv_diagnostic* out) {
      return spvBinaryParse(context_.CContext(), &parsers, binary.data(), binary.size(),
                            on_header ? &Parsers::Header : nullptr, on_instruction ? &Parsers::Instruction : nullptr,
                            out);
    };
    const bool succeeded = diagnostic ? parse(diagnostic) == SPV_SUCCESS : spvopt_detail::Report(consumer_, parse);
    parsers.barrier.Rethrow();
    return succeeded;
  }

  bool Validate(const std::vector<uint32_t>& binary) const { return Validate(binary.data(), binary.size()); }

  bool Validate(const uint32_t* words, size_t word_count) const {
    return Validate(words, word_count, ValidatorOptions());
  }

  bool Validate(const uint32_t* words, size_t word_count, spv_validator_options options) const {
    spv_const_binary_t binary{words, word_count};
    return spvopt_detail::Report(consumer_, [&](spv_diagnostic* diagnostic) {
      return spvValidateWithOptions(context_.CContext(), options, &binary, diagnostic);
    });
  }

 private:
  struct Parsers {
    const HeaderParser& on_header;
    const InstructionParser& on_instruction;
    spvopt_detail::Barrier barrier;

    static spv_result_t Header(void* data, spv_endianness_t order, uint32_t magic, uint32_t version,
                               uint32_t generator, uint32_t bound, uint32_t reserved) {
      Parsers& self = *static_cast<Parsers*>(data);
      return self.barrier.Run([&] { return self.on_header(order, {magic, version, generator, bound, reserved}); });
    }

    static spv_result_t Instruction(void* data, const spv_parsed_instruction_t* instruction) {
      Parsers& self = *static_cast<Parsers*>(data);
      return self.barrier.Run([&] { return self.on_instruction(*instruction); });
    }
  };

  Context context_;
  MessageConsumer consumer_;
};

}  // namespace spvtools

#endif
