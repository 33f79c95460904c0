target_sources(framelane_objects PRIVATE
  configuration_record.cpp
  cpu_passes.cpp
  encoder.cpp
  model.cpp
  slices.cpp
  stored_picture.cpp
  tags.cpp)

if(FRAMELANE_HAS_FFMPEG)
  target_sources(framelane_objects PRIVATE libav_planes.cpp)
endif()

if(FRAMELANE_HAS_CUDA)
  target_sources(framelane_objects PRIVATE cuda/gpu_passes.cu)
endif()
