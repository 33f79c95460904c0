target_sources(framelane_objects PRIVATE address.cpp publisher.cpp sender.cpp)
if(FRAMELANE_HAS_FFMPEG)
  target_sources(framelane_objects PRIVATE
    authorization.cpp
    libav_muxer.cpp
    rtsp_link.cpp
    rtsp_reply.cpp
    rtsp_session.cpp
    socket.cpp
    udp_link.cpp)
endif()
