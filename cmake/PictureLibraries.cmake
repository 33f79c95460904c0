set(FRAMELANE_TIFF AUTO CACHE STRING "Read TIFF and write DNG files with libtiff: AUTO, ON or OFF")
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
  # Only for its header: LibRaw calls it, and we listen to its complaints.
  pkg_check_modules(FL_LIBJPEG QUIET libjpeg)
else()
  set(FL_LIBTIFF_FOUND OFF)
endif()
framelane_settle(TIFF "${FL_LIBTIFF_FOUND}" "libtiff 4.5 or later")
if(FRAMELANE_HAS_TIFF AND FL_LIBRAW_FOUND AND FL_LIBJPEG_FOUND)
  set(dng_found ON)
endif()
framelane_settle(DNG "${dng_found}" "LibRaw 0.20 or later and libjpeg, beside libtiff")
