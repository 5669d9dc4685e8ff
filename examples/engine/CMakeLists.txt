# cmake -S . -B build -DCMAKE_PREFIX_PATH=/opt/spvopt && cmake --build build
cmake_minimum_required(VERSION 3.13)
project(engine CXX)

find_package(SPIRV-Tools-opt REQUIRED)
find_package(Threads REQUIRED)
find_path(VULKAN_HEADERS vulkan/vulkan_core.h HINTS "$ENV{VULKAN_SDK}/include")

add_executable(engine engine.cpp)
target_compile_features(engine PRIVATE cxx_std_11)
target_include_directories(engine PRIVATE ${VULKAN_HEADERS})
target_link_libraries(engine PRIVATE SPIRV-Tools-opt Threads::Threads)
