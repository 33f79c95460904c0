#pragma once

#include "codec/nal_writer.hpp"
#include "format/image.hpp"

namespace fl::codec {

/// The start of the video usability information (VUI), up to the chroma siting. It is the same in
/// H.264 (E.1.1) and HEVC (E.2.1).
void write_vui_colour(NalWriter& out, Colour colour);

}  // namespace fl::codec
