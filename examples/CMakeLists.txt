# Every example is also a test: it checks its own result, and exits with 77 if it lacks a GPU.
function(framelane_example source)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE framelane::framelane ${ARGN})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(FRAMELANE_HAS_FFMPEG)
  framelane_example(record_camera.cpp)
endif()
