// Uses libspirv.h as a client would. It must pass unchanged with SPIRV-Tools and with spvopt.

#include <spirv-tools/libspirv.h>
#include <string.h>

#include "shaders.h"

static spv_context context;
static int error_count;
static size_t error_index;

static void count_errors(spv_message_level_t level, const char* source, const spv_position_t* at, const char* message) {
  (void)source;
  CHECK(message[0] != '\0');
  error_count += level == SPV_MSG_ERROR;
  error_index = at->index;
}

static spv_binary assemble(const char* text) {
  spv_binary binary = NULL;
  CHECK(spvTextToBinary(context, text, strlen(text), &binary, NULL) == SPV_SUCCESS);
  return binary;
}

static bool shows(spv_binary binary, uint32_t options, const char* part) {
  spv_text text = NULL;
  CHECK(spvBinaryToText(context, binary->code, binary->wordCount, options, &text, NULL) == SPV_SUCCESS);
  CHECK(strlen(text->str) == text->length);
  const bool found = strstr(text->str, part) != NULL;
  spvTextDestroy(text);
  return found;
}

static bool has(spv_binary binary, const char* part) {
  return shows(binary, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, part);
}

static bool is_valid(spv_binary binary, spv_validator_options options) {
  spv_const_binary_t view = {binary->code, binary->wordCount};
  spv_diagnostic diagnostic = NULL;
  const spv_result_t result = spvValidateWithOptions(context, options, &view, &diagnostic);
  CHECK((result == SPV_SUCCESS) == (diagnostic == NULL));
  spvDiagnosticDestroy(diagnostic);
  return result == SPV_SUCCESS;
}

// Runs the optimizer on a text, and destroys it.
static spv_binary run(spv_optimizer_t* optimizer, const char* text, spv_optimizer_options options) {
  spv_binary input = assemble(text), output = NULL;
  CHECK(spvOptimizerRun(optimizer, input->code, input->wordCount, &output, options) == SPV_SUCCESS);
  spvBinaryDestroy(input);
  spvOptimizerDestroy(optimizer);
  return output;
}

static spv_optimizer_t* with_recipe(void (*add)(spv_optimizer_t*)) {
  spv_optimizer_t* optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_1);
  add(optimizer);
  return optimizer;
}

static void test_recipes(void) {
  void (*recipes[])(spv_optimizer_t*) = {spvOptimizerRegisterPerformancePasses, spvOptimizerRegisterSizePasses};
  for (int recipe = 0; recipe < 2; recipe++) {
    for (int preserves = 0; preserves < 2; preserves++) {
      spv_optimizer_options options = spvOptimizerOptionsCreate();
      spvOptimizerOptionsSetPreserveBindings(options, preserves);
      spvOptimizerOptionsSetPreserveSpecConstants(options, preserves);
      spv_binary output = run(with_recipe(recipes[recipe]), kCompute, options);
      CHECK(spvValidateBinary(context, output->code, output->wordCount, NULL) == SPV_SUCCESS);
      CHECK(has(output, "%uint_42") && !has(output, "OpFunctionCall"));
      CHECK(has(output, "Binding 1") == preserves && has(output, "SpecId 7") == preserves);
      spvBinaryDestroy(output);
      spvOptimizerOptionsDestroy(options);
    }
  }
}

static void test_validator_options_and_legalization(void) {
  spv_binary input = assemble(kUnlegalized);
  spv_validator_options rules = spvValidatorOptionsCreate();
  spvValidatorOptionsSetBeforeHlslLegalization(rules, true);
  CHECK(!is_valid(input, rules));
  spvValidatorOptionsSetScalarBlockLayout(rules, true);
  CHECK(is_valid(input, rules));

  spv_optimizer_options options = spvOptimizerOptionsCreate();
  spvOptimizerOptionsSetValidatorOptions(options, rules);
  spvValidatorOptionsDestroy(rules);
  spv_binary output = run(with_recipe(spvOptimizerRegisterLegalizationPasses), kUnlegalized, options);

  rules = spvValidatorOptionsCreate();
  spvValidatorOptionsSetSkipBlockLayout(rules, true);
  CHECK(!is_valid(input, rules) && is_valid(output, rules));
  spvValidatorOptionsSetUniversalLimit(rules, spv_validator_limit_max_struct_members, 1);
  CHECK(!is_valid(output, rules));

  spvValidatorOptionsDestroy(rules);
  spvOptimizerOptionsDestroy(options);
  spvBinaryDestroy(output);
  spvBinaryDestroy(input);
}

static void test_single_passes(void) {
  spv_optimizer_options options = spvOptimizerOptionsCreate();
  spv_optimizer_t* optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_1);
  const char* flags[] = {"--inline-entry-points-exhaustive", "--set-spec-const-default-value=7:2.5"};
  CHECK(spvOptimizerRegisterPassesFromFlags(optimizer, flags, 2));
  CHECK(spvOptimizerRegisterPassFromFlag(optimizer, "--strip-debug"));
  spv_binary output = run(optimizer, kCompute, options);
  CHECK(!has(output, "OpFunctionCall") && !has(output, "OpName"));
  CHECK(has(output, "OpIAdd") && has(output, "OpSpecConstant %float 2.5"));
  spvBinaryDestroy(output);

  const char* recipe = "-O";
  for (int preserves = 0; preserves < 2; preserves++) {
    optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_1);
    CHECK(preserves ? spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(optimizer, &recipe, 1)
                    : spvOptimizerRegisterPassesFromFlags(optimizer, &recipe, 1));
    output = run(optimizer, kCompute, options);
    CHECK(has(output, "%lane") == preserves);
    spvBinaryDestroy(output);
  }
  spvOptimizerOptionsDestroy(options);
}

static void test_message_consumer(void) {
  spv_optimizer_options options = spvOptimizerOptionsCreate();
  spv_optimizer_t* optimizer = spvOptimizerCreate(SPV_ENV_UNIVERSAL_1_3);
  spvOptimizerSetMessageConsumer(optimizer, count_errors);
  CHECK(!spvOptimizerRegisterPassFromFlag(optimizer, "--no-such-pass") && error_count == 1);
  CHECK(!spvOptimizerRegisterPassFromFlag(optimizer, "ccp") && error_count == 2);

  spv_binary input = assemble(kInvalid), output = NULL;
  CHECK(spvOptimizerRun(optimizer, input->code, input->wordCount, &output, options) == SPV_ERROR_INTERNAL);
  CHECK(output == NULL && error_count == 3 && error_index == 5);
  spvOptimizerOptionsSetRunValidator(options, false);
  output = run(optimizer, kInvalid, options);
  CHECK(error_count == 3);

  spvBinaryDestroy(output);
  spvBinaryDestroy(input);
  spvOptimizerOptionsDestroy(options);
}

static void test_text(void) {
  spv_binary binary = assemble(kCompute);
  CHECK(binary->code[1] == 0x10300);
  CHECK(shows(binary, 0, "; Version: 1.3") && !shows(binary, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER, "; Version"));
  CHECK(shows(binary, 0, "\nOpCapability") && shows(binary, SPV_BINARY_TO_TEXT_OPTION_INDENT, "   OpCapability"));
  CHECK(!shows(binary, 0, "%spare") && has(binary, "%spare"));
  CHECK(shows(binary, SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET, "0x00000014"));
  CHECK(shows(binary, SPV_BINARY_TO_TEXT_OPTION_COMMENT, "; Annotations"));
  spvBinaryDestroy(binary);

  const char numbered[] = "%9 = OpTypeVoid";
  const uint32_t preserve = SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS;
  CHECK(spvTextToBinaryWithOptions(context, numbered, sizeof numbered, preserve, &binary, NULL) == SPV_SUCCESS);
  CHECK(binary->wordCount == 7 && binary->code[6] == 9);
  spvBinaryDestroy(binary);
}

static void test_diagnostics(void) {
  const char misspelt[] = "OpCapability Shader\n  OpCapability Shadr";
  spv_binary binary = NULL;
  spv_text text = NULL;
  spv_diagnostic found = NULL;
  CHECK(spvTextToBinary(context, misspelt, strlen(misspelt), &binary, &found) == SPV_ERROR_INVALID_TEXT);
  CHECK(found->isTextSource && strstr(found->error, "Shadr"));
  CHECK(found->position.line == 1 && found->position.column == 15 && found->position.index == 35);
  spvDiagnosticDestroy(found);

  uint32_t words[] = {0x07230203, 0x10600, 0, 5, 0, 0x20011, 1, 0x2fff0, 1};
  CHECK(spvValidateBinary(context, words, 7, NULL) < SPV_SUCCESS);
  CHECK(spvValidateBinary(context, words, 3, NULL) == SPV_ERROR_INVALID_BINARY);
  CHECK(spvValidateBinary(context, NULL, 0, NULL) == SPV_ERROR_INVALID_BINARY);
  CHECK(spvBinaryToText(context, words, 9, 0, &text, &found) == SPV_ERROR_INVALID_BINARY);
  CHECK(!found->isTextSource && found->position.index == 2);
  spvDiagnosticDestroy(found);
  spv_binary_t newer = {words, 9};
  CHECK(shows(&newer, SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES, "OpCapability Shader"));

  binary = assemble(kCompute);
  binary->code[1] = 0x10600;
  CHECK(spvValidateBinary(context, binary->code, binary->wordCount, NULL) == SPV_ERROR_WRONG_VERSION);
  spvBinaryDestroy(binary);

  spv_position_t place = {1, 2, 3};
  found = spvDiagnosticCreate(&place, "made by hand");
  CHECK(found->position.index == 3 && strcmp(found->error, "made by hand") == 0);
  spvDiagnosticDestroy(found);
}

static spv_result_t stop_at_constant(void* count, const spv_parsed_instruction_t* instruction) {
  ++*(int*)count;
  if (strcmp(spvOpcodeString(instruction->opcode), "Constant") != 0) return SPV_SUCCESS;
  CHECK(instruction->num_operands == 3 && instruction->operands[2].number_kind == SPV_NUMBER_UNSIGNED_INT);
  return SPV_REQUESTED_TERMINATION;
}

static void test_parser(void) {
  spv_binary binary = assemble(kCompute);
  int count = 0;
  CHECK(spvBinaryParse(context, &count, binary->code, binary->wordCount, NULL, stop_at_constant, NULL) ==
        SPV_REQUESTED_TERMINATION);
  CHECK(count == 28);
  spvBinaryDestroy(binary);
}

int main(void) {
  spv_target_env env;
  CHECK(spvParseTargetEnv("vulkan1.1", &env) && env == SPV_ENV_VULKAN_1_1);
  CHECK(strstr(spvSoftwareVersionString(), "2026.4") && strstr(spvSoftwareVersionDetailsString(), "2026.4"));
  CHECK(spvContextCreate(SPV_ENV_MAX) == NULL);
  context = spvContextCreate(env);
  test_recipes();
  test_validator_options_and_legalization();
  test_single_passes();
  test_message_consumer();
  test_text();
  test_diagnostics();
  test_parser();
  spvContextDestroy(context);
  return 0;
}
