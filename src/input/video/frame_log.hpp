#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frame/stamp.hpp"

namespace fl::video {

struct LogRow {
  Identity identity;
  bool is_ok;  ///< Otherwise the video has a repeat in its place, or nothing.
};

/// The name of the frame log that stands beside a video, if one does.
std::optional<std::string> find_frame_log(const std::string& video);

/// Its rows, without a last one that a crash has cut short. The format is in docs/rigs.md.
std::vector<LogRow> read_frame_log(const std::string& path);

}  // namespace fl::video
