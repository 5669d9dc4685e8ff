cmake_minimum_required(VERSION 3.20)
project(shaders NONE)
include(../../cmake/spvopt.cmake)

add_custom_target(shaders ALL)
spvopt_optimize(shaders SHADERS ../build-script/shaders/blur.spvasm)
spvopt_optimize(shaders SHADERS ../build-script/shaders/sum.spvasm FLAGS "-Oconfig=${CMAKE_CURRENT_SOURCE_DIR}/sum.flags")
