if(NOT (CMAKE_SYSTEM_NAME STREQUAL "Linux" AND FRAMELANE_HAS_FFMPEG))
  message(STATUS "framelane: no stress tests, as they need Linux and FFmpeg")
  return()
endif()

# These use the C interface, but link the library's objects, so that the linker can put the test
# between them and what they call.
add_executable(stress_tests
  endurance_test.cpp
  failure_test.cpp
  growth_test.cpp
  host_calls.cpp
  playback.cpp
  property_test.cpp
  recording_failure_test.cpp
  resources.cpp
  sabotage.cpp
  self_release_test.cpp)
target_link_libraries(stress_tests PRIVATE framelane_objects test_support)
target_compile_options(stress_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
if(FRAMELANE_SANITIZE)
  # A sanitizer triples the time, and the other sweeps would show it few new paths.
  add_test(NAME stress COMMAND stress_tests --gtest_brief=1
    --gtest_filter=*/Failing.*:*Mp4/*Once*:*Random*:*Endurance*:*SelfRelease*)
  set_tests_properties(stress PROPERTIES ENVIRONMENT FRAMELANE_FUZZ_ROUNDS=200)
else()
  add_test(NAME stress COMMAND stress_tests --gtest_brief=1)
endif()

set(wrapped
  close fsync link lseek open pread pwrite read rename writev
  av_buffer_create av_frame_alloc av_malloc av_mallocz av_packet_alloc avcodec_alloc_context3
  avformat_new_stream avio_alloc_context
  _ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
target_link_options(stress_tests PRIVATE ${wrapped})

if(FRAMELANE_HAS_CUDA)
  set(calls ${CMAKE_CURRENT_BINARY_DIR}/cuda_calls)
  add_custom_command(OUTPUT ${calls}.inc ${calls}.rsp
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOUTPUT=${calls}
      "-DOBJECTS=$<TARGET_OBJECTS:framelane_objects>" -P ${CMAKE_CURRENT_SOURCE_DIR}/ListCudaCalls.cmake
    DEPENDS framelane_objects $<TARGET_OBJECTS:framelane_objects> ListCudaCalls.cmake
    VERBATIM)
  target_sources(stress_tests PRIVATE cuda_calls.cpp ${calls}.inc)
  target_include_directories(stress_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  # After -Xlinker, Clang would read the file itself.
  target_link_options(stress_tests PRIVATE -Wl,@${calls}.rsp)
endif()
