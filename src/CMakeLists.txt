# The code is compiled once. The shared library exports only the C interface; the command line's
# diagnostics and the unit tests link the same objects to reach the rest.
add_library(framelane_objects OBJECT)
target_include_directories(framelane_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(framelane_objects SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_link_libraries(framelane_objects PUBLIC ${FRAMELANE_FMT} Threads::Threads ${CMAKE_DL_LIBS})
framelane_precompile(framelane_objects fmt/format.h)
target_compile_definitions(framelane_objects
  PUBLIC FRAMELANE_HAS_CUDA=$<BOOL:${FRAMELANE_HAS_CUDA}>
         FRAMELANE_HAS_FFMPEG=$<BOOL:${FRAMELANE_HAS_FFMPEG}>
         FRAMELANE_HAS_OPENGL=$<BOOL:${FRAMELANE_HAS_OPENGL}>
  PRIVATE FRAMELANE_BUILDING FRAMELANE_VERSION="${PROJECT_VERSION}")

if(WIN32)
  if(FRAMELANE_HAS_FFMPEG OR FRAMELANE_HAS_OPENGL)
    message(FATAL_ERROR "On Windows, set FRAMELANE_FFMPEG and FRAMELANE_OPENGL to OFF")
  endif()
  target_compile_definitions(framelane_objects PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
endif()

if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC spills AVX registers as if the stack were aligned for them, which it is not (bug 54412).
  target_compile_options(framelane_objects PRIVATE -Wa,-muse-unaligned-vector-move)
endif()

if(FRAMELANE_HAS_CUDA)
  target_link_libraries(framelane_objects PUBLIC CUDA::cudart_static)
endif()
if(FRAMELANE_HAS_FFMPEG)
  target_link_libraries(framelane_objects PUBLIC PkgConfig::FL_FFMPEG)
endif()

foreach(layer base format frame develop codec interop v4l2 encode input capture mux net pipeline config api)
  add_subdirectory(${layer})
endforeach()
framelane_unite(framelane_objects)

add_library(framelane SHARED)
add_library(framelane::framelane ALIAS framelane)
target_link_libraries(framelane PRIVATE framelane_objects)
target_include_directories(framelane PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(framelane PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The library stays loaded after dlclose, as its background thread and CUDA's may still run.
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
  target_link_options(framelane PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
  set_target_properties(framelane PROPERTIES LINK_DEPENDS ${exports})
elseif(WIN32)
  target_sources(framelane PRIVATE api/windows/dll_main.cpp)
  set_target_properties(framelane PROPERTIES PREFIX "")
  if(MINGW)
    target_link_options(framelane PRIVATE -static) # No host has MinGW's runtime DLLs.
  endif()
endif()

# Sanitized builds are not optimised, which halves their compile time, except where they loop over
# pixels. UndefinedBehaviorSanitizer and the emulated vectors take minutes over the SIMD code.
if(FRAMELANE_SANITIZE)
  get_target_property(hot framelane_objects SOURCES)
  list(FILTER hot INCLUDE REGEX "/develop/(cpu|reference|meter)|/(ffv1|h264|hevc)/cpu|stored_picture|packing|simulator")
  set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set_property(SOURCE develop/cpu/general/rows.cpp develop/cpu/plain/rows.cpp
      APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined -mssse3)
  endif()
endif()
