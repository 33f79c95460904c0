target_sources(unit_tests PRIVATE
  agreement_test.cpp
  best_test.cpp
  general_agreement_test.cpp
  harness.cpp
  known_values_test.cpp
  meter_test.cpp
  sample_check_test.cpp
  sharing_test.cpp
  stages_test.cpp)
