target_sources(unit_tests PRIVATE cabac_test.cpp)
