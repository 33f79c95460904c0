set(FRAMELANE_TIFF AUTO CACHE STRING "Read TIFF files with libtiff: AUTO, ON or OFF")
set(FRAMELANE_DNG AUTO CACHE STRING "Read DNG files with libtiff and LibRaw: AUTO, ON or OFF")

# Neither library can be counted on where a portable build runs, so it has them only on request.
set(wanted_by_name OFF)
if(FRAMELANE_TIFF AND NOT FRAMELANE_TIFF STREQUAL "AUTO")
  set(wanted_by_name ON)
endif()
if(PkgConfig_FOUND AND (wanted_by_name OR NOT FRAMELANE_PORTABLE))
  # 4.5 is the first with message handlers for each file.
  pkg_check_modules(FL_LIBTIFF QUIET IMPORTED_TARGET GLOBAL libtiff-4>=4.5)
  pkg_check_modules(FL_LIBRAW QUIET libraw_r>=0.20)
else()
  set(FL_LIBTIFF_FOUND OFF)
endif()
framelane_settle(TIFF "${FL_LIBTIFF_FOUND}" "libtiff 4.5 or later")
if(FRAMELANE_HAS_TIFF AND FL_LIBRAW_FOUND)
  set(dng_found ON)
endif()
framelane_settle(DNG "${dng_found}" "LibRaw 0.20 or later, beside libtiff")

target_sources(framelane_objects PRIVATE
  orientation.cpp
  picture_file.cpp
  picture_reader.cpp
  pnm.cpp
  sequence.cpp)
target_compile_definitions(framelane_objects PUBLIC
  FRAMELANE_HAS_TIFF=$<BOOL:${FRAMELANE_HAS_TIFF}>
  FRAMELANE_HAS_DNG=$<BOOL:${FRAMELANE_HAS_DNG}>)

if(FRAMELANE_HAS_FFMPEG)
  target_sources(framelane_objects PRIVATE png.cpp png_chunks.cpp)
endif()

if(FRAMELANE_HAS_TIFF)
  target_sources(framelane_objects PRIVATE tiff.cpp tiff_file.cpp tiff_raster.cpp
    tiff_stack.cpp)
  target_link_libraries(framelane_objects PUBLIC PkgConfig::FL_LIBTIFF)
endif()

if(FRAMELANE_HAS_DNG)
  target_sources(framelane_objects PRIVATE dng.cpp dng_colour.cpp dng_levels.cpp lossless_jpeg.cpp)
  # Its other flags would bring OpenMP into this library.
  target_include_directories(framelane_objects SYSTEM PRIVATE ${FL_LIBRAW_INCLUDEDIR})
  list(FILTER FL_LIBRAW_LINK_LIBRARIES INCLUDE REGEX "raw_r")
  target_link_libraries(framelane_objects PUBLIC ${FL_LIBRAW_LINK_LIBRARIES})
endif()
