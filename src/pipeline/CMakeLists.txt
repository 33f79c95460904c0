target_sources(framelane_objects PRIVATE
  frame_clock.cpp
  outputs.cpp
  recorder.cpp
  statistics.cpp)
