#include "input/video/identities.hpp"

extern "C" {
#include <libavutil/intreadwrite.h>
#include <libavutil/parseutils.h>
}

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/log.hpp"
#include "input/video/stream_tags.hpp"

namespace fl::video {
namespace {

/// A Precision Time Stamp (MISB ST 0604), as codec/misb.cpp writes it.
std::optional<int64_t> misb_microseconds(const AVFrame& picture) {
  constexpr std::array<std::string_view, 2> ids{
      "MISPmicrosectime", "\xa8\x68\x7d\xd4\xd7\x59\x37\x58\xa5\xce\xf0\x33\x8b\x65\x45\xf1"};
  constexpr size_t message_size = 28;
  constexpr size_t time_offset = 17;  // After the id and a status.
  for (const AVFrameSideData* data : std::span(picture.side_data, picture.nb_side_data)) {
    if (data->type != AV_FRAME_DATA_SEI_UNREGISTERED || data->size != message_size) continue;
    const std::string_view id(reinterpret_cast<const char*>(data->data), ids[0].size());
    if (std::ranges::count(ids, id) == 0) continue;
    uint64_t time = 0;
    for (size_t at = time_offset; at < message_size; at += 3) {
      time = time << 16 | AV_RB16(data->data + at);
    }
    if (time <= INT64_MAX / 1000) return static_cast<int64_t>(time);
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
  std::ranges::stable_sort(by_utc_, {}, [&](size_t row) { return microseconds_of(rows_[row]); });
  first_row_ = start ? row_at(*start) : std::nullopt;
  if (!first_row_ && !(first_stamp && row_at(*first_stamp))) {
    warn("'{}' has no row for the first frame of {}, so its frames get no identities from it", *log,
         video.demuxer().name());
    rows_.clear();
    by_utc_.clear();
  }
}

std::optional<size_t> Identities::row_at(int64_t utc_us) const {
  const auto found = std::ranges::equal_range(
      by_utc_, utc_us, {}, [&](size_t row) { return microseconds_of(rows_[row]); });
  return found.empty() ? std::nullopt : std::optional(found.front());
}

/// A frame that comes one period after the one before has the next row, and may be a repeat. After
/// any other step, the rows of missing frames have no frames: the gap was kept, or was too long.
void Identities::follow(std::optional<int64_t> ticks) {
  constexpr double rounding = 2;
  const bool is_next = !ticks || !last_ticks_ ||
                       std::abs(static_cast<double>(*ticks) - static_cast<double>(*last_ticks_) -
                                period_) < rounding;
  size_t row = by_position_.empty() ? first_row_.value() : by_position_.back() + 1;
  while (!is_next && row < rows_.size() && !rows_[row].is_ok) ++row;
  by_position_.push_back(row);
  last_ticks_ = ticks;
}

Identity Identities::of(int64_t position, const Shown& frame) {
  std::optional<size_t> row;
  if (first_row_) {
    for (int64_t next = std::ssize(by_position_); next <= position; ++next) {
      follow(video_.has_index() ? video_.index().ticks(next) : frame.ticks);
    }
    if (by_position_[position] < rows_.size()) row = by_position_[position];
  }
  const std::optional<int64_t> stamp =
      frame.picture ? misb_microseconds(*frame.picture) : std::nullopt;
  if (stamp && (!row || microseconds_of(rows_[*row]) != *stamp)) row = row_at(*stamp);
  if (!row) {
    const int64_t first = first_row_ ? rows_[*first_row_].identity.index : 0;
    return {.index = first + position, .utc_ns = stamp ? *stamp * 1000 : unknown};
  }
  Identity identity = rows_[*row].identity;
  // A repeat does not show the camera's frame that its row may name.
  if (!rows_[*row].is_ok) identity.frame_id = identity.camera_ns = unknown;
  return identity;
}

}  // namespace fl::video
