#pragma once

#include <bit>
#include <vector>

#include "input/video/demuxer.hpp"

/// What libavformat leaves out of SER, the format of astronomical cameras.
namespace fl::video {

/// Most writers give the header's flag the opposite of its specified meaning, and FFmpeg's versions
/// differ too. So this is the order in which the first samples are far smoother, if there is one.
std::endian ser_byte_order(InputFile& file);

/// Each frame's UTC in nanoseconds, from the file's trailer. Empty for any other input, or if there
/// is none.
std::vector<int64_t> ser_times(Demuxer& demuxer);

}  // namespace fl::video
