target_sources(unit_tests PRIVATE address_test.cpp)
if(FRAMELANE_HAS_FFMPEG)
  target_sources(unit_tests PRIVATE publisher_test.cpp)
endif()
