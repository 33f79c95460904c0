target_sources(framelane_objects PRIVATE
  cuda_encoder.cpp
  dng_encoder.cpp
  encoder.cpp
  ffv1/own_ffv1_encoder.cpp
  level.cpp)

if(FRAMELANE_HAS_FFMPEG)
  target_sources(framelane_objects PRIVATE
    ffv1/libav_ffv1_encoder.cpp
    libav_codec.cpp
    software_encoder.cpp)
endif()

if(FRAMELANE_HAS_TIFF)
  target_sources(framelane_objects PRIVATE dng_tags.cpp dng_writer.cpp)
endif()

if(FRAMELANE_HAS_FFMPEG AND FRAMELANE_HAS_CUDA)
  target_sources(framelane_objects PRIVATE
    cuda/libav_gpu.cpp
    cuda/nvenc_codec.cpp
    cuda/nvenc_encoder.cpp
    cuda/nvenc_refusal.cpp)
endif()

add_subdirectory(v4l2)
