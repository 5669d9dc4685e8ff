# spvopt_optimize(<target> SHADERS <module>... [FLAGS <flag>...] [OUTPUT_DIRECTORY <folder>])
#
# Makes building <target> optimize each module into <name>.spv in the folder, which is the current binary folder unless
# given. FLAGS is -O unless given. A module is optimized again when it, the program, or a file that its flags name
# changes. SPVOPT_EXECUTABLE names the program if it is not on PATH. This needs CMake 3.20.
include_guard(GLOBAL)
find_program(SPVOPT_EXECUTABLE spvopt REQUIRED)

function(spvopt_optimize target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" OUTPUT_DIRECTORY "SHADERS;FLAGS")
  if(given_UNPARSED_ARGUMENTS OR NOT given_SHADERS)
    message(FATAL_ERROR "spvopt_optimize needs SHADERS, and takes FLAGS and OUTPUT_DIRECTORY")
  endif()
  if(NOT given_FLAGS)
    set(given_FLAGS -O)
  endif()
  cmake_path(APPEND CMAKE_CURRENT_BINARY_DIR "${given_OUTPUT_DIRECTORY}" OUTPUT_VARIABLE folder)
  file(MAKE_DIRECTORY "${folder}")
  # Make would run a command for ever whose output stays older than its input.
  if(CMAKE_GENERATOR MATCHES "Ninja")
    list(APPEND given_FLAGS --keep-unchanged)
  endif()

  foreach(shader IN LISTS given_SHADERS)
    cmake_path(ABSOLUTE_PATH shader OUTPUT_VARIABLE input)
    cmake_path(GET shader STEM LAST_ONLY name)
    cmake_path(APPEND folder "${name}.spv" OUTPUT_VARIABLE output)
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${SPVOPT_EXECUTABLE}" ${given_FLAGS} "${input}" -o "${output}" --depfile "${output}.d"
      DEPENDS "${input}" "${SPVOPT_EXECUTABLE}"
      DEPFILE "${output}.d"
      COMMENT "Optimizing ${shader}"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
  endforeach()
endfunction()
