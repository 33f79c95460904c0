target_sources(framelane_objects PRIVATE
  annex_b.cpp
  coders.cpp
  level_choice.cpp
  misb.cpp
  nal_writer.cpp
  repeater.cpp
  video_level.cpp)

if(FRAMELANE_HAS_FFMPEG)
  target_sources(framelane_objects PRIVATE ffmpeg.cpp)
endif()

add_subdirectory(common)
add_subdirectory(ffv1)
add_subdirectory(h264)
add_subdirectory(hevc)
add_subdirectory(repeats)
