target_sources(unit_tests PRIVATE source_test.cpp)
add_subdirectory(pictures)
