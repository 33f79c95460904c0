find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
if(NOT nanobind_DIR)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(framelane_core STABLE_ABI NB_SUPPRESS_WARNINGS
  core/calibration.cpp
  core/developer.cpp
  core/dlpack.cpp
  core/errands.cpp
  core/frames.cpp
  core/module.cpp
  core/pictures.cpp
  core/recorder.cpp
  core/rig.cpp
  core/shortcut.cpp
  core/source.cpp)
target_link_libraries(framelane_core PRIVATE framelane)
framelane_precompile(framelane_core nanobind/nanobind.h)

# nanobind's own sources are not held to our warnings.
get_directory_property(targets BUILDSYSTEM_TARGETS)
list(REMOVE_ITEM targets framelane_core)
foreach(target ${targets})
  target_compile_options(${target} PRIVATE -w)
endforeach()

# The build folder gets a package that can be imported as it is.
set(package ${CMAKE_CURRENT_BINARY_DIR}/framelane)
set_target_properties(framelane_core PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/framelane framelane/*.py*)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/framelane/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS framelane_core DESTINATION framelane)
  # A wheel has no links, so the library goes in under its soname.
  install(PROGRAMS $<TARGET_FILE:framelane> DESTINATION framelane
    RENAME $<TARGET_SONAME_FILE_NAME:framelane>)
  install(TARGETS framelane_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
