target_sources(unit_tests PRIVATE live_source_test.cpp)
if(FRAMELANE_HAS_V4L2)
  target_sources(unit_tests PRIVATE camera_parts_test.cpp)
endif()
