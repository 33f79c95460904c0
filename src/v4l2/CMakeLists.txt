set(FRAMELANE_V4L2 AUTO CACHE STRING "Use Video4Linux cameras and encoders: AUTO, ON or OFF")
find_path(V4L2_HEADERS linux/videodev2.h)
framelane_settle(V4L2 "${V4L2_HEADERS}" "Video4Linux headers")
set(FRAMELANE_HAS_V4L2 ${FRAMELANE_HAS_V4L2} CACHE INTERNAL "")
target_compile_definitions(framelane_objects PUBLIC FRAMELANE_HAS_V4L2=$<BOOL:${FRAMELANE_HAS_V4L2}>)

if(FRAMELANE_HAS_V4L2)
  target_sources(framelane_objects PRIVATE device.cpp dma_buf.cpp mapping.cpp queue.cpp)
endif()
