target_sources(unit_tests PRIVATE base_test.cpp passwords_test.cpp)
