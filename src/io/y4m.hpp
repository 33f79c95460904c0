#pragma once

#include <string>
#include <string_view>

#include "io/input_file.hpp"
#include "io/reader.hpp"

/// YUV4MPEG2: a line that describes the stream, then I420 frames, each after a line of its own.
namespace fl {

inline constexpr std::string_view y4m_frame_header = "FRAME\n";

std::string y4m_stream_header(const ImageSpec& spec, FrameRate rate);

bool is_y4m(InputFile& file);

std::unique_ptr<Reader> open_y4m(InputFile file, const SourceOptions& options);

}  // namespace fl
