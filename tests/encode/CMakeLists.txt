target_sources(unit_tests PRIVATE level_test.cpp)
add_subdirectory(v4l2)
