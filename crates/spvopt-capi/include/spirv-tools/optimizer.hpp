// spvopt's optimizer and passes in C++11, source-compatible with SPIRV-Tools 2026.4.

#ifndef INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_
#define INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_

#include "spvopt_optimizer.hpp"
#include "spvopt_passes.hpp"

#endif
