target_sources(unit_tests PRIVATE model_test.cpp tags_test.cpp)
if(FRAMELANE_HAS_FFMPEG)
  target_sources(unit_tests PRIVATE conformance_test.cpp)
  target_sources(reversed_order PRIVATE reversed_passes.cpp)
endif()

add_executable(ffv1_encode ffv1_encode.cpp)
target_link_libraries(ffv1_encode PRIVATE framelane_objects)
