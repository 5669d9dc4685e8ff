// Links, validates and optimizes, as a compiler with modules does. It must pass with SPIRV-Tools and with spvopt.

#include <spirv-tools/linker.hpp>
#include <spirv-tools/optimizer.hpp>

#include "shaders.h"

namespace {

using namespace spvtools;
using Words = std::vector<uint32_t>;
constexpr spv_target_env kEnv = SPV_ENV_VULKAN_1_1;

const char* const kCaller = R"(
  OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main"  OpExecutionMode %main LocalSize 1 1 1
  OpDecorate %Out Block  OpMemberDecorate %Out 0 Offset 0  OpDecorate %out DescriptorSet 0  OpDecorate %out Binding 0
  OpDecorate %triple LinkageAttributes "triple" Import
  %void = OpTypeVoid  %uint = OpTypeInt 32 0  %zero = OpConstant %uint 0  %seven = OpConstant %uint 7
  %action = OpTypeFunction %void  %unary = OpTypeFunction %uint %uint  %Out = OpTypeStruct %uint
  %to_out = OpTypePointer StorageBuffer %Out  %to_uint = OpTypePointer StorageBuffer %uint
  %out = OpVariable %to_out StorageBuffer
  %triple = OpFunction %uint None %unary  %x = OpFunctionParameter %uint  OpFunctionEnd
  %main = OpFunction %void None %action  %entry = OpLabel
  %result = OpFunctionCall %uint %triple %seven  %place = OpAccessChain %to_uint %out %zero  OpStore %place %result
  OpReturn  OpFunctionEnd)";

const char* const kLibrary = R"(
  OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
  OpDecorate %triple LinkageAttributes "triple" Export
  %uint = OpTypeInt 32 0  %three = OpConstant %uint 3  %unary = OpTypeFunction %uint %uint
  %triple = OpFunction %uint None %unary  %x = OpFunctionParameter %uint  %entry = OpLabel
  %product = OpIMul %uint %x %three  OpReturnValue %product  OpFunctionEnd)";

Words Assemble(const char* text, spv_target_env env = kEnv) {
  Words words;
  CHECK(SpirvTools(env).Assemble(text, &words));
  return words;
}

bool Has(const Words& words, const char* part) {
  std::string text;
  CHECK(SpirvTools(kEnv).Disassemble(words, &text));
  return text.find(part) != std::string::npos;
}

void BuildAProgram() {
  Words program;
  CHECK(Link(Context(kEnv), {Assemble(kCaller), Assemble(kLibrary)}, &program) == SPV_SUCCESS);
  CHECK(SpirvTools(kEnv).Validate(program) && !Has(program, "Linkage"));
  Optimizer optimizer(kEnv);
  CHECK(optimizer.RegisterPerformancePasses().Run(program.data(), program.size(), &program));
  CHECK(SpirvTools(kEnv).Validate(program));
  CHECK(Has(program, "OpConstant %uint 21") && !Has(program, "OpFunctionCall"));
}

void UseOptions() {
  std::string heard;
  Context context(kEnv);
  context.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
    heard = message;
  });
  const Words caller = Assemble(kCaller), old_library = Assemble(kLibrary, SPV_ENV_VULKAN_1_0);
  const uint32_t* starts[] = {caller.data(), old_library.data()};
  const size_t sizes[] = {caller.size(), old_library.size()};
  Words linked;
  LinkerOptions options;
  CHECK(Link(context, starts, sizes, 1, &linked) == SPV_ERROR_INVALID_BINARY);
  CHECK(heard.find("\"triple\"") != std::string::npos);
  options.SetAllowPartialLinkage(true);
  CHECK(Link(context, starts, sizes, 1, &linked, options) == SPV_SUCCESS && Has(linked, "Import"));

  CHECK(Link(context, starts, sizes, 2, &linked, options) != SPV_SUCCESS);
  options.SetUseHighestVersion(true);
  options.SetCreateLibrary(true);
  CHECK(Link(context, starts, sizes, 2, &linked, options) == SPV_SUCCESS);
  CHECK(Has(linked, "Export") && !Has(linked, "Import") && linked[1] == caller[1]);
  CHECK(Link(context, {}, &linked) == SPV_ERROR_INVALID_BINARY);
}

// The validation layers take a VUID from the start of a message.
void NameTheRule() {
  std::string heard, text = kCaller;
  const std::string binding = "OpDecorate %out Binding 0";
  text.erase(text.find(binding), binding.size());
  Words program;
  CHECK(Link(Context(kEnv), {Assemble(text.c_str()), Assemble(kLibrary)}, &program) == SPV_SUCCESS);
  SpirvTools tools(kEnv);
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t&, const char* message) {
    heard = message;
  });
  CHECK(!tools.Validate(program) && heard.find("[VUID-StandaloneSpirv-UniformConstant-06677] ") == 0);
}

}  // namespace

int main() {
  BuildAProgram();
  UseOptions();
  NameTheRule();
}
