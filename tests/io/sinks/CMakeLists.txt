target_sources(unit_tests PRIVATE address_test.cpp annex_b_test.cpp rate_meter_test.cpp)
if(FRAMELANE_HAS_FFMPEG)
  target_sources(unit_tests PRIVATE clip.cpp live_file_test.cpp publisher_test.cpp segments_test.cpp)
endif()
