# What `cmake --install` writes. No file holds the prefix, so the tree can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS framelane EXPORT framelane
  RUNTIME COMPONENT Runtime
  LIBRARY COMPONENT Runtime NAMELINK_COMPONENT Development
  ARCHIVE COMPONENT Development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/framelane TYPE INCLUDE COMPONENT Development)

# The program holds its own copy of the library's code, so it may be installed alone.
set(licensed Runtime)
if(FRAMELANE_CLI)
  install(TARGETS framelane_cli RUNTIME COMPONENT Program)
  list(APPEND licensed Program)
endif()
if(TARGET gstframelane)
  # Debian's GStreamer looks only in the folder of its architecture.
  set(plugins ${CMAKE_INSTALL_LIBDIR}/gstreamer-1.0)
  if(CMAKE_LIBRARY_ARCHITECTURE AND CMAKE_INSTALL_LIBDIR STREQUAL "lib")
    set(plugins lib/${CMAKE_LIBRARY_ARCHITECTURE}/gstreamer-1.0)
  endif()
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_LIBDIR BASE_DIRECTORY ${plugins} OUTPUT_VARIABLE up)
  set_property(TARGET gstframelane APPEND PROPERTY INSTALL_RPATH $ORIGIN/${up})
  install(TARGETS gstframelane LIBRARY DESTINATION ${plugins} COMPONENT GStreamer)
endif()
foreach(component ${licensed})
  # A parent project's CMAKE_INSTALL_DOCDIR has the parent's name.
  install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/framelane COMPONENT ${component})
endforeach()

# find_package(framelane)
set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/framelane)
install(EXPORT framelane NAMESPACE framelane:: FILE framelaneTargets.cmake
  DESTINATION ${cmake_dir} COMPONENT Development)
write_basic_package_version_file(framelaneConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/framelaneConfig.cmake ${PROJECT_BINARY_DIR}/framelaneConfigVersion.cmake
  DESTINATION ${cmake_dir} COMPONENT Development)

# pkg-config framelane. Appending a folder that was given as an absolute path yields that path.
file(RELATIVE_PATH pc_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" pc_prefix ${pc_prefix})
cmake_path(APPEND pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(cmake/framelane.pc.in framelane.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/framelane.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig COMPONENT Development)
