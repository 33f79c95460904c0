target_sources(unit_tests PRIVATE cabac_test.cpp)

if(FRAMELANE_HAS_FFMPEG)
  target_sources(unit_tests PRIVATE
    compression_test.cpp
    conformance_test.cpp
    encoding.cpp
    fidelity_test.cpp
    order_test.cpp
    rate_test.cpp
    scenes.cpp
    starvation_test.cpp)
  target_sources(reversed_order PRIVATE reversed_stages.cpp)
endif()

# These go through millions of samples.
set_source_files_properties(encoding.cpp scenes.cpp TARGET_DIRECTORY unit_tests
  PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
