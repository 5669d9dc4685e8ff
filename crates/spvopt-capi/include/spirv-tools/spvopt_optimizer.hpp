// The Optimizer class. Include optimizer.hpp instead of this file.

#ifndef INCLUDE_SPIRV_TOOLS_SPVOPT_OPTIMIZER_HPP_
#define INCLUDE_SPIRV_TOOLS_SPVOPT_OPTIMIZER_HPP_

#include <functional>
#include <memory>
#include <ostream>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "libspirv.hpp"

namespace spvtools {
namespace spvopt_detail {

// A C optimizer that is being given its passes. Each run has its own, since a pass may read its caller's data as it
// stands by then.
class Job {
 public:
  Job(spv_target_env env, const MessageConsumer& consumer) : optimizer_(spvOptimizerCreate(env)), consumer_(consumer) {
    if (consumer_) spvoptOptimizerSetMessageConsumer(get(), &Forward, this);
  }
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  spv_optimizer_t* get() const { return optimizer_.get(); }
  const MessageConsumer& consumer() const { return consumer_; }

  bool AddFlag(const std::string& flag, bool preserve_interface) {
    const char* text = flag.c_str();
    const bool succeeded = preserve_interface
                               ? spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(get(), &text, 1)
                               : spvOptimizerRegisterPassFromFlag(get(), text);
    barrier_.Rethrow();
    return succeeded;
  }

  void SetInput(const uint32_t* words, size_t word_count, spv_optimizer_options options) {
    words_ = words;
    word_count_ = word_count;
    options_ = options;
  }

  // False where the passes are only being listed.
  bool HasInput() const { return options_ != nullptr; }

  // Runs the passes so far on the input.
  bool Run(std::vector<uint32_t>* output) {
    spv_binary made = nullptr;
    spvOptimizerRun(get(), words_, word_count_, output ? &made : nullptr, options_);
    const Owned<spv_binary_t> owner(made);
    barrier_.Rethrow();
    if (made) output->assign(made->code, made->code + made->wordCount);
    return made != nullptr;
  }

  void Print(std::ostream* modules, std::ostream* times) {
    modules_ = modules;
    times_ = times;
    spvoptOptimizerSetPrintAll(get(), modules ? &Write<&Job::modules_> : nullptr, this);
    spvoptOptimizerSetTimeReport(get(), times ? &Write<&Job::times_> : nullptr, this);
  }

 private:
  static void Forward(void* data, spv_message_level_t level, const char* source, const spv_position_t* position,
                      const char* message) {
    Job& self = *static_cast<Job*>(data);
    self.barrier_.Run([&] { return self.consumer_(level, source, *position, message), SPV_SUCCESS; });
  }

  template <std::ostream* Job::*stream>
  static void Write(void* data, const char* text) {
    Job& self = *static_cast<Job*>(data);
    self.barrier_.Run([&] { return *(self.*stream) << text, SPV_SUCCESS; });
  }

  Owned<spv_optimizer_t> optimizer_;
  const MessageConsumer& consumer_;
  Barrier barrier_;
  const uint32_t* words_ = nullptr;
  size_t word_count_ = 0;
  spv_optimizer_options options_ = nullptr;
  std::ostream* modules_ = nullptr;
  std::ostream* times_ = nullptr;
};

// Adds passes to a job, and returns whether it could.
using Step = std::function<bool(Job&)>;

}  // namespace spvopt_detail

// A list of passes, which can be run on any number of modules. Messages go to the consumer, if there is one.
// With preserve_interface, the passes being added keep every variable that an entry point lists.
class Optimizer {
 public:
  // What a Create...Pass function returns. It can be moved, but not copied.
  struct PassToken {
    struct Impl {
      spvopt_detail::Step step;
    };

    PassToken(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
    std::unique_ptr<Impl> impl_;
  };

  explicit Optimizer(spv_target_env env) : impl_(new Impl) { SetTargetEnv(env); }
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  void SetTargetEnv(const spv_target_env env) { impl_->env = env; }
  void SetMessageConsumer(MessageConsumer receiver) { impl_->consumer = std::move(receiver); }
  const MessageConsumer& consumer() const { return impl_->consumer; }

  // A pass with a wrong argument makes Run fail.
  Optimizer& RegisterPass(PassToken&& pass) {
    if (const auto taken = std::move(pass.impl_)) impl_->steps.push_back(std::move(taken->step));
    return *this;
  }

  Optimizer& RegisterPerformancePasses() { return RegisterPerformancePasses(false); }
  Optimizer& RegisterPerformancePasses(bool preserve_interface) { return AddFlag("-O", preserve_interface); }
  Optimizer& RegisterSizePasses() { return RegisterSizePasses(false); }
  Optimizer& RegisterSizePasses(bool preserve_interface) { return AddFlag("-Os", preserve_interface); }
  Optimizer& RegisterLegalizationPasses() { return RegisterLegalizationPasses(false); }
  Optimizer& RegisterLegalizationPasses(bool preserve_interface) {
    return AddFlag("--legalize-hlsl", preserve_interface);
  }

  // Adds the pass that a flag such as "--scalar-replacement=50" names, or tells the consumer why it cannot.
  bool RegisterPassFromFlag(const std::string& flag) { return RegisterPassFromFlag(flag, false); }
  bool RegisterPassFromFlag(const std::string& flag, bool preserve_interface) {
    if (!spvopt_detail::Job(impl_->env, consumer()).AddFlag(flag, preserve_interface)) return false;
    AddFlag(flag, preserve_interface);
    return true;
  }

  // Stops at the first flag that is wrong.
  bool RegisterPassesFromFlags(const std::vector<std::string>& flags) { return RegisterPassesFromFlags(flags, false); }
  bool RegisterPassesFromFlags(const std::vector<std::string>& flags, bool preserve_interface) {
    for (const std::string& flag : flags) {
      if (!RegisterPassFromFlag(flag, preserve_interface)) return false;
    }
    return true;
  }

  // Whether it is spelt like a flag, known or not. If it isn't, the consumer is told.
  bool FlagHasValidForm(const std::string& flag) const {
    const bool is_long = flag.size() > 2 && flag.compare(0, 2, "--") == 0;
    return is_long || spvopt_detail::Job(impl_->env, consumer()).AddFlag(flag, false);
  }

  // The names last as long as the optimizer. A recipe is several passes.
  std::vector<const char*> GetPassNames() const {
    const MessageConsumer silence;
    spvopt_detail::Job job(impl_->env, silence);
    for (const auto& step : impl_->steps) step(job);
    struct Listing {
      std::set<std::string>& storage;
      std::vector<const char*> names;
    } listing{impl_->names, {}};
    const spvopt_text_fn_t add = [](void* data, const char* name) {
      Listing& list = *static_cast<Listing*>(data);
      list.names.push_back(list.storage.insert(name).first->c_str());
    };
    spvoptOptimizerVisitPassNames(job.get(), add, &listing);
    return listing.names;
  }

  // Shows the module before each pass and after the last. Null turns that off.
  Optimizer& SetPrintAll(std::ostream* out) {
    impl_->modules = out;
    return *this;
  }

  // Shows each pass's time. Null turns that off.
  Optimizer& SetTimeReport(std::ostream* out) {
    impl_->times = out;
    return *this;
  }

  Optimizer& SetValidateAfterAll(bool on) {
    impl_->validates_after_all = on;
    return *this;
  }

  // The words may be those of the output vector, which a failure leaves as it was.
  bool Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized) const {
    return Run(words, word_count, optimized, OptimizerOptions());
  }

  bool Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized, const ValidatorOptions& rules,
           bool skip_validation) const {
    OptimizerOptions options;
    options.set_validator_options(rules);
    options.set_run_validator(!skip_validation);
    return Run(words, word_count, optimized, options);
  }

  bool Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized,
           spv_optimizer_options options) const {
    spvopt_detail::Job job(impl_->env, consumer());
    job.SetInput(words, word_count, options);
    for (const auto& step : impl_->steps) {
      if (!step(job)) return false;
    }
    spvoptOptimizerSetValidateAfterAll(job.get(), impl_->validates_after_all);
    job.Print(impl_->modules, impl_->times);
    return job.Run(optimized);
  }

 private:
  Optimizer& AddFlag(const std::string& flag, bool preserve_interface) {
    impl_->steps.push_back([=](spvopt_detail::Job& job) { return job.AddFlag(flag, preserve_interface); });
    return *this;
  }

  struct Impl {
    spv_target_env env = SPV_ENV_UNIVERSAL_1_6;
    MessageConsumer consumer;
    std::vector<spvopt_detail::Step> steps;
    std::set<std::string> names;
    std::ostream* modules = nullptr;
    std::ostream* times = nullptr;
    bool validates_after_all = false;
  };

  // One pointer, as in SPIRV-Tools, so that code compiled against its headers reserves the right space.
  std::unique_ptr<Impl> impl_;
};

}  // namespace spvtools

#endif
