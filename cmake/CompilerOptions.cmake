set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wundef)
set(cuda_options --expt-relaxed-constexpr -Xcompiler=-Wall,-Wextra -Xfatbin=-compress-all)
if(FRAMELANE_WARNINGS_AS_ERRORS)
  list(APPEND warnings -Werror)
  list(APPEND cuda_options --Werror=all-warnings)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND warnings -Wno-restrict) # GCC 12 misreads std::string's operator+ (GCC bug 105651).
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang blames us for a deprecated call inside libstdc++ 12's std::stable_sort.
  list(APPEND warnings -Wno-deprecated-declarations)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>"
                    "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")

if(FRAMELANE_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:C,CXX>:-fsanitize=${FRAMELANE_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${FRAMELANE_SANITIZE})
endif()

# Further arguments are more headers, without brackets.
function(framelane_precompile target)
  if(NOT FRAMELANE_PRECOMPILE)
    return()
  endif()
  list(TRANSFORM ARGN REPLACE ".+" "<\\0$<ANGLE-R>" OUTPUT_VARIABLE more)
  foreach(header ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp ${more})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${header}>")
  endforeach()
endfunction()

# Compiles the C++ files of each folder as one, which shares their headers and templates and takes
# a third of the time. CMake's own batches would shift with every new file; this way, a file's
# private names need only differ from its neighbours'. Call it once the target has all its sources.
function(framelane_unite target)
  if(NOT FRAMELANE_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # Local names would hide other files' private ones.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>:-Wno-shadow>)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
