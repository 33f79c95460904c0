#pragma once

#include <optional>

#include "input/video/byte_input.hpp"

namespace fl::video {

/// For an MP4 that is cut short: an overlay under which libavformat reads the fragments that are
/// whole. A closed file of ours that has lost its index becomes the fragmented one that it was
/// while it was written (see mux/mp4.cpp). Nothing if the file needs none.
std::optional<Overlay> mend_cut_mp4(InputFile& file);

}  // namespace fl::video
