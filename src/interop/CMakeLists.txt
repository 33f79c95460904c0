if(NOT FRAMELANE_HAS_OPENGL)
  return()
endif()

target_sources(framelane_objects PRIVATE
  copied_gl_storage.cpp
  gl_context.cpp
  gl_frames.cpp
  gl_objects.cpp)
target_include_directories(framelane_objects SYSTEM PUBLIC ${GL_HEADERS} ${EGL_HEADERS})

if(FRAMELANE_HAS_CUDA)
  target_sources(framelane_objects PRIVATE
    cuda/egl_storage.cpp
    cuda/flip_rows.cu
    cuda/gl_storage.cpp
    cuda/shared_storage.cpp)
endif()
