target_sources(framelane_objects PRIVATE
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
  job.cpp
  levels.cpp
  meter/host.cpp
  meter/meter.cpp
  reference/best.cpp
  reference/demosaic.cpp
  reference/develop.cpp
  sampler.cpp
  settings.cpp
  stages.cpp)

if(FRAMELANE_HAS_CUDA)
  target_sources(framelane_objects PRIVATE
    cuda/excerpt.cu
    cuda/general/best.cu
    cuda/general/develop.cu
    cuda/measure.cu
    cuda/plain/develop.cu)
endif()
