// Tests spvopt_variants.hpp, and through it the layouts of spvopt_variants.h.
// usage: variants SUM.spv, which is the library's example.

#include <vulkan/vulkan_core.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <spirv-tools/optimizer.hpp>
#include <spirv-tools/spvopt_variants.hpp>
#include <thread>

#define CHECK(condition) \
  ((condition) ? (void)0 : (std::fprintf(stderr, "line %d: %s\n", __LINE__, #condition), std::exit(1)))
#define SAME_PLACE(ours, vulkans, member) \
  static_assert(offsetof(ours, member) == offsetof(vulkans, member) && sizeof(ours) == sizeof(vulkans), #member)

SAME_PLACE(spvopt_specialization_entry_t, VkSpecializationMapEntry, constantID);
SAME_PLACE(spvopt_specialization_entry_t, VkSpecializationMapEntry, offset);
SAME_PLACE(spvopt_specialization_entry_t, VkSpecializationMapEntry, size);
SAME_PLACE(spvopt_specialization_info_t, VkSpecializationInfo, mapEntryCount);
SAME_PLACE(spvopt_specialization_info_t, VkSpecializationInfo, pMapEntries);
SAME_PLACE(spvopt_specialization_info_t, VkSpecializationInfo, dataSize);
SAME_PLACE(spvopt_specialization_info_t, VkSpecializationInfo, pData);

using spvopt::Prepared;
using spvopt::Words;

static bool Has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

static Words ByFlag(const Words& module, const std::string& values) {
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  Words output;
  CHECK(optimizer.RegisterPassesFromFlags({"--specialize=" + values, "-O"}));
  CHECK(optimizer.Run(module.data(), module.size(), &output));
  return output;
}

static void TestConstants(const Prepared& prepared) {
  const std::vector<spvopt::Constant> constants = prepared.Constants();
  CHECK(constants.size() == 2);
  const spvopt::Constant &terms = constants[0], &average = constants[1];
  CHECK(terms.id == 0 && std::string(terms.name) == "TERMS" && std::string(terms.type) == "u32" && terms.size == 4);
  CHECK(terms.default_value.kind == SPVOPT_VALUE_UNSIGNED && terms.default_value.as.unsigned_integer == 4);
  CHECK(average.default_value.id == 1 && average.default_value.kind == SPVOPT_VALUE_BOOL);
  CHECK(!average.default_value.as.boolean);
}

static void TestValues(const Words& module, const Prepared& prepared) {
  const Words expected = ByFlag(module, "0=3,1=true");
  CHECK(prepared.Specialize({{0, 3}, {1, true}}).value == expected);
  CHECK(prepared.Specialize({{"TERMS", 3.0f}, {std::string("AVERAGE"), uint8_t{1}}}).value == expected);
  CHECK(prepared.Specialize({{0u, "0x3"}, {"AVERAGE", std::string("true")}}).value == expected);
  CHECK(prepared.Specialize({{"TERMS", 3}}).value == ByFlag(module, "0=3"));
  CHECK(prepared.SpecializeForPipeline(nullptr).value == ByFlag(module, "0=4,1=false"));

  const auto negative = prepared.Specialize({{"TERMS", -1}});
  CHECK(!negative && negative.status == SPV_ERROR_INVALID_DATA && negative.value.empty());
  CHECK(Has(negative.error, "'-1' does not fit specialization constant 0 (TERMS)"));
  CHECK(Has(prepared.Specialize({{uint64_t{1} << 32, 3}}).error, "no specialization constant '4294967296'"));
  const VkSpecializationInfo no_entries = {1, nullptr, 0, nullptr};
  CHECK(prepared.SpecializeForPipeline(&no_entries).status == SPV_ERROR_INVALID_POINTER);
}

static void TestMessages(const Words& module) {
  CHECK(Has(Prepared::Create(module, {"--loop-unrol"}).error, "did you mean '--loop-unroll'?"));
  const auto cut = Prepared::Create(module.data(), 9);
  CHECK(cut.status == SPV_ERROR_INVALID_BINARY && cut.instruction == 2 && cut.value.Constants().empty());
  CHECK(cut.value.Specialize({}).status == SPV_ERROR_INVALID_POINTER);
  const auto unverified = Prepared::Create(module, {"--ssa-rewrite", "--verify", "--fuel=1"}).value.Specialize({{0, 2}});
  CHECK(unverified && unverified.warnings.size() == 1 && Has(unverified.warnings[0], "no verdict"));
}

static void TestVerify(const Words& module, const Prepared& prepared) {
  const Words variant = prepared.Specialize({{0, 2}, {1, true}}).value;
  const auto same = spvopt::Verify(module, variant, {"--spec=0=2", "--spec=1=true", "--seeds=1"}).value;
  CHECK(same->verdict == SPVOPT_VERDICT_SAME && Has(same->message, "same: ") && !*same->entry_point);
  CHECK(same->conclusive_runs > 0 && same->reached_blocks > 0 && same->reached_blocks < same->blocks);
  CHECK(same->checked_operations > same->blocks && same->checked_operations <= same->operations);
  const auto other = spvopt::Verify(module, variant, {"--spec=0=3", "--spec=1=true", "--first-seed=77"}).value;
  CHECK(other->verdict == SPVOPT_VERDICT_DIFFERENT && std::string(other->entry_point) == "main" && other->seed >= 77);
  CHECK(spvopt::Verify(module, variant, {"--fuel=1"}).value->verdict == SPVOPT_VERDICT_INCONCLUSIVE);
  const auto refused = spvopt::Verify(module, variant, {"-O"});
  CHECK(refused.status == SPV_ERROR_INVALID_VALUE && !refused.value);
}

static void TestThreads(const Words& module, const Prepared& prepared) {
  std::vector<std::thread> threads;
  for (uint32_t terms = 1; terms <= 4; ++terms) {
    threads.emplace_back([&, terms] {
      const VkSpecializationMapEntry entry = {0, 0, sizeof terms};
      const VkSpecializationInfo info = {1, &entry, sizeof terms, &terms};
      const Words expected = ByFlag(module, "1=false,0=" + std::to_string(terms));
      CHECK(prepared.SpecializeForPipeline(&info).value == expected);
      CHECK(prepared.Specialize({{"TERMS", terms}, {"AVERAGE", false}}).value == expected);
      CHECK(Has(prepared.Specialize({{100 + terms, 0}}).error, std::to_string(100 + terms).c_str()));
    });
  }
  for (std::thread& thread : threads) thread.join();
}

int main(int count, char** arguments) {
  CHECK(count == 2);
  std::ifstream file(arguments[1], std::ios::binary);
  Words module;
  for (uint32_t word; file.read(reinterpret_cast<char*>(&word), sizeof word);) module.push_back(word);
  const auto prepared = Prepared::Create(module);
  CHECK(prepared && prepared.warnings.empty());

  TestConstants(prepared.value);
  TestValues(module, prepared.value);
  TestMessages(module);
  TestVerify(module, prepared.value);
  TestThreads(module, prepared.value);
}
