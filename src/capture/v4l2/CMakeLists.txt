if(FRAMELANE_HAS_V4L2)
  target_sources(framelane_objects PRIVATE
    ../driver_frames.cpp
    camera.cpp
    controls.cpp
    features.cpp
    modes.cpp
    pixels.cpp
    receiver.cpp
    settings.cpp
    tegra.cpp
    usb_identity.cpp)
else()
  target_sources(framelane_objects PRIVATE absent.cpp)
endif()
