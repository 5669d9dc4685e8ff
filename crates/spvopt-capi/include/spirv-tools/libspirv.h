// spvopt's C interface. It has the names, values and layouts of SPIRV-Tools 2026.4, so that programs and bindings
// written for that library work with this one.
//
// - A null or empty module or text is an error. A function without a result does nothing if its object is null.
// - What a function creates or returns through a pointer belongs to the caller, until the matching Destroy.
// - Modules may be in either byte order. Results are in this machine's.
// - Threads may share an object as long as none of them changes it.
// - Callbacks must return: no exception or longjmp may leave one.

#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_
#define INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SPIRV_TOOLS_EXPORT
#define SPIRV_TOOLS_LOCAL
#define SPV_BIT(position) (1 << (position))
#define SPV_FORCE_16_BIT_ENUM(type) SPV_FORCE_16BIT_##type = INT16_MAX
#define SPV_FORCE_32_BIT_ENUM(type) SPV_FORCE_32BIT_##type = INT32_MAX

#ifdef __cplusplus
extern "C" {
#endif

// ---- Version

// Both strings are static. The first is the release of SPIRV-Tools that this stands in for, then spvopt's own.
const char* spvSoftwareVersionString(void);
const char* spvSoftwareVersionDetailsString(void);

// ---- Results and diagnostics

// Every broken rule is SPV_ERROR_INVALID_DATA, except a module too new for its environment: SPV_ERROR_WRONG_VERSION.
typedef enum spv_result_t {
  SPV_REQUESTED_TERMINATION = 5,
  SPV_FAILED_MATCH = 4,
  SPV_WARNING = 3,
  SPV_END_OF_STREAM = 2,
  SPV_UNSUPPORTED = 1,
  SPV_SUCCESS = 0,
  SPV_ERROR_INTERNAL = -1,
  SPV_ERROR_OUT_OF_MEMORY = -2,
  SPV_ERROR_INVALID_POINTER = -3,
  SPV_ERROR_INVALID_BINARY = -4,
  SPV_ERROR_INVALID_TEXT = -5,
  SPV_ERROR_INVALID_TABLE = -6,
  SPV_ERROR_INVALID_VALUE = -7,
  SPV_ERROR_INVALID_DIAGNOSTIC = -8,
  SPV_ERROR_INVALID_LOOKUP = -9,
  SPV_ERROR_INVALID_ID = -10,
  SPV_ERROR_INVALID_CFG = -11,
  SPV_ERROR_INVALID_LAYOUT = -12,
  SPV_ERROR_INVALID_CAPABILITY = -13,
  SPV_ERROR_INVALID_DATA = -14,
  SPV_ERROR_MISSING_EXTENSION = -15,
  SPV_ERROR_WRONG_VERSION = -16,
  SPV_ERROR_FNVAR = -17,
  SPV_FORCE_32_BIT_ENUM(spv_result_t)
} spv_result_t;

// Only errors and warnings are sent.
typedef enum spv_message_level_t {
  SPV_MSG_FATAL = 0,
  SPV_MSG_INTERNAL_ERROR = 1,
  SPV_MSG_ERROR = 2,
  SPV_MSG_WARNING = 3,
  SPV_MSG_INFO = 4,
  SPV_MSG_DEBUG = 5,
} spv_message_level_t;

// In a text: the line, the byte in that line and the byte in the text, all from 0.
// In a module: index counts instructions from 1, and is 0 where no one instruction is at fault.
typedef struct spv_position_t {
  size_t line, column, index;
} spv_position_t, *spv_position;

// A function that takes an spv_diagnostic* stores a new diagnostic there on a failure, and otherwise null. The pointer
// itself may be null.
typedef struct spv_diagnostic_t {
  spv_position_t position;
  char* error;
  bool isTextSource;
} spv_diagnostic_t, *spv_diagnostic;

// Copies both arguments.
spv_diagnostic spvDiagnosticCreate(spv_position position, const char* message);
void spvDiagnosticDestroy(spv_diagnostic diagnostic);
// Writes the place and the message to standard error.
spv_result_t spvDiagnosticPrint(spv_diagnostic diagnostic);

// ---- Environments and contexts

// SPV_ENV_WEBGPU_0 and SPV_ENV_MAX name no environment.
typedef enum {
  SPV_ENV_UNIVERSAL_1_0 = 0,
  SPV_ENV_VULKAN_1_0 = 1,
  SPV_ENV_UNIVERSAL_1_1 = 2,
  SPV_ENV_OPENCL_2_1 = 3,
  SPV_ENV_OPENCL_2_2 = 4,
  SPV_ENV_OPENGL_4_0 = 5,
  SPV_ENV_OPENGL_4_1 = 6,
  SPV_ENV_OPENGL_4_2 = 7,
  SPV_ENV_OPENGL_4_3 = 8,
  SPV_ENV_OPENGL_4_5 = 9,
  SPV_ENV_UNIVERSAL_1_2 = 10,
  SPV_ENV_OPENCL_1_2 = 11,
  SPV_ENV_OPENCL_EMBEDDED_1_2 = 12,
  SPV_ENV_OPENCL_2_0 = 13,
  SPV_ENV_OPENCL_EMBEDDED_2_0 = 14,
  SPV_ENV_OPENCL_EMBEDDED_2_1 = 15,
  SPV_ENV_OPENCL_EMBEDDED_2_2 = 16,
  SPV_ENV_UNIVERSAL_1_3 = 17,
  SPV_ENV_VULKAN_1_1 = 18,
  SPV_ENV_WEBGPU_0 = 19,
  SPV_ENV_UNIVERSAL_1_4 = 20,
  SPV_ENV_VULKAN_1_1_SPIRV_1_4 = 21,
  SPV_ENV_UNIVERSAL_1_5 = 22,
  SPV_ENV_VULKAN_1_2 = 23,
  SPV_ENV_UNIVERSAL_1_6 = 24,
  SPV_ENV_VULKAN_1_3 = 25,
  SPV_ENV_VULKAN_1_4 = 26,
  SPV_ENV_MAX = 27,
} spv_target_env;

// A static string, which is empty for what is no environment.
const char* spvTargetEnvDescription(spv_target_env env);
// Reads a name such as "vulkan1.3". On a failure it stores SPV_ENV_UNIVERSAL_1_0.
bool spvParseTargetEnv(const char* name, spv_target_env* env);
// Finds the oldest environment that covers a VK_MAKE_VERSION number and a module's version word.
bool spvParseVulkanEnv(uint32_t vulkan_version, uint32_t spirv_version, spv_target_env* env);

typedef struct spv_context_t spv_context_t, *spv_context;
typedef const spv_context_t* spv_const_context;

// Returns null for what is no environment.
spv_context spvContextCreate(spv_target_env env);
void spvContextDestroy(spv_context context);

// ---- Assembler and disassembler

typedef struct spv_binary_t {
  uint32_t* code;
  size_t wordCount;
} spv_binary_t, *spv_binary;

// The text also ends with a null, which length does not count.
typedef struct spv_text_t {
  const char* str;
  size_t length;
} spv_text_t, *spv_text;

void spvBinaryDestroy(spv_binary binary);
void spvTextDestroy(spv_text text);

typedef enum spv_text_to_binary_options_t {
  SPV_TEXT_TO_BINARY_OPTION_NONE = 0x1,
  SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS = 0x2,  // %12 gets the id 12, and names fill the gaps.
  SPV_FORCE_32_BIT_ENUM(spv_text_to_binary_options_t)
} spv_text_to_binary_options_t;

// Assembles length bytes, or up to a null among them. The module gets the newest version that the context accepts.
spv_result_t spvTextToBinary(spv_const_context context, const char* text, size_t length, spv_binary* binary,
                             spv_diagnostic* diagnostic);
spv_result_t spvTextToBinaryWithOptions(spv_const_context context, const char* text, size_t length, uint32_t options,
                                        spv_binary* binary, spv_diagnostic* diagnostic);

typedef enum spv_binary_to_text_options_t {
  SPV_BINARY_TO_TEXT_OPTION_NONE = 0x1,
  SPV_BINARY_TO_TEXT_OPTION_PRINT = 0x2,                     // To standard output; the text argument is unused.
  SPV_BINARY_TO_TEXT_OPTION_COLOR = 0x4,                     // With a terminal's colour codes.
  SPV_BINARY_TO_TEXT_OPTION_INDENT = 0x8,                    // Opcodes line up.
  SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET = 0x10,         // Each line ends with its place in the file.
  SPV_BINARY_TO_TEXT_OPTION_NO_HEADER = 0x20,                // The version, generator and bound are left out.
  SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES = 0x40,           // Ids are named after their names, types and values.
  SPV_BINARY_TO_TEXT_OPTION_COMMENT = 0x80,                  // Sections get headings, and ids their decorations.
  SPV_BINARY_TO_TEXT_OPTION_NESTED_INDENT = 0x100,           // Blocks are indented by their depth.
  SPV_BINARY_TO_TEXT_OPTION_REORDER_BLOCKS = 0x200,          // Blocks come in structured order.
  SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES = 0x400,  // They are shown as raw words instead of failing.
  SPV_FORCE_32_BIT_ENUM(spv_binary_to_text_options_t)
} spv_binary_to_text_options_t;

spv_result_t spvBinaryToText(spv_const_context context, const uint32_t* words, size_t word_count, uint32_t options,
                             spv_text* text, spv_diagnostic* diagnostic);

// ---- Validator

static const uint32_t kDefaultMaxIdBound = 4194303;

typedef struct spv_validator_options_t spv_validator_options_t, *spv_validator_options;
typedef const spv_validator_options_t* spv_const_validator_options;

typedef enum {
  spv_validator_limit_max_struct_members = 0,
  spv_validator_limit_max_struct_depth = 1,
  spv_validator_limit_max_local_variables = 2,
  spv_validator_limit_max_global_variables = 3,
  spv_validator_limit_max_switch_branches = 4,
  spv_validator_limit_max_function_args = 5,
  spv_validator_limit_max_control_flow_nesting_depth = 6,
  spv_validator_limit_max_access_chain_indexes = 7,
  spv_validator_limit_max_id_bound = 8,
} spv_validator_limit;

spv_validator_options spvValidatorOptionsCreate(void);
void spvValidatorOptionsDestroy(spv_validator_options options);
// Replaces one of the specification's universal limits.
void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit which, uint32_t limit);
// Whether messages call ids by their names. Unlike the switches below, it starts on.
void spvValidatorOptionsSetFriendlyNames(spv_validator_options options, bool on);

// A struct may be stored as another with the same members.
void spvValidatorOptionsSetRelaxStoreStruct(spv_validator_options options, bool on);
// Logical pointers may be kept in variables, chosen, passed and returned.
void spvValidatorOptionsSetRelaxLogicalPointer(spv_validator_options options, bool on);
// Allows what HLSL front ends leave for legalization to remove. It also turns the option above on or off.
void spvValidatorOptionsSetBeforeHlslLegalization(spv_validator_options options, bool on);
// Buffers are held to the relaxed layout, as in Vulkan from 1.1 on.
void spvValidatorOptionsSetRelaxBlockLayout(spv_validator_options options, bool on);
// Uniform buffers are held to the layout of storage buffers.
void spvValidatorOptionsSetUniformBufferStandardLayout(spv_validator_options options, bool on);
// Buffers are held to the scalar layout.
void spvValidatorOptionsSetScalarBlockLayout(spv_validator_options options, bool on);
// Blocks in Workgroup are held to the scalar layout.
void spvValidatorOptionsSetWorkgroupScalarBlockLayout(spv_validator_options options, bool on);
// The alignment and overlap of buffers' members go unchecked.
void spvValidatorOptionsSetSkipBlockLayout(spv_validator_options options, bool on);
// Allows LocalSizeId before Vulkan 1.3.
void spvValidatorOptionsSetAllowLocalSizeId(spv_validator_options options, bool on);
// Allows the Offset image operand outside gathers in Vulkan.
void spvValidatorOptionsSetAllowOffsetTextureOperand(spv_validator_options options, bool on);
// Allows bit fields and bit counts of any width in Vulkan.
void spvValidatorOptionsSetAllowVulkan32BitBitwise(spv_validator_options options, bool on);

// The bytes that each kind of descriptor takes in a descriptor heap. Acceleration structures count as buffers.
void spvValidatorOptionsSetBufferDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetImageDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetSamplerDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetTensorDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);

typedef struct spv_const_binary_t {
  const uint32_t* code;
  const size_t wordCount;
} spv_const_binary_t, *spv_const_binary;

// Each checks the rules of the module's version and of the context's environment, and reports the first that is broken.
spv_result_t spvValidate(spv_const_context context, spv_const_binary binary, spv_diagnostic* diagnostic);
spv_result_t spvValidateWithOptions(spv_const_context context, spv_const_validator_options options,
                                    spv_const_binary binary, spv_diagnostic* diagnostic);
spv_result_t spvValidateBinary(spv_const_context context, const uint32_t* words, size_t word_count,
                               spv_diagnostic* diagnostic);

// ---- Optimizer

typedef struct spv_optimizer_options_t spv_optimizer_options_t, *spv_optimizer_options;
typedef const spv_optimizer_options_t* spv_const_optimizer_options;

spv_optimizer_options spvOptimizerOptionsCreate(void);
void spvOptimizerOptionsDestroy(spv_optimizer_options options);
// Whether the input and the output are validated. It starts on. The input's structure is checked regardless.
void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool on);
// Copies the rules that they are held to.
void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options, spv_validator_options rules);
// How far new ids may raise the module's bound. It starts at kDefaultMaxIdBound.
void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t bound);
// Keeps unused variables that have a binding.
void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool on);
// Keeps unused specialization constants that have an id.
void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool on);

typedef struct spv_optimizer_t spv_optimizer_t;

// No argument is null, and none outlives the call.
typedef void (*spv_message_consumer)(spv_message_level_t level, const char* source, const spv_position_t* position,
                                     const char* message);

// Returns an optimizer with no passes, or null for what is no environment.
spv_optimizer_t* spvOptimizerCreate(spv_target_env env);
void spvOptimizerDestroy(spv_optimizer_t* optimizer);
// Without a consumer, messages are dropped.
void spvOptimizerSetMessageConsumer(spv_optimizer_t* optimizer, spv_message_consumer consumer);

// These add --legalize-hlsl, -O and -Os.
void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t* optimizer);
void spvOptimizerRegisterPerformancePasses(spv_optimizer_t* optimizer);
void spvOptimizerRegisterSizePasses(spv_optimizer_t* optimizer);

// These add passes by their flags, such as "--scalar-replacement=50". If a flag is wrong they add none, and tell the
// consumer why. The passes that the last one adds keep every variable that an entry point lists.
bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t* optimizer, const char* flag);
bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t* optimizer, const char** flags, size_t flag_count);
bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t* optimizer, const char** flags,
                                                                    size_t flag_count);

// Runs the passes, and can do so again. Whatever is wrong with the module or a pass, the result is SPV_ERROR_INTERNAL,
// *optimized is untouched, and the consumer gets the cause.
spv_result_t spvOptimizerRun(spv_optimizer_t* optimizer, const uint32_t* words, size_t word_count,
                             spv_binary* optimized, spv_optimizer_options options);

// ---- Parser

// A static name such as "IAdd", or "unknown".
const char* spvOpcodeString(uint32_t opcode);

typedef enum spv_endianness_t {
  SPV_ENDIANNESS_LITTLE = 0,
  SPV_ENDIANNESS_BIG = 1,
  SPV_FORCE_32_BIT_ENUM(spv_endianness_t)
} spv_endianness_t;

// A parsed operand always has a concrete type: never an OPTIONAL or a VARIABLE one.
typedef enum spv_operand_type_t {
  SPV_OPERAND_TYPE_NONE = 0,
  SPV_OPERAND_TYPE_ID = 1,
  SPV_OPERAND_TYPE_TYPE_ID = 2,
  SPV_OPERAND_TYPE_RESULT_ID = 3,
  SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID = 4,
  SPV_OPERAND_TYPE_SCOPE_ID = 5,
  SPV_OPERAND_TYPE_LITERAL_INTEGER = 6,
  SPV_OPERAND_TYPE_EXTENSION_INSTRUCTION_NUMBER = 7,
  SPV_OPERAND_TYPE_SPEC_CONSTANT_OP_NUMBER = 8,
  SPV_OPERAND_TYPE_TYPED_LITERAL_NUMBER = 9,
  SPV_OPERAND_TYPE_LITERAL_FLOAT = 10,
  SPV_OPERAND_TYPE_LITERAL_STRING = 11,
  SPV_OPERAND_TYPE_SOURCE_LANGUAGE = 12,
  SPV_OPERAND_TYPE_EXECUTION_MODEL = 13,
  SPV_OPERAND_TYPE_ADDRESSING_MODEL = 14,
  SPV_OPERAND_TYPE_MEMORY_MODEL = 15,
  SPV_OPERAND_TYPE_EXECUTION_MODE = 16,
  SPV_OPERAND_TYPE_STORAGE_CLASS = 17,
  SPV_OPERAND_TYPE_DIMENSIONALITY = 18,
  SPV_OPERAND_TYPE_SAMPLER_ADDRESSING_MODE = 19,
  SPV_OPERAND_TYPE_SAMPLER_FILTER_MODE = 20,
  SPV_OPERAND_TYPE_SAMPLER_IMAGE_FORMAT = 21,
  SPV_OPERAND_TYPE_IMAGE_CHANNEL_ORDER = 22,
  SPV_OPERAND_TYPE_IMAGE_CHANNEL_DATA_TYPE = 23,
  SPV_OPERAND_TYPE_FP_ROUNDING_MODE = 24,
  SPV_OPERAND_TYPE_LINKAGE_TYPE = 25,
  SPV_OPERAND_TYPE_ACCESS_QUALIFIER = 26,
  SPV_OPERAND_TYPE_FUNCTION_PARAMETER_ATTRIBUTE = 27,
  SPV_OPERAND_TYPE_DECORATION = 28,
  SPV_OPERAND_TYPE_BUILT_IN = 29,
  SPV_OPERAND_TYPE_GROUP_OPERATION = 30,
  SPV_OPERAND_TYPE_KERNEL_ENQ_FLAGS = 31,
  SPV_OPERAND_TYPE_KERNEL_PROFILING_INFO = 32,
  SPV_OPERAND_TYPE_CAPABILITY = 33,
  SPV_OPERAND_TYPE_FPENCODING = 34,
  SPV_OPERAND_TYPE_IMAGE = 35,
  SPV_OPERAND_TYPE_FP_FAST_MATH_MODE = 36,
  SPV_OPERAND_TYPE_SELECTION_CONTROL = 37,
  SPV_OPERAND_TYPE_LOOP_CONTROL = 38,
  SPV_OPERAND_TYPE_FUNCTION_CONTROL = 39,
  SPV_OPERAND_TYPE_MEMORY_ACCESS = 40,
  SPV_OPERAND_TYPE_FRAGMENT_SHADING_RATE = 41,
  SPV_OPERAND_TYPE_OPTIONAL_ID = 42,
  SPV_OPERAND_TYPE_OPTIONAL_IMAGE = 43,
  SPV_OPERAND_TYPE_OPTIONAL_MEMORY_ACCESS = 44,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_INTEGER = 45,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_NUMBER = 46,
  SPV_OPERAND_TYPE_OPTIONAL_TYPED_LITERAL_INTEGER = 47,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_STRING = 48,
  SPV_OPERAND_TYPE_OPTIONAL_ACCESS_QUALIFIER = 49,
  SPV_OPERAND_TYPE_OPTIONAL_CIV = 50,
  SPV_OPERAND_TYPE_OPTIONAL_FPENCODING = 51,
  SPV_OPERAND_TYPE_VARIABLE_ID = 52,
  SPV_OPERAND_TYPE_VARIABLE_LITERAL_INTEGER = 53,
  SPV_OPERAND_TYPE_VARIABLE_LITERAL_INTEGER_ID = 54,
  SPV_OPERAND_TYPE_VARIABLE_ID_LITERAL_INTEGER = 55,
  SPV_OPERAND_TYPE_DEBUG_INFO_FLAGS = 56,
  SPV_OPERAND_TYPE_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING = 57,
  SPV_OPERAND_TYPE_DEBUG_COMPOSITE_TYPE = 58,
  SPV_OPERAND_TYPE_DEBUG_TYPE_QUALIFIER = 59,
  SPV_OPERAND_TYPE_DEBUG_OPERATION = 60,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_INFO_FLAGS = 61,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING = 62,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_COMPOSITE_TYPE = 63,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_TYPE_QUALIFIER = 64,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_OPERATION = 65,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_IMPORTED_ENTITY = 66,
  SPV_OPERAND_TYPE_FPDENORM_MODE = 67,
  SPV_OPERAND_TYPE_FPOPERATION_MODE = 68,
  SPV_OPERAND_TYPE_QUANTIZATION_MODES = 69,
  SPV_OPERAND_TYPE_OVERFLOW_MODES = 70,
  SPV_OPERAND_TYPE_RAY_FLAGS = 71,
  SPV_OPERAND_TYPE_RAY_QUERY_INTERSECTION = 72,
  SPV_OPERAND_TYPE_RAY_QUERY_COMMITTED_INTERSECTION_TYPE = 73,
  SPV_OPERAND_TYPE_RAY_QUERY_CANDIDATE_INTERSECTION_TYPE = 74,
  SPV_OPERAND_TYPE_PACKED_VECTOR_FORMAT = 75,
  SPV_OPERAND_TYPE_OPTIONAL_PACKED_VECTOR_FORMAT = 76,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_OPERANDS = 77,
  SPV_OPERAND_TYPE_OPTIONAL_COOPERATIVE_MATRIX_OPERANDS = 78,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_LAYOUT = 79,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_USE = 80,
  SPV_OPERAND_TYPE_INITIALIZATION_MODE_QUALIFIER = 81,
  SPV_OPERAND_TYPE_HOST_ACCESS_QUALIFIER = 82,
  SPV_OPERAND_TYPE_LOAD_CACHE_CONTROL = 83,
  SPV_OPERAND_TYPE_STORE_CACHE_CONTROL = 84,
  SPV_OPERAND_TYPE_NAMED_MAXIMUM_NUMBER_OF_REGISTERS = 85,
  SPV_OPERAND_TYPE_RAW_ACCESS_CHAIN_OPERANDS = 86,
  SPV_OPERAND_TYPE_OPTIONAL_RAW_ACCESS_CHAIN_OPERANDS = 87,
  SPV_OPERAND_TYPE_TENSOR_CLAMP_MODE = 88,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_REDUCE = 89,
  SPV_OPERAND_TYPE_TENSOR_ADDRESSING_OPERANDS = 90,
  SPV_OPERAND_TYPE_MATRIX_MULTIPLY_ACCUMULATE_OPERANDS = 91,
  SPV_OPERAND_TYPE_OPTIONAL_MATRIX_MULTIPLY_ACCUMULATE_OPERANDS = 92,
  SPV_OPERAND_TYPE_COOPERATIVE_VECTOR_MATRIX_LAYOUT = 93,
  SPV_OPERAND_TYPE_COMPONENT_TYPE = 94,
  SPV_OPERAND_TYPE_KERNEL_PROPERTY_FLAGS = 95,
  SPV_OPERAND_TYPE_SHDEBUG100_BUILD_IDENTIFIER_FLAGS = 96,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING = 97,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_COMPOSITE_TYPE = 98,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_IMPORTED_ENTITY = 99,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_INFO_FLAGS = 100,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_OPERATION = 101,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_TYPE_QUALIFIER = 102,
  SPV_OPERAND_TYPE_TENSOR_OPERANDS = 103,
  SPV_OPERAND_TYPE_OPTIONAL_TENSOR_OPERANDS = 104,
  SPV_OPERAND_TYPE_OPTIONAL_CAPABILITY = 105,
  SPV_OPERAND_TYPE_VARIABLE_CAPABILITY = 106,
  SPV_OPERAND_TYPE_GATHER_MODES = 107,
  SPV_OPERAND_TYPE_NUM_OPERAND_TYPES = 108,
  SPV_FORCE_32_BIT_ENUM(spv_operand_type_t)
} spv_operand_type_t;

bool spvOperandIsConcrete(spv_operand_type_t type);
bool spvOperandIsConcreteMask(spv_operand_type_t type);

typedef enum spv_ext_inst_type_t {
  SPV_EXT_INST_TYPE_NONE = 0,
  SPV_EXT_INST_TYPE_GLSL_STD_450 = 1,
  SPV_EXT_INST_TYPE_OPENCL_STD = 2,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER = 3,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_TRINARY_MINMAX = 4,
  SPV_EXT_INST_TYPE_SPV_AMD_GCN_SHADER = 5,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_BALLOT = 6,
  SPV_EXT_INST_TYPE_DEBUGINFO = 7,
  SPV_EXT_INST_TYPE_OPENCL_DEBUGINFO_100 = 8,
  SPV_EXT_INST_TYPE_NONSEMANTIC_CLSPVREFLECTION = 9,
  SPV_EXT_INST_TYPE_NONSEMANTIC_GRAPH_DEBUGINFO = 10,
  SPV_EXT_INST_TYPE_NONSEMANTIC_SHADER_DEBUGINFO_100 = 11,
  SPV_EXT_INST_TYPE_NONSEMANTIC_VKSPREFLECTION = 12,
  SPV_EXT_INST_TYPE_TOSA_001000_1 = 13,
  SPV_EXT_INST_TYPE_ARM_MOTION_ENGINE_100 = 14,
  SPV_EXT_INST_TYPE_ARM_EXPERIMENTAL_ML_OPERATIONS = 15,
  SPV_EXT_INST_TYPE_NONSEMANTIC_DEBUGPRINTF = 16,
  SPV_EXT_INST_TYPE_NONSEMANTIC_UNKNOWN = 17,
  SPV_FORCE_32_BIT_ENUM(spv_ext_inst_type_t)
} spv_ext_inst_type_t;

typedef enum spv_number_kind_t {
  SPV_NUMBER_NONE = 0,
  SPV_NUMBER_UNSIGNED_INT = 1,
  SPV_NUMBER_SIGNED_INT = 2,
  SPV_NUMBER_FLOATING = 3,
} spv_number_kind_t;

typedef enum spv_fp_encoding_t {
  SPV_FP_ENCODING_UNKNOWN = 0,
  SPV_FP_ENCODING_IEEE754_BINARY16 = 1,
  SPV_FP_ENCODING_IEEE754_BINARY32 = 2,
  SPV_FP_ENCODING_IEEE754_BINARY64 = 3,
  SPV_FP_ENCODING_BFLOAT16 = 4,
  SPV_FP_ENCODING_FLOAT8_E4M3 = 5,
  SPV_FP_ENCODING_FLOAT8_E5M2 = 6,
  SPV_FP_ENCODING_FLOAT6_E2M3 = 7,
  SPV_FP_ENCODING_FLOAT6_E3M2 = 8,
  SPV_FP_ENCODING_FLOAT4_E2M1 = 9,
  SPV_FP_ENCODING_FLOAT8_UNSIGNED_E8M0 = 10,
  SPV_FP_ENCODING_MXINT8 = 11,
} spv_fp_encoding_t;

typedef struct spv_parsed_header_t {
  uint32_t magic, version, generator, bound, reserved;
} spv_parsed_header_t;

typedef struct spv_parsed_operand_t {
  uint16_t offset;  // Its first word's index in the instruction.
  uint16_t num_words;
  spv_operand_type_t type;
  // How to read a literal number. They are zero for any other operand.
  spv_number_kind_t number_kind;
  uint32_t number_bit_width;
  spv_fp_encoding_t fp_encoding;
} spv_parsed_operand_t;

typedef struct spv_parsed_instruction_t {
  const uint32_t* words;
  uint16_t num_words;
  uint16_t opcode;
  // Each is zero where the instruction has none.
  spv_ext_inst_type_t ext_inst_type;
  uint32_t type_id;
  uint32_t result_id;
  // The type and the result count as operands.
  const spv_parsed_operand_t* operands;
  uint16_t num_operands;
} spv_parsed_instruction_t;

typedef spv_result_t (*spv_parsed_header_fn_t)(void* data, spv_endianness_t order, uint32_t magic, uint32_t version,
                                               uint32_t generator, uint32_t bound, uint32_t reserved);
// The instruction does not outlive the call.
typedef spv_result_t (*spv_parsed_instruction_fn_t)(void* data, const spv_parsed_instruction_t* instruction);

// Passes the header and then each instruction to a callback, either of which may be null. A callback's result other
// than SPV_SUCCESS ends the parse and is returned, with no diagnostic.
spv_result_t spvBinaryParse(spv_const_context context, void* data, const uint32_t* words, size_t word_count,
                            spv_parsed_header_fn_t on_header, spv_parsed_instruction_fn_t on_instruction,
                            spv_diagnostic* diagnostic);

#ifdef __cplusplus
}
#endif

#endif
