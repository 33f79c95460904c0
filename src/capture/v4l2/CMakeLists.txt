if(FRAMELANE_HAS_V4L2)
  target_sources(framelane_objects PRIVATE
    ../camera_settings.cpp
    ../driver_frames.cpp
    camera.cpp
    controls.cpp
    pixels.cpp
    receiver.cpp
    settings.cpp)
else()
  target_sources(framelane_objects PRIVATE absent.cpp)
endif()
