// Prints what the library says of environments, operand types and the modules in the given files. SPIRV-Tools and
// spvopt must print the same.

#include <spirv-tools/libspirv.h>

#include "shaders.h"

static spv_result_t print_header(void* data, spv_endianness_t order, uint32_t magic, uint32_t version,
                                 uint32_t generator, uint32_t bound, uint32_t reserved) {
  printf("%s: %d %x %x %x %u %u\n", (const char*)data, order, magic, version, generator, bound, reserved);
  return SPV_SUCCESS;
}

static spv_result_t print_instruction(void* data, const spv_parsed_instruction_t* parsed) {
  (void)data;
  printf("%s %u %d %u %u:", spvOpcodeString(parsed->opcode), parsed->num_words, parsed->ext_inst_type, parsed->type_id,
         parsed->result_id);
  for (const spv_parsed_operand_t* one = parsed->operands; one < parsed->operands + parsed->num_operands; one++) {
    printf(" (%u at %u+%u is %d, %d %u %d)", parsed->words[one->offset], one->offset, one->num_words, one->type,
           one->number_kind, one->number_bit_width, one->fp_encoding);
  }
  puts("");
  return SPV_SUCCESS;
}

int main(int count, char** paths) {
  for (int env = 0; env < SPV_ENV_MAX; env++) {
    if (env != SPV_ENV_WEBGPU_0) puts(spvTargetEnvDescription((spv_target_env)env));
  }
  for (uint32_t vulkan = 0; vulkan < 6; vulkan++) {
    for (uint32_t spirv = 0; spirv < 8; spirv++) {
      spv_target_env env = SPV_ENV_MAX;
      const bool is_known = spvParseVulkanEnv(1 << 22 | vulkan << 12, 1 << 16 | spirv << 8, &env);
      printf("Vulkan 1.%u with 1.%u: %d %d\n", vulkan, spirv, is_known, env);
    }
  }
  for (spv_operand_type_t type = SPV_OPERAND_TYPE_NONE; type <= SPV_OPERAND_TYPE_NUM_OPERAND_TYPES; type++) {
    printf("type %d: %d %d\n", type, spvOperandIsConcrete(type), spvOperandIsConcreteMask(type));
  }

  static uint32_t words[1 << 22];
  spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
  for (char** path = paths + 1; path < paths + count; path++) {
    FILE* file = fopen(*path, "rb");
    CHECK(file);
    const size_t length = fread(words, sizeof *words, sizeof words / sizeof *words, file);
    CHECK(feof(file) && fclose(file) == 0);
    printf("result %d\n", spvBinaryParse(context, *path, words, length, print_header, print_instruction, NULL));
  }
  spvContextDestroy(context);
  return 0;
}
