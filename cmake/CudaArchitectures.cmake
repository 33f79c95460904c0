# Which GPUs the kernels are compiled for. Each architecture takes over a minute of processor time.

# Code for each generation from Turing, and PTX for those to come.
function(framelane_all_architectures result)
  set(architectures 75-real 80-real 90)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
    list(APPEND architectures 87-real)
  endif()
  if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
  endif()
  set(${result} ${architectures} PARENT_SCOPE)
endfunction()

# Code for this machine's GPUs, and PTX for later ones; nothing if it has no GPU from Turing on.
# CMake's own "native" needs version 3.24, asks only once for each build folder, and cannot do
# without a GPU.
function(framelane_native_architectures result)
  try_run(FL_LIST_GPUS_STATUS FL_LIST_GPUS_BUILT
    ${PROJECT_BINARY_DIR}/list_gpus ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/list_gpus.cpp
    CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${CUDAToolkit_INCLUDE_DIRS}"
    LINK_LIBRARIES ${CMAKE_DL_LIBS}
    COMPILE_OUTPUT_VARIABLE messages
    RUN_OUTPUT_VARIABLE output)
  if(NOT FL_LIST_GPUS_BUILT)
    message(FATAL_ERROR "The program that lists the GPUs does not compile:\n${messages}")
  endif()
  string(REGEX MATCHALL "sm_[0-9]+" gpus "${output}")

  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code
    OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[0-9]+" known "${output}")
  list(SORT known COMPARE NATURAL ORDER DESCENDING)

  # A GPU that is newer than the toolkit runs the PTX of the latest architecture before it.
  set(architectures "")
  foreach(gpu ${gpus})
    string(REPLACE sm_ "" gpu ${gpu})
    foreach(architecture ${known})
      if(architecture LESS_EQUAL gpu AND architecture GREATER_EQUAL 75)
        list(APPEND architectures ${architecture})
        break()
      endif()
    endforeach()
  endforeach()
  list(REMOVE_DUPLICATES architectures)
  set(${result} "${architectures}" PARENT_SCOPE)
endfunction()

# Says which GPUs a native build serves, and how to change that. scripts/demo repeats it from gpus.txt.
function(framelane_explain_native_build)
  list(JOIN CMAKE_CUDA_ARCHITECTURES ", " architectures)
  if(NOT FRAMELANE_CUDA)
    set(text "This build has no CUDA, as FRAMELANE_CUDA is off.")
  elseif(NOT CUDAToolkit_FOUND)
    set(text "This build has no CUDA, as no toolkit of version 12 or later was found. "
      "Install one, or name its folder in CUDAToolkit_ROOT, and run this again.")
  elseif(NOT FRAMELANE_HAS_CUDA)
    set(text "This build has no CUDA, as no working GPU from Turing on was found. "
      "Run this again when there is one, or name one, as in -DCMAKE_CUDA_ARCHITECTURES=86.")
  elseif(DEFINED CACHE{CMAKE_CUDA_ARCHITECTURES})
    set(text "This build has GPU code for ${architectures}, as was asked for. "
      "To follow this machine's GPUs, run this again with -UCMAKE_CUDA_ARCHITECTURES.")
  else()
    set(text "This build has GPU code for ${architectures}, which suits this machine. "
      "Run this again when its GPUs change.")
  endif()
  message(STATUS "framelane: " ${text})
  file(WRITE ${PROJECT_BINARY_DIR}/gpus.txt ${text} "\n")
endfunction()
