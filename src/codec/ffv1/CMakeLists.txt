target_sources(framelane_objects PRIVATE
  tags.cpp)
