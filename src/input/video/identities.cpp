#include "input/video/identities.hpp"

extern "C" {
#include <libavutil/parseutils.h>
}

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/log.hpp"
#include "codec/misb.hpp"
#include "input/video/stream_tags.hpp"

namespace fl::video {
namespace {

std::optional<int64_t> misb_microseconds(const AVFrame& picture) {
  for (const AVFrameSideData* data : std::span(picture.side_data, picture.nb_side_data)) {
    if (data->type != AV_FRAME_DATA_SEI_UNREGISTERED) continue;
    if (const auto time = read_precision_timestamp(ffmpeg::bytes_of(*data))) return time;
  }
  return std::nullopt;
}

std::optional<int64_t> start_microseconds(const Demuxer& demuxer) {
  const std::optional<std::string> tag = tag_of(demuxer, "start_utc");
  int64_t time = 0;
  return tag && av_parse_time(&time, tag->c_str(), 0) >= 0 ? std::optional(time) : std::nullopt;
}

int64_t microseconds_of(const LogRow& row) {
  return row.identity.utc_ns / 1000;
}

}  // namespace

Identities::Identities(Video& video, const std::string& path, FrameRate rate)
    : video_(video), period_(1 / (rate.fps() * av_q2d(video.demuxer().stream().time_base))) {
  const std::optional<int64_t> start = start_microseconds(video.demuxer());
  const std::optional<int64_t> first_stamp = misb_microseconds(*video.first().picture);
  const bool may_be_ours = (start || first_stamp) && video.demuxer().is_file();
  const std::optional<std::string> log = may_be_ours ? find_frame_log(path) : std::nullopt;
  if (!log) return;
  try {
    rows_ = read_frame_log(*log);
  } catch (const Error& error) {
    warn("{}; the frames get no identities from this log, so use it as it was recorded",
         error.what());
    return;
  }
  by_utc_.resize(rows_.size());
  std::iota(by_utc_.begin(), by_utc_.end(), size_t{0});
  std::ranges::sort(by_utc_, {},
                    [&](size_t row) { return std::pair(microseconds_of(rows_[row]), row); });
  first_row_ = start ? row_at(*start) : std::nullopt;
  if (first_row_) first_row_ = std::max(*first_row_, periods_before_first_frame());
  if (!first_row_ && !(first_stamp && row_at(*first_stamp))) {
    warn("'{}' has no row for the first frame of {}, so its frames get no identities from it", *log,
         video.demuxer().name());
    rows_.clear();
    by_utc_.clear();
  }
}

/// A recording starts at time 0. If its first frame is later, damage has taken those before it.
size_t Identities::periods_before_first_frame() const {
  const double periods = static_cast<double>(video_.first().ticks.value_or(0)) / period_ -
                         static_cast<double>(video_.first_position());
  return static_cast<size_t>(std::clamp(periods + 0.5, 0.0, static_cast<double>(rows_.size())));
}

std::optional<size_t> Identities::row_at(int64_t utc_us) const {
  const auto found = std::ranges::equal_range(
      by_utc_, utc_us, {}, [&](size_t row) { return microseconds_of(rows_[row]); });
  return found.empty() ? std::nullopt : std::optional(found.front());
}

/// The row of a missing frame has a repeat in the video, unless the gap was kept or was too long.
/// A repeat comes one period after the frame before, and in FFV1 it is a copy of that packet.
void Identities::follow(std::optional<int64_t> ticks, int bytes) {
  constexpr double rounding = 2;
  const bool is_on_time = !ticks || !last_ticks_ ||
                          std::abs(static_cast<double>(*ticks) - static_cast<double>(*last_ticks_) -
                                   period_) < rounding;
  const bool is_no_copy = video_.demuxer().stream().codecpar->codec_id == AV_CODEC_ID_FFV1 &&
                          bytes > 0 && last_bytes_ > 0 && bytes != last_bytes_;
  const bool may_repeat = is_on_time && !is_no_copy;
  size_t row = by_position_.empty() ? first_row_.value() : by_position_.back() + 1;
  while (!may_repeat && row < rows_.size() && !rows_[row].is_ok) ++row;
  by_position_.push_back(row);
  last_ticks_ = ticks;
  last_bytes_ = bytes;
}

Identity Identities::of(int64_t position, const Shown& frame) {
  std::optional<size_t> row;
  if (first_row_) {
    for (int64_t next = std::ssize(by_position_); next <= position; ++next) {
      video_.has_index() ? follow(video_.index().ticks(next), video_.index().bytes(next))
                         : follow(frame.ticks, frame.bytes);
    }
    if (by_position_[position] < rows_.size()) row = by_position_[position];
  }
  const int64_t stamp = frame.picture ? misb_microseconds(*frame.picture).value_or(-1) : -1;
  if (stamp >= 0 && (!row || microseconds_of(rows_[*row]) != stamp)) row = row_at(stamp);
  if (!row) {
    const int64_t first =
        first_row_ ? rows_[0].identity.index + static_cast<int64_t>(*first_row_) : 0;
    return {.index = first + position, .utc_ns = stamp >= 0 ? stamp * 1000 : unknown};
  }
  Identity identity = rows_[*row].identity;
  // A repeat does not show the camera's frame that its row may name.
  if (!rows_[*row].is_ok) identity.frame_id = identity.camera_ns = unknown;
  return identity;
}

}  // namespace fl::video
