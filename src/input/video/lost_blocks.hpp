#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include <optional>
#include <vector>

#include "input/input_file.hpp"

namespace fl::video {

/// Finds the frames that libavformat passes over when a Matroska file is damaged. It goes on at the
/// next cluster, and tells only its log.
class LostBlocks {
 public:
  /// Takes each packet of every stream in turn. For one of `video`, it gives the timestamps of the
  /// frames that are missing before it: there, both bytes and time are unaccounted for.
  std::vector<int64_t> before(const AVPacket& packet, const AVStream& video, InputFile& file);

 private:
  std::optional<int64_t> end_;  ///< Of the latest block in the file.
  int64_t skipped_bytes_ = 0;   ///< Since the video's latest block.
  std::optional<int64_t> latest_time_;
};

}  // namespace fl::video
