target_sources(framelane_objects PRIVATE
  calibration.cpp
  check/excerpt.cpp
  check/excerpt_queue.cpp
  check/findings.cpp
  check/pinned_block.cpp
  check/sample_check.cpp
  check/unused_options.cpp
  component.cpp
  cpu/develop.cpp
  cpu/general/rows.cpp
  cpu/plain/rows.cpp
  developer.cpp
  geometry/lens.cpp
  geometry/placement.cpp
  geometry/stage.cpp
  job.cpp
  levels.cpp
  meter/host.cpp
  meter/meter.cpp
  passes.cpp
  reference/best.cpp
  reference/demosaic.cpp
  reference/develop.cpp
  reference/resample.cpp
  sampler.cpp
  sensor/corrector.cpp
  sensor/host.cpp
  sensor/tables.cpp
  settings.cpp
  stages.cpp)

# Before 1.0, Highway has no emulated vectors to stand in where a processor has too few of its own.
file(STRINGS ${HIGHWAY_INCLUDE_DIR}/hwy/highway.h old_highway REGEX "^#define HWY_MAJOR 0")
if(old_highway AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(STATUS "framelane: with this Highway, the processor must have SSSE3")
  set_source_files_properties(cpu/general/rows.cpp cpu/plain/rows.cpp
    TARGET_DIRECTORY framelane_objects PROPERTIES COMPILE_OPTIONS -mssse3 SKIP_PRECOMPILE_HEADERS ON)
endif()

if(FRAMELANE_HAS_CUDA)
  target_sources(framelane_objects PRIVATE
    cuda/correct.cu
    cuda/excerpt.cu
    cuda/general/best.cu
    cuda/general/develop.cu
    cuda/general/resample.cu
    cuda/measure.cu
    cuda/plain/develop.cu)
endif()
