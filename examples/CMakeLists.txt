# Every example is also a test: it checks its own result, and exits with 77 if it lacks a GPU.
function(framelane_example source)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE framelane::framelane ${ARGN})
  add_test(NAME example_${name} COMMAND example_${name})
  set_tests_properties(example_${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

framelane_example(read_back.cpp)
framelane_example(sdk_buffers.cpp)
if(FRAMELANE_HAS_CUDA)
  framelane_example(own_kernel.cu)
endif()
if(TARGET framelane_opencv)
  framelane_example(opencv_mat.cpp framelane_opencv)
endif()
if(TARGET headless_gl)
  framelane_example(egl_image.cpp headless_gl)
  framelane_example(gl_record.cpp headless_gl)
  framelane_example(gl_show.cpp headless_gl)
  if(FRAMELANE_HAS_CUDA)
    framelane_example(gl_buffer.cu headless_gl)
  endif()
endif()

if(FRAMELANE_HAS_FFMPEG)
  framelane_example(record_camera.cpp)
endif()

# A sanitized library cannot be loaded by a program that is not.
if(FRAMELANE_HAS_FFMPEG AND NOT FRAMELANE_SANITIZE)
  add_executable(example_c_caller c_caller.c)
  target_include_directories(example_c_caller PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(example_c_caller PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(example_c_caller PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  add_test(NAME example_c_caller COMMAND example_c_caller $<TARGET_FILE:framelane>)

  # The same from a compiler that shares nothing with the library's.
  find_program(TCC tcc)
  if(TCC)
    set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/example_c_caller_tcc)
    add_custom_command(OUTPUT ${program}
      COMMAND ${TCC} -std=c99 -Wall -I${PROJECT_SOURCE_DIR}/include "-Wl,-rpath=$ORIGIN/../lib"
              ${CMAKE_CURRENT_SOURCE_DIR}/c_caller.c -ldl -o ${program}
      DEPENDS c_caller.c example_c_caller # That is rebuilt when a header changes.
      VERBATIM)
    add_custom_target(c_caller_tcc ALL DEPENDS ${program})
    add_test(NAME example_c_caller_tcc COMMAND ${program} $<TARGET_FILE:framelane> from_tcc.mp4)
  endif()
endif()
