// The C functions that spvopt adds to libspirv.h. The C++ headers are built on them, and other bindings can be too.
// A callback gets back the data that came with it. A null callback turns a setting off.

#ifndef INCLUDE_SPIRV_TOOLS_SPVOPT_H_
#define INCLUDE_SPIRV_TOOLS_SPVOPT_H_

#include "libspirv.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*spvopt_message_fn_t)(void* data, spv_message_level_t level, const char* source,
                                    const spv_position_t* position, const char* message);
typedef void (*spvopt_text_fn_t)(void* data, const char* text);
typedef void (*spvopt_number_fn_t)(void* data, uint32_t number);

// Receives the failures of the calls that are given no diagnostic, and the warnings of those in spvopt_variants.h.
void spvoptContextSetMessageConsumer(spv_context context, spvopt_message_fn_t consumer, void* data);

// Allows only floating-point rewrites that are exact for every input.
void spvoptOptimizerOptionsSetStrictFloats(spv_optimizer_options options, bool on);

// Like spvOptimizerSetMessageConsumer, which it replaces.
void spvoptOptimizerSetMessageConsumer(spv_optimizer_t* optimizer, spvopt_message_fn_t consumer, void* data);
// Receives the module's text before each pass and after the last.
void spvoptOptimizerSetPrintAll(spv_optimizer_t* optimizer, spvopt_text_fn_t write, void* data);
// Receives a line with each pass's name and time.
void spvoptOptimizerSetTimeReport(spv_optimizer_t* optimizer, spvopt_text_fn_t write, void* data);
// Validates the module after every pass.
void spvoptOptimizerSetValidateAfterAll(spv_optimizer_t* optimizer, bool on);
// Gives the name of each pass, in order. A recipe is several passes.
void spvoptOptimizerVisitPassNames(const spv_optimizer_t* optimizer, spvopt_text_fn_t visit, void* data);

// Locations from here on are never listed, and always count as live.
#define SPVOPT_LOCATION_LIMIT 4096

// Lists what a tessellation, geometry or fragment shader needs from the stage before. Of the built-ins, only PointSize,
// ClipDistance and CullDistance are listed, since every other is always needed.
spv_result_t spvoptFindLiveInputs(spv_const_context context, void* data, const uint32_t* words, size_t word_count,
                                  spvopt_number_fn_t on_location, spvopt_number_fn_t on_built_in,
                                  spv_diagnostic* diagnostic);
// Adds a pass that removes the stores to every output outside those lists, which are copied and may be empty.
bool spvoptOptimizerRegisterDeadOutputStores(spv_optimizer_t* optimizer, const uint32_t* locations,
                                             size_t location_count, const uint32_t* built_ins, size_t built_in_count);

typedef struct spvopt_link_input_t {
  const uint32_t* words;
  size_t word_count;
  // What messages call the module. From the first null on, they give numbers.
  const char* name;
} spvopt_link_input_t;

// linker.hpp describes each.
typedef enum spvopt_link_options_t {
  SPVOPT_LINK_CREATE_LIBRARY = 1,
  SPVOPT_LINK_ALLOW_PARTIAL_LINKAGE = 2,
  SPVOPT_LINK_ALLOW_POINTER_MISMATCH = 4,
  SPVOPT_LINK_USE_HIGHEST_VERSION = 8,
  // Always refused, with SPV_ERROR_INVALID_VALUE.
  SPVOPT_LINK_FUNCTION_VARIANTS = 16
} spvopt_link_options_t;

// Joins modules into one, for spvBinaryDestroy. Modules that do not fit together give SPV_ERROR_INVALID_BINARY.
spv_result_t spvoptLink(spv_const_context context, const spvopt_link_input_t* inputs, size_t input_count,
                        uint32_t options, spv_binary* linked, spv_diagnostic* diagnostic);

#ifdef __cplusplus
}
#endif

#endif
