// The modules and the one check that the test programs share.

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), exit(1)))

// Stores twice(21) in a buffer. It also has a binding, a constant and an input that nothing uses.
const char kCompute[] =
    "OpCapability Shader\n"
    "OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\" %lane\n"
    "OpExecutionMode %main LocalSize 1 1 1\n"
    "OpName %spare \"spare\"\n"
    "OpName %lane \"lane\"\n"
    "OpName %scale \"scale\"\n"
    "OpName %Results \"Results\"\n"
    "OpDecorate %lane BuiltIn LocalInvocationIndex\n"
    "OpDecorate %scale SpecId 7\n"
    "OpDecorate %Results Block\n"
    "OpMemberDecorate %Results 0 Offset 0\n"
    "OpMemberDecorate %Results 1 Offset 64\n"
    "OpDecorate %results DescriptorSet 0\n"
    "OpDecorate %results Binding 0\n"
    "OpDecorate %spare DescriptorSet 0\n"
    "OpDecorate %spare Binding 1\n"
    "%void = OpTypeVoid\n"
    "%uint = OpTypeInt 32 0\n"
    "%float = OpTypeFloat 32\n"
    "%main_type = OpTypeFunction %void\n"
    "%twice_type = OpTypeFunction %uint %uint\n"
    "%Results = OpTypeStruct %uint %uint\n"
    "%results_pointer = OpTypePointer StorageBuffer %Results\n"
    "%word_pointer = OpTypePointer StorageBuffer %uint\n"
    "%local_pointer = OpTypePointer Function %uint\n"
    "%input_pointer = OpTypePointer Input %uint\n"
    "%zero = OpConstant %uint 0\n"
    "%half = OpConstant %uint 21\n"
    "%scale = OpSpecConstant %float 1\n"
    "%results = OpVariable %results_pointer StorageBuffer\n"
    "%spare = OpVariable %results_pointer StorageBuffer\n"
    "%lane = OpVariable %input_pointer Input\n"
    "%main = OpFunction %void None %main_type\n"
    "%entry = OpLabel\n"
    "%local = OpVariable %local_pointer Function\n"
    "OpStore %local %half\n"
    "%loaded = OpLoad %uint %local\n"
    "%answer = OpFunctionCall %uint %twice %loaded\n"
    "%slot = OpAccessChain %word_pointer %results %zero\n"
    "OpStore %slot %answer\n"
    "OpReturn\n"
    "OpFunctionEnd\n"
    "%twice = OpFunction %uint None %twice_type\n"
    "%x = OpFunctionParameter %uint\n"
    "%body = OpLabel\n"
    "%sum = OpIAdd %uint %x %x\n"
    "OpReturnValue %sum\n"
    "OpFunctionEnd\n";

// As an HLSL front end would leave it: a pointer is kept in a variable. Its buffer also needs the scalar layout.
const char kUnlegalized[] =
    "OpCapability Shader\n"
    "OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint GLCompute %main \"main\"\n"
    "OpExecutionMode %main LocalSize 1 1 1\n"
    "OpDecorate %Data Block\n"
    "OpMemberDecorate %Data 0 Offset 0\n"
    "OpMemberDecorate %Data 1 Offset 4\n"
    "OpDecorate %data DescriptorSet 0\n"
    "OpDecorate %data Binding 0\n"
    "%void = OpTypeVoid\n"
    "%uint = OpTypeInt 32 0\n"
    "%quad = OpTypeVector %uint 4\n"
    "%main_type = OpTypeFunction %void\n"
    "%Data = OpTypeStruct %uint %quad\n"
    "%data_pointer = OpTypePointer StorageBuffer %Data\n"
    "%word_pointer = OpTypePointer StorageBuffer %uint\n"
    "%alias_pointer = OpTypePointer Function %data_pointer\n"
    "%zero = OpConstant %uint 0\n"
    "%data = OpVariable %data_pointer StorageBuffer\n"
    "%main = OpFunction %void None %main_type\n"
    "%entry = OpLabel\n"
    "%alias = OpVariable %alias_pointer Function\n"
    "OpStore %alias %data\n"
    "%found = OpLoad %data_pointer %alias\n"
    "%slot = OpAccessChain %word_pointer %found %zero\n"
    "OpStore %slot %zero\n"
    "OpReturn\n"
    "OpFunctionEnd\n";

// Its fifth instruction is wrong.
const char kInvalid[] =
    "OpCapability Shader\n"
    "OpCapability Linkage\n"
    "OpMemoryModel Logical GLSL450\n"
    "%uint = OpTypeInt 32 0\n"
    "%seven = OpTypeVector %uint 7\n";
