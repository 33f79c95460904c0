#pragma once

#include <optional>
#include <string>
#include <vector>

#include "format/frame_rate.hpp"
#include "input/video/frame_log.hpp"
#include "input/video/video.hpp"

namespace fl::video {

/// Gives a recording's frames the identities that they had: from the frame log beside it, or else
/// the UTC of their MISB timestamps.
class Identities {
 public:
  /// A log that is malformed, or is another recording's, is left aside with a warning.
  Identities(Video& video, const std::string& path, FrameRate rate);

  /// Unless the video has its index, this must see every position in turn, the damaged ones too.
  Identity of(int64_t position, const Shown& frame);

 private:
  size_t periods_before_first_frame() const;
  std::optional<size_t> row_at(int64_t utc_us) const;
  void follow(std::optional<int64_t> ticks, int bytes);

  Video& video_;
  double period_;  ///< In the stream's ticks.
  std::vector<LogRow> rows_;
  std::vector<size_t> by_utc_;       ///< The rows' numbers, sorted.
  std::vector<size_t> by_position_;  ///< Likewise, as far as the frames' times have been followed.
  std::optional<size_t> first_row_;  ///< That of the first frame, if the file's date tells.
  std::optional<int64_t> last_ticks_;
  int last_bytes_ = 0;
};

}  // namespace fl::video
