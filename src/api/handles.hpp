#pragma once

#include <framelane/framelane.h>

#include "frame/frame.hpp"

struct fl_frame {
  fl::Frame frame;
};

/// Conversions between the C types and the library's that several files need.
namespace fl::api {

/// An fl_frame_spec, checked.
struct FrameRequest {
  ImageSpec image;
  Place place;
  int row_alignment;

  Layout layout() const { return Layout::aligned(image, row_alignment); }
};

FrameRequest to_request(const fl_frame_spec* spec);
void write_spec(const ImageSpec& image, Place place, fl_frame_spec* spec, size_t size);

const Frame& frame_of(const fl_frame* handle, const char* name = "frame");

/// Gives the next of a series of frames to the caller, or says that there are no more.
inline fl_status hand_over(std::optional<Frame> frame, fl_frame*& handle) {
  if (!frame) return FL_END;
  handle = new fl_frame{*std::move(frame)};
  return FL_OK;
}

inline StreamChoice to_choice(fl_stream stream) {
  return stream == FL_HOST ? on_host : StreamChoice(stream);
}

}  // namespace fl::api
