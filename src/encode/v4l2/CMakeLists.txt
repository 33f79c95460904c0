if(NOT FRAMELANE_HAS_V4L2)
  return()
endif()

target_sources(framelane_objects PRIVATE
  coding.cpp
  dma_buf_inputs.cpp
  driver.cpp
  kernel_driver.cpp
  session.cpp
  v4l2_encoder.cpp
  jetson/library.cpp
  jetson/plugin_driver.cpp)

# NVIDIA's headers may not be redistributed. They come with nvidia-l4t-jetson-multimedia-api.
set(FRAMELANE_JETSON AUTO CACHE STRING "Use a Jetson's video encoder: AUTO, ON or OFF")
find_path(JETSON_HEADERS nvbufsurface.h PATH_SUFFIXES include NO_DEFAULT_PATH
  PATHS ${JETSON_MULTIMEDIA_API} ENV JETSON_MULTIMEDIA_API /usr/src/jetson_multimedia_api)
framelane_settle(JETSON "${JETSON_HEADERS}" "Jetson Multimedia API")
set(FRAMELANE_HAS_JETSON ${FRAMELANE_HAS_JETSON} CACHE INTERNAL "")
target_compile_definitions(framelane_objects PUBLIC
  FRAMELANE_HAS_JETSON=$<BOOL:${FRAMELANE_HAS_JETSON}>)

if(FRAMELANE_HAS_JETSON)
  target_sources(framelane_objects PRIVATE jetson/surfaces.cpp)
  if(FRAMELANE_HAS_OPENGL)
    target_sources(framelane_objects PRIVATE ${PROJECT_SOURCE_DIR}/src/interop/egl_display.cpp)
  endif()
  # That folder has EGL and OpenGL headers too, which no other file should meet.
  set_source_files_properties(jetson/surfaces.cpp TARGET_DIRECTORY framelane_objects
    PROPERTIES COMPILE_OPTIONS "-idirafter;${JETSON_HEADERS}")
endif()
