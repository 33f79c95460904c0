target_sources(framelane_objects PRIVATE
  branch.cpp
  crew.cpp
  develop_stage.cpp
  encode_loop.cpp
  encoding_branch.cpp
  fan_out.cpp
  frame_clock.cpp
  intake.cpp
  newest_branch.cpp
  packet_sinks.cpp
  plan.cpp
  recorder.cpp
  shared_meters.cpp
  statistics.cpp)
