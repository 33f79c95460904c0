target_sources(framelane_objects PRIVATE
  colour.cpp
  format_names.cpp
  frame_rate.cpp
  image.cpp
  layout.cpp
  matrix3.cpp
  packing.cpp
  pixel_format.cpp
  word_depth.cpp)
