target_sources(unit_tests PRIVATE accounting_test.cpp frame_clock_test.cpp)
