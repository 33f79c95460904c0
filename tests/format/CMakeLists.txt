target_sources(unit_tests PRIVATE format_test.cpp packing_test.cpp)
