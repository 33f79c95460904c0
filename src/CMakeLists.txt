# The code is compiled once. The shared library exports only the C interface; the command line's
# diagnostics and the unit tests link the same objects to reach the rest.
add_library(framelane_objects OBJECT
  base/log.cpp
  base/passwords.cpp
  base/process.cpp
  base/text.cpp
  base/thread_pool.cpp
  base/worker.cpp
  format/colour.cpp
  format/format_names.cpp
  format/frame_rate.cpp
  format/image.cpp
  format/layout.cpp
  format/level_choice.cpp
  format/packing.cpp
  format/pixel_format.cpp
  format/video_level.cpp
  format/word_depth.cpp
  frame/access.cpp
  frame/buffer.cpp
  frame/copy.cpp
  frame/frame.cpp
  frame/gpu.cpp
  frame/pin.cpp
  frame/pool.cpp
  frame/readback.cpp
  frame/storage.cpp
  frame/stream.cpp
  frame/timeline.cpp
  frame/wrapped_storage.cpp
  develop/check/excerpt.cpp
  develop/check/excerpt_queue.cpp
  develop/check/findings.cpp
  develop/check/pinned_block.cpp
  develop/check/sample_check.cpp
  develop/check/unused_options.cpp
  develop/cpu/develop.cpp
  develop/cpu/general/rows.cpp
  develop/cpu/plain/rows.cpp
  develop/developer.cpp
  develop/job.cpp
  develop/meter.cpp
  develop/picture.cpp
  develop/reference/best.cpp
  develop/reference/demosaic.cpp
  develop/reference/develop.cpp
  develop/stages.cpp
  h264/cpu_stages.cpp
  h264/encoder.cpp
  h264/parameter_sets.cpp
  encode/cuda_encoder.cpp
  encode/encoder.cpp
  encode/level.cpp
  io/annex_b.cpp
  io/container.cpp
  io/foreign_files.cpp
  io/headerless_reader.cpp
  io/input_file.cpp
  io/live_source.cpp
  io/output_file.cpp
  io/output_name.cpp
  io/paced_camera.cpp
  io/periodic_sync.cpp
  io/publisher.cpp
  io/reader_source.cpp
  io/row_padding.cpp
  io/segments.cpp
  io/simulator.cpp
  io/sink.cpp
  io/source.cpp
  io/write_behind.cpp
  io/y4m.cpp
  pipeline/frame_clock.cpp
  pipeline/outputs.cpp
  pipeline/recorder.cpp
  pipeline/statistics.cpp
  api/boundary.cpp
  api/buffers.cpp
  api/developers.cpp
  api/frames.cpp
  api/graphics.cpp
  api/library.cpp
  api/options.cpp
  api/recorders.cpp
  api/sources.cpp)
target_include_directories(framelane_objects PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(framelane_objects SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
target_link_libraries(framelane_objects PUBLIC ${FRAMELANE_FMT} Threads::Threads ${CMAKE_DL_LIBS})
framelane_precompile(framelane_objects fmt/core.h)
target_compile_definitions(framelane_objects
  PUBLIC FRAMELANE_HAS_CUDA=$<BOOL:${FRAMELANE_HAS_CUDA}>
         FRAMELANE_HAS_FFMPEG=$<BOOL:${FRAMELANE_HAS_FFMPEG}>
         FRAMELANE_HAS_OPENGL=$<BOOL:${FRAMELANE_HAS_OPENGL}>
  PRIVATE FRAMELANE_BUILDING FRAMELANE_VERSION="${PROJECT_VERSION}")

if(WIN32)
  if(FRAMELANE_HAS_FFMPEG OR FRAMELANE_HAS_OPENGL)
    message(FATAL_ERROR "On Windows, set FRAMELANE_FFMPEG and FRAMELANE_OPENGL to OFF")
  endif()
  target_sources(framelane_objects PRIVATE base/windows/files.cpp base/windows/posix.cpp)
  target_compile_definitions(framelane_objects PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN)
else()
  target_sources(framelane_objects PRIVATE base/files.cpp base/posix.cpp)
endif()

if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC spills AVX registers as if the stack were aligned for them, which it is not (bug 54412).
  target_compile_options(framelane_objects PRIVATE -Wa,-muse-unaligned-vector-move)
endif()

if(FRAMELANE_HAS_CUDA)
  target_sources(framelane_objects PRIVATE
    frame/cuda/cuda_gpu.cpp
    frame/cuda/kernel_chain.cpp
    frame/cuda/locate.cpp
    frame/cuda/runtime.cpp
    develop/cuda/excerpt.cu
    develop/cuda/general/best.cu
    develop/cuda/general/develop.cu
    develop/cuda/general/measure.cu
    develop/cuda/plain/develop.cu
    h264/cuda/gpu_stages.cu)
  target_link_libraries(framelane_objects PUBLIC CUDA::cudart_static)
endif()

if(FRAMELANE_HAS_FFMPEG)
  target_sources(framelane_objects PRIVATE
    encode/ffmpeg.cpp
    encode/libav_codec.cpp
    encode/software_encoder.cpp)
  target_link_libraries(framelane_objects PUBLIC PkgConfig::FL_FFMPEG)
  if(FRAMELANE_HAS_CUDA)
    target_sources(framelane_objects PRIVATE
      encode/cuda/nvenc_codec.cpp
      encode/cuda/nvenc_encoder.cpp
      encode/cuda/nvenc_refusal.cpp)
  endif()
endif()

if(FRAMELANE_HAS_OPENGL)
  target_sources(framelane_objects PRIVATE
    interop/copied_gl_storage.cpp
    interop/gl_context.cpp
    interop/gl_frames.cpp
    interop/gl_objects.cpp)
  target_include_directories(framelane_objects SYSTEM PUBLIC ${GL_HEADERS} ${EGL_HEADERS})
  if(FRAMELANE_HAS_CUDA)
    target_sources(framelane_objects PRIVATE
      interop/cuda/egl_storage.cpp
      interop/cuda/flip_rows.cu
      interop/cuda/gl_storage.cpp
      interop/cuda/shared_storage.cpp)
  endif()
endif()

add_subdirectory(interop/v4l2)
add_subdirectory(encode/v4l2)
add_subdirectory(io/v4l2)
add_subdirectory(io/genicam)
add_subdirectory(io/pictures)
add_subdirectory(io/mux)
add_subdirectory(io/network)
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
  list(FILTER hot INCLUDE REGEX "^develop/(cpu|reference|meter)|^h264/cpu|packing|simulator")
  set_source_files_properties(${hot} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set_property(SOURCE develop/cpu/general/rows.cpp develop/cpu/plain/rows.cpp
      APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=undefined -mssse3)
  endif()
endif()
