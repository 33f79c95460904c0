target_sources(framelane_objects PRIVATE coder.cpp encoder.cpp vui.cpp)

if(FRAMELANE_HAS_CUDA)
  target_sources(framelane_objects PRIVATE cuda/stage_runner.cpp)
endif()
