target_sources(framelane_objects PRIVATE
  byte_writer.cpp
  codec_record.cpp
  fragment_sink.cpp
  matroska.cpp
  mp4.cpp
  mp4_movie.cpp
  mp4_sample_table.cpp
  picture_sink.cpp
  rate_meter.cpp
  spool.cpp
  stream_sink.cpp
  vui_timing.cpp)
