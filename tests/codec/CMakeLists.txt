target_sources(unit_tests PRIVATE annex_b_test.cpp nal_writer_test.cpp)
if(FRAMELANE_HAS_FFMPEG)
  target_sources(unit_tests PRIVATE
    misb_test.cpp
    repeats/encoded_streams.cpp
    repeats/encoders_test.cpp
    repeats/judge.cpp
    repeats/syntax_test.cpp
    strict_decoder.cpp)
endif()
add_subdirectory(common)
add_subdirectory(ffv1)
add_subdirectory(h264)
add_subdirectory(hevc)
