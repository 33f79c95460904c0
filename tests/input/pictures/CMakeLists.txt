target_sources(unit_tests PRIVATE
  dng_test.cpp
  png_test.cpp
  pnm_test.cpp
  sequence_test.cpp
  tiff_test.cpp
  writers.cpp)
