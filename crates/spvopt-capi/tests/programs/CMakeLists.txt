cmake_minimum_required(VERSION 3.13)
project(clients C CXX)

if(SPIRV_TOOLS_SOURCE)
  add_subdirectory(${SPIRV_TOOLS_SOURCE} spirv-tools)
  # shaderc reads these itself.
  file(READ ${spirv-tools_SOURCE_DIR}/CHANGES changes)
  file(READ ${spirv-tools_SOURCE_DIR}/include/spirv-tools/libspirv.h header)
else()
  find_package(SPIRV-Tools-opt REQUIRED)
  find_package(SPIRV-Tools-link REQUIRED)
endif()

add_executable(client-cpp client.cpp)
target_link_libraries(client-cpp SPIRV-Tools-opt)

add_executable(client-toolchain toolchain.cpp)
target_link_libraries(client-toolchain SPIRV-Tools-link SPIRV-Tools-opt)

add_executable(transcript transcript.c)
target_link_libraries(transcript SPIRV-Tools)

# SPIRV-Tools has the static target only where it was built so.
foreach(kind shared static)
  if(TARGET SPIRV-Tools-${kind})
    add_executable(client-${kind} client.c)
    target_link_libraries(client-${kind} SPIRV-Tools-${kind} SPIRV-Tools-opt)
  endif()
endforeach()
