# A project that builds framelane as a part of itself, unless it is given no REPOSITORY.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES ${LANGUAGES})
enable_testing()

# Names that framelane uses when it stands alone, or that any video project might.
foreach(name example_read_back header_check headless_gl test_support unit_tests)
  add_library(${name} INTERFACE)
endforeach()
find_package(PkgConfig REQUIRED)
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavutil)

if(OWN_FMT)
  find_package(fmt REQUIRED)
  set(CMAKE_DISABLE_FIND_PACKAGE_fmt ON)
endif()
if(ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES ${ARCHITECTURES})
endif()

include(FetchContent)
if(REPOSITORY)
  FetchContent_Declare(framelane GIT_REPOSITORY ${REPOSITORY} GIT_TAG ${COMMIT})
  FetchContent_MakeAvailable(framelane)
else()
  add_library(framelane::framelane INTERFACE IMPORTED)
endif()

add_executable(caller ../caller/${SOURCE})
target_link_libraries(caller PRIVATE framelane::framelane)

if(KERNEL)
  enable_language(CUDA)
  file(CONFIGURE OUTPUT kernel.cu CONTENT "__global__ void kernel() {}\n")
  add_library(kernel OBJECT kernel.cu)
endif()
