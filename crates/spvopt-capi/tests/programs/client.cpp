// Uses the C++ headers as a compiler would. It must pass unchanged with SPIRV-Tools and with spvopt.

#include <spirv-tools/libspirv.hpp>
#include <spirv-tools/optimizer.hpp>
#include <sstream>
#include <stdexcept>

#include "shaders.h"

namespace spvtools {
namespace opt {
struct DescriptorSetAndBinding {
  uint32_t descriptor_set, binding;
};
}  // namespace opt
}  // namespace spvtools

namespace {

using namespace spvtools;
using Words = std::vector<uint32_t>;
using Numbers = std::unordered_set<uint32_t>;
constexpr spv_target_env kEnv = SPV_ENV_VULKAN_1_1;

Words Assemble(const std::string& text) {
  Words words;
  CHECK(SpirvTools(kEnv).Assemble(text, &words));
  return words;
}

bool Has(const Words& words, const char* part) {
  std::string text;
  CHECK(SpirvTools(kEnv).Disassemble(words, &text));
  return text.find(part) != std::string::npos;
}

// Runs in place, as glslang does.
Words Run(const Optimizer& optimizer, Words words) {
  CHECK(optimizer.Run(words.data(), words.size(), &words));
  CHECK(SpirvTools(kEnv).Validate(words));
  return words;
}

Words Run(Optimizer::PassToken pass, Words words) { return Run(Optimizer(kEnv).RegisterPass(std::move(pass)), words); }

// A stage with variables at locations 0 and 3. `body` may use either.
Words Stage(const std::string& model, const std::string& storage, const std::string& body) {
  return Assemble("OpCapability Shader\nOpMemoryModel Logical GLSL450\n"
                  "OpEntryPoint " + model + " %main \"main\" %first %second\n" +
                  (model == "Fragment" ? "OpExecutionMode %main OriginUpperLeft\n" : "") + R"(
                  OpName %first "first"
                  OpName %second "second"
                  OpDecorate %first Location 0
                  OpDecorate %second Location 3
                  %void = OpTypeVoid
                  %main_type = OpTypeFunction %void
                  %float = OpTypeFloat 32
                  %one = OpConstant %float 1
                  %pointer = OpTypePointer )" + storage + R"( %float
                  %first = OpVariable %pointer )" + storage + R"(
                  %second = OpVariable %pointer )" + storage + R"(
                  %main = OpFunction %void None %main_type
                  %entry = OpLabel
                  )" + body + "\nOpReturn\nOpFunctionEnd\n");
}

void TestRecipes() {
  const Words input = Assemble(kCompute);
  for (const bool preserves : {false, true}) {
    for (const Words& output : {Run(Optimizer(kEnv).RegisterPerformancePasses(preserves), input),
                                Run(Optimizer(kEnv).RegisterSizePasses(preserves), input)}) {
      CHECK(Has(output, "%uint_42") && !Has(output, "OpFunctionCall") && !Has(output, "%spare"));
      CHECK(Has(output, "%lane") == preserves);
    }
  }

  Optimizer optimizer(kEnv);
  optimizer.RegisterPerformancePasses(true).RegisterPass(CreateRemoveUnusedInterfaceVariablesPass());
  OptimizerOptions options;
  options.set_max_id_bound(0x3FFFFFFF);
  options.set_preserve_bindings(true);
  options.set_preserve_spec_constants(true);
  Words output;
  CHECK(optimizer.Run(input.data(), input.size(), &output, options));
  CHECK(Has(output, "%spare") && Has(output, "%scale") && Has(output, "\"main\"\n"));
}

void TestLegalization() {
  const Words input = Assemble(kUnlegalized);
  const SpirvTools tools(kEnv);
  ValidatorOptions before, after;
  before.SetBeforeHlslLegalization(true);
  CHECK(!tools.Validate(input.data(), input.size(), before));
  before.SetScalarBlockLayout(true);
  after.SetScalarBlockLayout(true);
  CHECK(tools.Validate(input.data(), input.size(), before) && !tools.Validate(input.data(), input.size(), after));

  Optimizer optimizer(kEnv);
  optimizer.RegisterLegalizationPasses();
  Words output;
  CHECK(!optimizer.Run(input.data(), input.size(), &output));
  CHECK(optimizer.Run(input.data(), input.size(), &output, before, false));
  CHECK(tools.Validate(output.data(), output.size(), after));
}

void TestSinglePasses() {
  const Words input = Assemble(kCompute);
  CHECK(Run(CreateNullPass(), input) == input);
  CHECK(!Has(Run(CreateStripDebugInfoPass(), input), "OpName"));
  CHECK(!Has(Run(CreateInlineExhaustivePass(), input), "OpFunctionCall"));
  CHECK(!Has(Run(CreateSSARewritePass(), input), "OpLoad"));
  CHECK(!Has(Run(CreateAggressiveDCEPass(), input), "%lane") && Has(Run(CreateAggressiveDCEPass(true), input), "%lane"));
  CHECK(Has(Run(CreateSwitchDescriptorSetPass(0, 5), input), "DescriptorSet 5"));
  CHECK(Has(Run(CreateStructPackingPass("Results", "std430"), input), "1 Offset 4"));
  CHECK(Has(Run(CreateModifyMaximalReconvergencePass(true), input), "MaximallyReconvergesKHR"));

  const std::unordered_map<uint32_t, std::string> texts = {{7, "2.5"}, {8, "1"}};
  const std::unordered_map<uint32_t, Words> bits = {{7, {0x40200000}}};
  CHECK(Has(Run(CreateSetSpecConstantDefaultValuePass(texts), input), "OpSpecConstant %float 2.5"));
  CHECK(Has(Run(CreateSetSpecConstantDefaultValuePass(bits), input), "OpSpecConstant %float 2.5"));

  const Words image = Assemble(R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint GLCompute %main "main"
      OpExecutionMode %main LocalSize 1 1 1
      OpDecorate %image DescriptorSet 1
      OpDecorate %image Binding 2
      %void = OpTypeVoid
      %main_type = OpTypeFunction %void
      %float = OpTypeFloat 32
      %Image = OpTypeImage %float 2D 0 0 0 1 Unknown
      %pointer = OpTypePointer UniformConstant %Image
      %image = OpVariable %pointer UniformConstant
      %main = OpFunction %void None %main_type
      %entry = OpLabel
      %loaded = OpLoad %Image %image
      OpReturn
      OpFunctionEnd)");
  CHECK(Has(Run(CreateConvertToSampledImagePass({{1, 2}}), image), "OpTypeSampledImage"));
  CHECK(!Has(Run(CreateConvertToSampledImagePass({{2, 1}}), image), "OpTypeSampledImage"));

  Optimizer optimizer(kEnv);
  optimizer.RegisterPass(CreateScalarReplacementPass())
      .RegisterPass(CreateReduceLoadSizePass(0.5))
      .RegisterPass(CreateLoopUnrollPass(true))
      .RegisterPass(CreateLoopUnrollPass(false, 2))
      .RegisterPass(CreateLoopFissionPass(0))
      .RegisterPass(CreateLoopFusionPass(SIZE_MAX))
      .RegisterPass(CreateSetSpecConstantDefaultValuePass(std::unordered_map<uint32_t, Words>()))
      .SetValidateAfterAll(true);
  CHECK(optimizer.RegisterPassesFromFlags({"--inline-entry-points-exhaustive", "--ssa-rewrite", "--ccp"}));
  CHECK(std::string(optimizer.GetPassNames().back()) == "ccp");
  CHECK(Has(Run(optimizer, input), "%uint_42"));
}

void TestLiveInputs() {
  Numbers locations = {99}, built_ins;
  Optimizer remover(kEnv);
  remover.RegisterPass(CreateEliminateDeadOutputStoresPass(&locations, &built_ins));

  const Words fragment = Stage("Fragment", "Input", "%x = OpLoad %float %second");
  CHECK(Run(CreateAnalyzeLiveInputPass(&locations, &built_ins), fragment) == fragment);
  CHECK(locations == Numbers({3}) && built_ins == Numbers({1, 3, 4}));

  const Words vertex = Stage("Vertex", "Output", "OpStore %first %one\nOpStore %second %one");
  Words output = Run(remover, vertex);
  CHECK(!Has(output, "OpStore %first") && Has(output, "OpStore %second"));
  CHECK(Has(Run(CreateAggressiveDCEPass(false, false), output), "%first"));
  CHECK(!Has(Run(CreateAggressiveDCEPass(false, true), output), "%first"));

  // The analysis sees what the passes before it leave.
  Optimizer analyzer(kEnv);
  analyzer.RegisterPass(CreateAggressiveDCEPass()).RegisterPass(CreateAnalyzeLiveInputPass(&locations, &built_ins));
  Run(analyzer, fragment);
  CHECK(locations.empty());
  analyzer.RegisterPass(CreateAnalyzeLiveInputPass(&locations, &built_ins));
  CHECK(!analyzer.Run(vertex.data(), vertex.size(), &output));
}

void TestMessages() {
  std::vector<spv_position_t> errors;
  const auto record = [&](spv_message_level_t level, const char*, const spv_position_t& at, const char* message) {
    CHECK(level == SPV_MSG_ERROR && *message);
    errors.push_back(at);
  };
  SpirvTools tools(SPV_ENV_UNIVERSAL_1_3);
  tools.SetMessageConsumer(record);
  Words invalid = Assemble(kInvalid), output = {1};
  CHECK(!tools.Assemble("\nOpCapability Shadr", &output) && output == Words({1}) && errors.back().line == 1);
  CHECK(!tools.Validate(invalid) && errors.size() == 2 && errors.back().index == 5);

  Optimizer optimizer(kEnv);
  optimizer.SetTargetEnv(SPV_ENV_UNIVERSAL_1_3);
  optimizer.SetMessageConsumer(record);
  CHECK(!optimizer.Run(invalid.data(), invalid.size(), &output) && errors.size() == 3 && errors.back().index == 5);
  CHECK(!optimizer.RegisterPassFromFlag("--no-such-pass") && errors.size() == 4);
  CHECK(optimizer.FlagHasValidForm("--no-such-pass") && optimizer.FlagHasValidForm("-Os"));
  CHECK(!optimizer.FlagHasValidForm("ccp") && errors.size() == 5);

  Context first(SPV_ENV_UNIVERSAL_1_3);
  first.SetMessageConsumer(record);
  const Context second(std::move(first));
  CHECK(spvValidateBinary(second.CContext(), invalid.data(), invalid.size(), nullptr) != SPV_SUCCESS);
  CHECK(errors.size() == 6);
  CHECK(tools.IsValid() && !SpirvTools(SPV_ENV_MAX).IsValid());
}

void TestReports() {
  std::ostringstream modules, times;
  Run(Optimizer(kEnv).RegisterPass(CreateCCPPass()).SetPrintAll(&modules).SetTimeReport(&times), Assemble(kCompute));
  CHECK(modules.str().find("; IR before pass ccp\nOpCapability Shader\n") == 0);
  CHECK(modules.str().find("; IR after last pass\n") != std::string::npos);
  CHECK(times.str().find("ccp") != std::string::npos);
}

void TestParser() {
  const Words words = Assemble(kInvalid);
  uint32_t bound = 0, results = 0;
  const HeaderParser on_header = [&](spv_endianness_t, const spv_parsed_header_t& header) {
    bound = header.bound;
    return SPV_SUCCESS;
  };
  SpirvTools tools(kEnv);
  CHECK(tools.Parse(words, on_header, [&](const spv_parsed_instruction_t& instruction) {
    results += instruction.result_id != 0;
    return SPV_SUCCESS;
  }));
  CHECK(bound == 3 && results == 2);

  try {
    tools.Parse(words, on_header, [](const spv_parsed_instruction_t&) -> spv_result_t { throw std::range_error(""); });
    CHECK(!"the exception was lost");
  } catch (const std::range_error&) {
  }
}

// The spirv-tools crate's glue does this.
void TestDestroyingOwnBinary() { spvBinaryDestroy(new spv_binary_t{new uint32_t[5], 5}); }

}  // namespace

int main() {
  TestDestroyingOwnBinary();
  TestRecipes();
  TestLegalization();
  TestSinglePasses();
  TestLiveInputs();
  TestMessages();
  TestReports();
  TestParser();
}
