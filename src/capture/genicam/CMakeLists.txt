set(FRAMELANE_ARAVIS AUTO CACHE STRING "Use GenICam cameras through Aravis: AUTO, ON or OFF")

# It cannot be counted on where a portable build runs, so that has it only on request.
if(PkgConfig_FOUND AND FRAMELANE_ARAVIS
   AND NOT (FRAMELANE_PORTABLE AND FRAMELANE_ARAVIS STREQUAL "AUTO"))
  pkg_check_modules(FL_ARAVIS QUIET aravis-0.8>=0.8.20)
else()
  set(FL_ARAVIS_FOUND OFF)
endif()
framelane_settle(ARAVIS "${FL_ARAVIS_FOUND}" "Aravis 0.8.20 or later")

target_sources(framelane_objects PRIVATE usbfs.cpp)
if(FRAMELANE_HAS_ARAVIS)
  target_sources(framelane_objects PRIVATE
    ../driver_frames.cpp
    aravis.cpp
    camera.cpp
    discovery.cpp
    features.cpp
    gige_route.cpp
    ptp.cpp
    rate.cpp
    settings.cpp
    trigger.cpp)
  target_include_directories(framelane_objects SYSTEM PRIVATE ${FL_ARAVIS_INCLUDE_DIRS})
  target_link_libraries(framelane_objects PUBLIC ${FL_ARAVIS_LINK_LIBRARIES})
else()
  target_sources(framelane_objects PRIVATE absent.cpp)
endif()
