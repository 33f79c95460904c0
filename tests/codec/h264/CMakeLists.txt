if(FRAMELANE_HAS_FFMPEG)
  target_sources(unit_tests PRIVATE limits_test.cpp parameters_test.cpp)
endif()
