find_package(GTest REQUIRED)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE .)
target_link_libraries(test_support INTERFACE GTest::gtest_main)
target_compile_definitions(test_support INTERFACE
  FRAMELANE_HAS_CUDA=$<BOOL:${FRAMELANE_HAS_CUDA}>
  FRAMELANE_HAS_FFMPEG=$<BOOL:${FRAMELANE_HAS_FFMPEG}>)

# These reach inside the library.
add_executable(unit_tests
  base/base_test.cpp
  develop/agreement_test.cpp
  develop/harness.cpp
  develop/known_values_test.cpp
  format/format_test.cpp
  frame/ordering_test.cpp
  io/output_file_test.cpp
  io/source_test.cpp
  pipeline/accounting_test.cpp)
target_link_libraries(unit_tests PRIVATE framelane_objects test_support)

# These are a host program: they see the shared library, and bring a CUDA runtime of their own.
add_executable(api_tests
  api/boundary_test.cpp
  api/recorder_test.cpp)
target_link_libraries(api_tests PRIVATE framelane test_support)
if(FRAMELANE_HAS_CUDA)
  target_sources(api_tests PRIVATE
    api/gpu_frames_test.cpp
    support/kernels.cu)
  target_link_libraries(api_tests PRIVATE CUDA::cudart_static)
endif()

foreach(suite unit api)
  # Optimising the tests themselves would double the build's time and gain none.
  target_compile_options(${suite}_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  add_test(NAME ${suite} COMMAND ${suite}_tests --gtest_brief=1)
endforeach()

# Each public header stands alone, in the oldest language that it promises.
file(CONFIGURE OUTPUT header_check.c CONTENT "#include <framelane/framelane.h>\n")
file(CONFIGURE OUTPUT header_check.cpp CONTENT "#include <framelane/framelane.hpp>\n")
add_library(header_check OBJECT header_check.c header_check.cpp)
target_link_libraries(header_check PRIVATE framelane)
set_target_properties(header_check PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 17)

if(FRAMELANE_HAS_FFMPEG)
  find_program(PYTEST NAMES pytest-3 pytest)
  add_test(NAME cli
    COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(cli PROPERTIES ENVIRONMENT FRAMELANE=$<TARGET_FILE:framelane_cli>)
endif()
