if(NOT TARGET gstframelane)
  return()
endif()

pkg_check_modules(FL_GSTCHECK REQUIRED IMPORTED_TARGET gstreamer-check-1.0 gstreamer-controller-1.0)
add_executable(gst_tests develop_test.cpp encoder_test.cpp)
target_link_libraries(gst_tests PRIVATE
  framelane test_support PkgConfig::FL_GSTREAMER PkgConfig::FL_GSTCHECK)
target_compile_options(gst_tests PRIVATE -O0)
add_dependencies(gst_tests gstframelane)
add_test(NAME gst COMMAND gst_tests --gtest_brief=1)

# A sanitized plug-in cannot be loaded by a program that is not.
if(FRAMELANE_CLI AND FRAMELANE_HAS_FFMPEG AND NOT FRAMELANE_SANITIZE)
  add_test(NAME pipelines COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(pipelines PROPERTIES ENVIRONMENT FRAMELANE=$<TARGET_FILE:framelane_cli>)
endif()
