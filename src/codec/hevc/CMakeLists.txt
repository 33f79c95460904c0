target_sources(framelane_objects PRIVATE
  coder.cpp
  cpu_stages.cpp
  headers/access_unit.cpp
  headers/parameter_sets.cpp)

if(FRAMELANE_HAS_CUDA)
  target_sources(framelane_objects PRIVATE cuda/gpu_stages.cu)
endif()
