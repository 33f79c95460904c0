if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

# Every build knows these sources, so that clang-tidy reads them. Only Clang has libFuzzer.
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL
  bitstream.cpp
  files.cpp
  main.cpp
  names.cpp
  network.cpp
  rig_file.cpp
  ../input/pictures/writers.cpp)
target_include_directories(fuzz_targets PRIVATE ..)
target_link_libraries(fuzz_targets PUBLIC framelane_objects)
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND FRAMELANE_SANITIZE MATCHES "address"))
  return()
endif()

# The other tests share these objects, and AddressSanitizer's runtime takes the counts for them.
set(coverage -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp
  -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/coverage.ignore)
foreach(target framelane_objects fuzz_targets)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${coverage}>")
endforeach()

add_executable(fuzz)
target_link_libraries(fuzz PRIVATE fuzz_targets framelane_objects)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)

# A run of a few seconds, which tries the same inputs each time. It takes no hints from compared
# integers, as some of those are addresses, which differ from run to run.
function(framelane_fuzz target runs)
  add_test(NAME fuzz_${target}
    COMMAND fuzz --target=${target} -seed=1 -runs=${runs} -use_cmp=0 -verbosity=0)
endfunction()

framelane_fuzz(y4m 6000)
framelane_fuzz(pnm 6000)
framelane_fuzz(headerless 2000)
framelane_fuzz(sequence 10000)
framelane_fuzz(format_name 200)
framelane_fuzz(option_value 50000)
framelane_fuzz(address 30000)
framelane_fuzz(passwords 30000)
framelane_fuzz(annex_b 5000)
framelane_fuzz(h264_repeats 20000)
framelane_fuzz(hevc_repeats 20000)
if(FRAMELANE_HAS_FFMPEG)
  framelane_fuzz(png 6000)
  framelane_fuzz(rtsp 20000)
endif()
get_directory_property(has_yaml DIRECTORY ${PROJECT_SOURCE_DIR}/src/config DEFINITION FRAMELANE_HAS_YAML)
if(has_yaml)
  framelane_fuzz(rig_file 10000)
endif()
if(FRAMELANE_HAS_TIFF)
  framelane_fuzz(tiff 6000)
  framelane_fuzz(tiff_stack 3000)
endif()
if(FRAMELANE_HAS_DNG)
  framelane_fuzz(dng 6000)
  framelane_fuzz(dng_jpeg 3000)
endif()
