if(PROJECT_IS_TOP_LEVEL AND NOT FRAMELANE_PORTABLE AND NOT SKBUILD)
  set(usual AUTO)
else()
  set(usual OFF)
endif()
set(FRAMELANE_GSTREAMER ${usual} CACHE STRING "Build the GStreamer plug-in: AUTO, ON or OFF")
set(FRAMELANE_GSTCUDA AUTO CACHE STRING "Let it share GStreamer's CUDA memory: AUTO, ON or OFF")

if(FRAMELANE_GSTREAMER AND PkgConfig_FOUND)
  pkg_check_modules(FL_GSTREAMER QUIET IMPORTED_TARGET GLOBAL
    gstreamer-video-1.0>=1.20 gstreamer-pbutils-1.0)
endif()
framelane_settle(GSTREAMER "${FL_GSTREAMER_FOUND}" "GStreamer 1.20 or later")
if(NOT FRAMELANE_HAS_GSTREAMER)
  return()
endif()
if(FRAMELANE_GSTCUDA AND FRAMELANE_HAS_CUDA AND FRAMELANE_HAS_OPENGL) # Its headers include both.
  pkg_check_modules(FL_GSTCUDA QUIET IMPORTED_TARGET gstreamer-cuda-1.0>=1.24)
endif()
framelane_settle(GSTCUDA "${FL_GSTCUDA_FOUND}" "GStreamer's CUDA library, 1.24 or later")

add_library(gstframelane MODULE
  buffers.cpp
  develop.cpp
  develop_caps.cpp
  develop_properties.cpp
  device.cpp
  encoder.cpp
  encoding.cpp
  frame_memory.cpp
  picture.cpp
  plugin.cpp
  # Properties take what the command line's flags do. Frames are reached by the public interface.
  ${PROJECT_SOURCE_DIR}/cli/picture_settings.cpp
  ${PROJECT_SOURCE_DIR}/src/base/text.cpp
  ${PROJECT_SOURCE_DIR}/src/config/values.cpp)
target_include_directories(gstframelane PRIVATE ${PROJECT_SOURCE_DIR}/cli ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(gstframelane PRIVATE FRAMELANE_VERSION="${PROJECT_VERSION}")
# GStreamer's log has each line's file, which is not to tell where it was built.
target_compile_options(gstframelane PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
target_link_libraries(gstframelane PRIVATE framelane ${FRAMELANE_FMT} PkgConfig::FL_GSTREAMER)
if(FRAMELANE_HAS_GSTCUDA)
  target_sources(gstframelane PRIVATE cuda_memory.cpp)
  target_include_directories(gstframelane SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${GL_HEADERS})
  target_link_libraries(gstframelane PRIVATE PkgConfig::FL_GSTCUDA ${CMAKE_DL_LIBS})
else()
  target_sources(gstframelane PRIVATE cuda_absent.cpp)
endif()
# GStreamer loads all that it finds in a folder of GST_PLUGIN_PATH, so this has one of its own.
set_target_properties(gstframelane PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gstreamer-1.0)
framelane_unite(gstframelane)
