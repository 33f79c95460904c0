target_sources(framelane_objects PRIVATE
  byte_input.cpp
  cut_mp4.cpp
  damage.cpp
  decoder.cpp
  demuxer.cpp
  device_delivery.cpp
  frame_index.cpp
  frame_log.cpp
  identities.cpp
  importer.cpp
  lost_blocks.cpp
  nvdec.cpp
  parser.cpp
  pixels.cpp
  playback.cpp
  recognition.cpp
  ser.cpp
  stream_tags.cpp
  video.cpp
  video_reader.cpp)

if(FRAMELANE_HAS_CUDA)
  target_sources(framelane_objects PRIVATE cuda/describe_gpu.cpp)
endif()
