// Specializing a shader when a pipeline is created, and checking that two modules compute the same.
//
// Flags are those of the spvopt program, one word each, and give its messages. A list may be null if it is empty; any
// other null argument gives SPV_ERROR_INVALID_POINTER, unless its function says otherwise. A failure sets the result to
// null, and goes to the diagnostic, or if that is null to the context's consumer. Warnings always go to the consumer.
//
// Any number of threads may use one context and one prepared module at once. Its consumer is called on each of them.
//
// A struct that the library makes may gain members at its end, and an enum may gain values.

#ifndef INCLUDE_SPIRV_TOOLS_SPVOPT_VARIANTS_H_
#define INCLUDE_SPIRV_TOOLS_SPVOPT_VARIANTS_H_

#include "spvopt.h"

#ifdef __cplusplus
extern "C" {
#endif

// A module that is decoded, validated, inlined and simplified, and waits for its specialization constants.
typedef struct spvopt_prepared_t spvopt_prepared_t;

// Does once the part of `spvopt FLAGS` that no constant affects. The environment is the context's, unless a flag names
// another. Nothing that is passed needs to outlive the call.
spv_result_t spvoptPrepare(spv_const_context context, const uint32_t* words, size_t word_count,
                           const char* const* flags, size_t flag_count, spvopt_prepared_t** prepared,
                           spv_diagnostic* diagnostic);
// It may be null.
void spvoptPreparedDestroy(spvopt_prepared_t* prepared);

typedef enum spvopt_value_kind_t {
  SPVOPT_VALUE_BOOL = 1,
  SPVOPT_VALUE_SIGNED = 2,
  SPVOPT_VALUE_UNSIGNED = 3,
  SPVOPT_VALUE_FLOAT = 4,
  // As --specialize spells a value, such as "0x1p-3", or "!0x3c00" for its bits.
  SPVOPT_VALUE_TEXT = 5
} spvopt_value_kind_t;

// A constant and a value for it. A number fits any type that can hold it, and 0 and 1 fit a Boolean.
typedef struct spvopt_value_t {
  // The constant's name, or null if `id` is its SpecId.
  const char* name;
  uint32_t id;
  // A spvopt_value_kind_t, which says which member of `as` holds the value.
  uint32_t kind;
  union {
    uint32_t boolean;
    int64_t signed_integer;
    uint64_t unsigned_integer;
    double real;
    const char* text;
  } as;
} spvopt_value_t;

// A specialization constant as its module declares it. Several may share an id, and are then set together.
typedef struct spvopt_constant_t {
  uint32_t id;
  // Empty if it has none.
  const char* name;
  // "bool", "i32", "u8", "f16" and so on, or "data".
  const char* type;
  // The bytes that it takes in Vulkan's specialization data, or 0 for data whose length can be specialized.
  size_t size;
  // With its id, and of the kind that suits its type. Data is text.
  spvopt_value_t default_value;
} spvopt_constant_t;

// The constants are in the module's order, and last as long as it does. There is none past the last, or in null.
size_t spvoptPreparedGetConstantCount(const spvopt_prepared_t* prepared);
const spvopt_constant_t* spvoptPreparedGetConstant(const spvopt_prepared_t* prepared, size_t index);

// Makes the module that --specialize ahead of the flags would give, for spvBinaryDestroy. The other constants stay
// specializable. A constant that the module lacks, or a value that does not fit or would make the module invalid, gives
// SPV_ERROR_INVALID_DATA.
spv_result_t spvoptSpecialize(spv_const_context context, const spvopt_prepared_t* prepared,
                              const spvopt_value_t* values, size_t value_count, spv_binary* variant,
                              spv_diagnostic* diagnostic);

// These two have the layouts of VkSpecializationMapEntry and VkSpecializationInfo, so a pointer to that can be cast.
typedef struct spvopt_specialization_entry_t {
  uint32_t constantID;
  uint32_t offset;
  size_t size;
} spvopt_specialization_entry_t;

typedef struct spvopt_specialization_info_t {
  uint32_t mapEntryCount;
  const spvopt_specialization_entry_t* pMapEntries;
  size_t dataSize;
  const void* pData;
} spvopt_specialization_info_t;

// Like spvoptSpecialize, with what a table means to Vulkan: an entry for a constant that the module lacks is ignored,
// and a constant with no entry keeps its default. The table may be null. The variant's pipeline needs no table.
// Defaults are fixed too, but for constants that share an id and differ in theirs, or if the flags set any constant.
// A repeated id, a wrong size and an entry outside the data give SPV_ERROR_INVALID_VALUE.
spv_result_t spvoptSpecializeForPipeline(spv_const_context context, const spvopt_prepared_t* prepared,
                                         const spvopt_specialization_info_t* info, spv_binary* variant,
                                         spv_diagnostic* diagnostic);

// The numbers are the exit statuses of `spvopt verify`.
typedef enum spvopt_verdict_t {
  SPVOPT_VERDICT_SAME = 0,
  SPVOPT_VERDICT_DIFFERENT = 1,
  SPVOPT_VERDICT_INCONCLUSIVE = 2
} spvopt_verdict_t;

typedef struct spvopt_verification_t {
  // A spvopt_verdict_t.
  uint32_t verdict;
  // The line that `spvopt verify` prints.
  const char* message;
  // The run in which the modules differ, or else an empty name.
  const char* entry_point;
  uint64_t seed;
  // What the runs covered of the first module. All are 0 if the modules differ or could not be run.
  size_t runs, conclusive_runs;
  size_t blocks, reached_blocks;
  size_t operations, checked_operations;
} spvopt_verification_t;

// Runs two modules on the same seeded inputs and compares what they write, as `spvopt verify FLAGS` does. It succeeds
// whatever the verdict. To compare a variant with its input, give each fixed constant as "--spec=ID=VALUE".
spv_result_t spvoptVerify(spv_const_context context, const uint32_t* before, size_t before_count,
                          const uint32_t* after, size_t after_count, const char* const* flags, size_t flag_count,
                          spvopt_verification_t** verification, spv_diagnostic* diagnostic);
// It may be null.
void spvoptVerificationDestroy(spvopt_verification_t* verification);

#ifdef __cplusplus
}
#endif

#endif
