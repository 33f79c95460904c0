target_sources(unit_tests PRIVATE annex_b_test.cpp)
add_subdirectory(common)
add_subdirectory(h264)
