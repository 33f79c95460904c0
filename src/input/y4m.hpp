#pragma once

#include <string>
#include <string_view>

#include "input/input_file.hpp"
#include "input/reader.hpp"

/// YUV4MPEG2: a line that describes the stream, then I420 frames, each after a line of its own.
namespace fl {

inline constexpr std::string_view y4m_frame_header = "FRAME\n";

std::string y4m_stream_header(const ImageSpec& spec, FrameRate rate);

/// A stream header of the same length with another rate. Fields that only repeat a default are
/// dropped if the rate needs their room.
std::string y4m_header_with_rate(std::string header, FrameRate rate);

bool is_y4m(InputFile& file);

/// For a Y4M that is not 8-bit 4:2:0, and so is left to FFmpeg: the options, with the matrix that
/// only we find in its header.
std::optional<SourceOptions> options_for_other_y4m(InputFile& file, SourceOptions options);

std::unique_ptr<Reader> open_y4m(InputFile file, const SourceOptions& options);

}  // namespace fl
