find_package(GTest REQUIRED)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE .)
target_link_libraries(test_support INTERFACE GTest::gtest_main)
target_compile_definitions(test_support INTERFACE
  FRAMELANE_HAS_CUDA=$<BOOL:${FRAMELANE_HAS_CUDA}>
  FRAMELANE_HAS_FFMPEG=$<BOOL:${FRAMELANE_HAS_FFMPEG}>)

# These reach inside the library.
add_executable(unit_tests)
target_link_libraries(unit_tests PRIVATE framelane_objects test_support)
# ThreadSanitizer gets only the layers in which threads meet. The others would take it minutes.
set(layers base frame capture mux net pipeline)
if(NOT FRAMELANE_SANITIZE STREQUAL "thread")
  list(APPEND layers format compute develop codec encode input)
endif()
foreach(layer ${layers})
  add_subdirectory(${layer})
endforeach()
add_subdirectory(fuzz)
add_subdirectory(stress)

# These are a host program: they see the shared library, and bring a CUDA runtime of their own.
add_executable(api_tests)
target_link_libraries(api_tests PRIVATE framelane test_support)
add_subdirectory(api)
if(FRAMELANE_HAS_CUDA)
  add_library(test_kernels STATIC support/kernels.cu)
  target_include_directories(test_kernels PUBLIC .)
  target_link_libraries(test_kernels PUBLIC CUDA::cudart_static)
  target_link_libraries(test_support INTERFACE test_kernels)
  if(FRAMELANE_HAS_OPENGL)
    target_sources(unit_tests PRIVATE interop/egl_frame_test.cpp)
  endif()
endif()
set(suites unit api)

if(TARGET headless_gl)
  add_executable(gl_tests interop/gl_lifetime_test.cpp interop/gl_pixels_test.cpp)
  target_link_libraries(gl_tests PRIVATE framelane test_support headless_gl)
  list(APPEND suites gl)
endif()

if(TARGET framelane_opencv)
  add_executable(opencv_tests api/opencv_test.cpp)
  target_link_libraries(opencv_tests PRIVATE framelane test_support framelane_opencv)
  list(APPEND suites opencv)
endif()

find_path(NVENC_HEADERS ffnvcodec/nvEncodeAPI.h)
if(FRAMELANE_HAS_CUDA AND FRAMELANE_HAS_FFMPEG AND NVENC_HEADERS)
  # It has the name of the driver's library, so it has a folder that nothing else searches.
  add_library(nvenc_double SHARED encode/nvenc_double.cpp)
  target_include_directories(nvenc_double PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(nvenc_double SYSTEM PUBLIC ${NVENC_HEADERS} ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(nvenc_double PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(nvenc_double PROPERTIES OUTPUT_NAME nvidia-encode SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nvenc_double)

  # libavcodec asks for that name, and gets the library that is already loaded. The old kind of
  # run path comes before LD_LIBRARY_PATH, where containers list the real one.
  # This one links the objects, so that it can tell them that the GPU is another.
  add_executable(nvenc_tests encode/nvenc_opening_test.cpp encode/nvenc_recording_test.cpp
    frame/orin_memory_test.cpp support/claimed_gpu.cpp)
  target_link_libraries(nvenc_tests PRIVATE framelane_objects test_support nvenc_double)
  target_link_options(nvenc_tests PRIVATE LINKER:--disable-new-dtags
    LINKER:--wrap=cudaDeviceGetAttribute)
  list(APPEND suites nvenc)
endif()

foreach(suite ${suites})
  # Optimising the tests themselves would double the build's time and gain none.
  target_compile_options(${suite}_tests PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
  add_test(NAME ${suite} COMMAND ${suite}_tests --gtest_brief=1)
endforeach()

# The suites are compiled alike, so one precompiled header serves them all.
framelane_precompile(api_tests future gtest/gtest.h)
foreach(suite unit gl opencv nvenc stress v4l2)
  if(FRAMELANE_PRECOMPILE AND TARGET ${suite}_tests)
    target_precompile_headers(${suite}_tests REUSE_FROM api_tests)
  endif()
endforeach()

# Each public header stands alone, in the oldest language that it promises.
add_library(header_check OBJECT)
foreach(name base calibration develop frame framelane gl recorder rig rig_file source)
  file(CONFIGURE OUTPUT header_check/${name}.c CONTENT "#include <framelane/${name}.h>\n")
  target_sources(header_check PRIVATE header_check/${name}.c)
endforeach()
foreach(name calibration framelane rig rig_file)
  file(CONFIGURE OUTPUT header_check/${name}.cpp CONTENT "#include <framelane/${name}.hpp>\n")
  target_sources(header_check PRIVATE header_check/${name}.cpp)
endforeach()
target_link_libraries(header_check PRIVATE framelane)
set_target_properties(header_check PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 17)

# scripts/test names one that has tests/requirements.txt.
if(Python_EXECUTABLE OR FRAMELANE_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(PYTEST ${Python_EXECUTABLE} -m pytest)
else()
  find_program(PYTEST NAMES pytest-3 pytest)
endif()

add_subdirectory(gstreamer)

if(FRAMELANE_CLI AND FRAMELANE_HAS_FFMPEG AND NOT FRAMELANE_SANITIZE)
  add_test(NAME bench COMMAND ${PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/bench)
  set_tests_properties(bench PROPERTIES ENVIRONMENT FRAMELANE=$<TARGET_FILE:framelane_cli>)
endif()

if(FRAMELANE_CLI AND FRAMELANE_HAS_FFMPEG)
  add_test(NAME cli
    COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/cli)
  set_tests_properties(cli PROPERTIES ENVIRONMENT FRAMELANE=$<TARGET_FILE:framelane_cli>)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT FRAMELANE_SANITIZE)
  add_test(NAME abi COMMAND ${PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/abi)
  set_tests_properties(abi PROPERTIES ENVIRONMENT FRAMELANE_LIBRARY=$<TARGET_FILE:framelane>)
endif()

if(TARGET framelane_opencv AND NOT FRAMELANE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME docs COMMAND ${PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/docs)
  set(opencv_headers "$<TARGET_PROPERTY:framelane_opencv,INTERFACE_INCLUDE_DIRECTORIES>")
  set_tests_properties(docs PROPERTIES ENVIRONMENT
    "CXX=${CMAKE_CXX_COMPILER};CPATH=$<JOIN:${opencv_headers},:>;FRAMELANE_LIBRARY=$<TARGET_FILE:framelane>")
endif()

if(FRAMELANE_PYTHON AND FRAMELANE_HAS_FFMPEG)
  add_test(NAME python COMMAND ${PYTEST} -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "FRAMELANE=$<TARGET_FILE:framelane_cli>;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()

# A sanitized library cannot be loaded by a program that is not.
if(FRAMELANE_INSTALL AND NOT FRAMELANE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME installed
    COMMAND ${PYTEST} -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/packages/test_this_build.py)
  set_tests_properties(installed PROPERTIES ENVIRONMENT FRAMELANE_BUILD=${PROJECT_BINARY_DIR})
endif()

# The tests of develop/ alone, for the cross builds of scripts/toolchains.
get_target_property(develop_sources unit_tests SOURCES)
list(FILTER develop_sources INCLUDE REGEX "/tests/develop/")
if(develop_sources)
  add_executable(develop_tests EXCLUDE_FROM_ALL ${develop_sources})
  target_link_libraries(develop_tests PRIVATE framelane_objects test_support)
  target_compile_options(develop_tests PRIVATE -O1) # An emulator runs them.
  set_target_properties(develop_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

if(WIN32)
  add_executable(windows_tests windows/dll_test.cpp)
  target_link_libraries(windows_tests PRIVATE framelane test_support)
  target_compile_options(windows_tests PRIVATE -O0)
endif()
