target_sources(framelane_objects PRIVATE
  annex_b.cpp
  level_choice.cpp
  video_level.cpp)

if(FRAMELANE_HAS_FFMPEG)
  target_sources(framelane_objects PRIVATE ffmpeg.cpp)
endif()

add_subdirectory(h264)
