// An engine that specializes a shader for each pipeline, on the threads that create them, so that the driver gets it
// unrolled and pruned. It needs no GPU: each module goes to a file in the current folder.
//
//   spvopt as crates/spvopt/examples/sum.spvasm -o sum.spv && engine sum.spv

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <fstream>
#include <future>
#include <iostream>
#include <spirv-tools/spvopt_variants.hpp>
#include <stdexcept>

// The shader's constants, as the engine holds them.
struct Settings {
  uint32_t terms;
  VkBool32 average;
};

const VkSpecializationMapEntry kEntries[] = {
    {0, offsetof(Settings, terms), sizeof(Settings::terms)},
    {1, offsetof(Settings, average), sizeof(Settings::average)},
};

// Returns a line for the log, or throws it.
std::string CreatePipeline(const spvopt::Prepared& shader, Settings settings) {
  const VkSpecializationInfo info = {2, kEntries, sizeof settings, &settings};
  const spvopt::Result<spvopt::Words> variant = shader.SpecializeForPipeline(&info);
  if (!variant) throw std::runtime_error(variant.error);

  // This is what vkCreateShaderModule takes. The stage's pSpecializationInfo can then be null.
  VkShaderModuleCreateInfo module = {};
  module.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO;
  module.codeSize = variant.value.size() * sizeof(uint32_t);
  module.pCode = variant.value.data();

  const std::string name = (settings.average ? "average-" : "sum-") + std::to_string(settings.terms) + ".spv";
  std::ofstream file(name, std::ios::binary);
  file.write(reinterpret_cast<const char*>(module.pCode), static_cast<std::streamsize>(module.codeSize));
  if (!file.flush()) throw std::runtime_error("cannot write " + name);
  return name + ": " + std::to_string(module.codeSize) + " bytes";
}

// Done once for each shader. The prepared module keeps nothing of the words.
spvopt::Prepared LoadShader(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  spvopt::Words words;
  for (uint32_t word; file.read(reinterpret_cast<char*>(&word), sizeof word);) words.push_back(word);

  // The engine binds by the layout that it reflected from the input, so no variant may lose a binding.
  const auto prepared = spvopt::Prepared::Create(words, {"--target-env=vulkan1.3", "--preserve-bindings", "-O"});
  if (!prepared) throw std::runtime_error(path + ": " + prepared.error);
  for (const std::string& warning : prepared.warnings) std::cerr << "warning: " << warning << '\n';
  return prepared.value;
}

int main(int count, char** arguments) try {
  if (count != 2) throw std::runtime_error("usage: engine SHADER.spv");
  const spvopt::Prepared shader = LoadShader(arguments[1]);
  for (const spvopt::Constant& constant : shader.Constants()) {
    std::cout << "constant " << constant.id << ": " << constant.type << ' ' << constant.name << '\n';
  }

  std::vector<std::future<std::string>> pipelines;
  for (const Settings settings : {Settings{2, VK_FALSE}, {8, VK_FALSE}, {2, VK_TRUE}, {8, VK_TRUE}}) {
    pipelines.push_back(std::async(std::launch::async, CreatePipeline, std::cref(shader), settings));
  }
  for (auto& pipeline : pipelines) std::cout << pipeline.get() << '\n';
} catch (const std::runtime_error& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
