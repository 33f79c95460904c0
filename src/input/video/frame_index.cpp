#include "input/video/frame_index.hpp"

#include <algorithm>

#include "input/video/recognition.hpp"

namespace fl::video {

FrameIndex::FrameIndex(Demuxer& demuxer, Playback& playback, int64_t first_packet) {
  bool have_pts = true;
  std::vector<Listed> frames = list_packets(demuxer, playback.reorders(), have_pts);
  positions_.assign(demuxer.next_number(), -1);
  if (demuxer.is_parsed() && playback.is_regular() && !ends_with_frame(demuxer, playback)) {
    frames.pop_back();
  }

  // Timestamps that never go back say nothing: FFmpeg makes such up when it wraps a raw stream.
  const bool pts_tell = have_pts && !std::ranges::is_sorted(frames, {}, &Listed::order);
  const AVCodecID codec = demuxer.stream().codecpar->codec_id;
  const bool has_poc = codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC;
  if (!has_poc || !pts_tell) {
    for (Listed& frame : frames) frame.order = {0, frame.packet};
    const bool may_reorder = playback.reorders() || demuxer.is_parsed();
    if (has_poc && may_reorder && playback.is_regular()) order_by_poc(demuxer, frames);
  }

  if (!playback.is_regular() || !arrange(std::move(frames), first_packet)) {
    demuxer.rewind();
    playback.restart();
    while (const std::optional<Shown> shown = playback.next()) {
      frames_.push_back({shown->packet, shown->ticks.value_or(AV_NOPTS_VALUE), shown->bytes});
    }
  }
  for (int64_t position = 0; position < size(); ++position) {
    positions_.at(frames_[position].packet) = position;
  }
}

/// An MP4 has a table of its packets, but libavformat shows only their dts. Where that is all there
/// is to know, it spares reading the file. It is taken up to its last key frame, as that of a
/// fragmented file may not be complete.
std::vector<FrameIndex::Listed> FrameIndex::list_from_table(Demuxer& demuxer) {
  const int64_t file_size = demuxer.input().size();
  std::vector<Listed> frames;
  int64_t last_dts = INT64_MIN;
  for (int number = 0; const AVIndexEntry* entry = demuxer.index_entry(number); ++number) {
    const bool is_plain = (entry->flags & AVINDEX_DISCARD_FRAME) == 0 && entry->size > 0 &&
                          entry->pos + entry->size <= file_size && entry->timestamp > last_dts;
    if (!is_plain || (number == 0 && entry->timestamp != demuxer.first().timestamp)) break;
    last_dts = entry->timestamp;
    if ((entry->flags & AVINDEX_KEYFRAME) != 0 || number == 0) {
      keys_.push_back({number, entry->pos, entry->timestamp, entry->size});
    }
    frames.push_back({number, Moment{0, entry->timestamp}, {0, entry->timestamp}, entry->size});
  }
  if (!keys_.empty()) frames.resize(keys_.back().number);
  return frames;
}

std::vector<FrameIndex::Listed> FrameIndex::list_packets(Demuxer& demuxer, bool reorders,
                                                         bool& have_pts) {
  std::vector<Listed> frames;
  if (!reorders && is_named(*demuxer.container().iformat, {"mov"}))
    frames = list_from_table(demuxer);
  if (keys_.empty()) keys_.push_back(demuxer.first());
  demuxer.seek(keys_);
  keys_.pop_back();
  demuxer.skim();
  while (const std::optional<Packet> packet = demuxer.next()) {
    if (packet->is_key() || keys_.empty()) keys_.push_back(packet->bookmark());
    if (packet->is_hidden()) continue;
    have_pts = have_pts && packet->has_pts();
    frames.push_back({packet->number, packet->moment(), packet->moment().value_or(Moment{}),
                      packet->data->size});
  }
  return frames;
}

/// Only the decoder can tell whether a stream was cut within its last packet.
bool FrameIndex::ends_with_frame(Demuxer& demuxer, Playback& playback) const {
  const int64_t last = std::ssize(positions_) - 1;
  constexpr int64_t most_leading = 16;
  const bool may_lead = keys_.size() > 1 && last - keys_.back().number <= most_leading;
  demuxer.seek(std::span(keys_).first(keys_.size() - (may_lead ? 1 : 0)));
  playback.restart();
  while (const std::optional<Shown> shown = playback.next()) {
    if (shown->packet == last) return true;
  }
  return false;
}

void FrameIndex::order_by_poc(Demuxer& demuxer, std::vector<Listed>& frames) {
  demuxer.rewind();
  Parser parser(*demuxer.stream().codecpar, true);
  if (!parser) {
    for (Listed& frame : frames) frame.order = {};  // Ties, which leave it to the decoder.
    return;
  }
  int64_t gop = 0;
  auto frame = frames.begin();
  while (const std::optional<Packet> packet = demuxer.next()) {
    std::deque<ffmpeg::Owned<AVPacket>> parsed;
    if (packet->data->size > 0) parser.split(packet->data.get(), parsed);
    if (!parsed.empty() && (parsed.front()->flags & AV_PKT_FLAG_KEY) != 0) ++gop;
    if (frame != frames.end() && frame->packet == packet->number) {
      (frame++)->order = {gop, parser.picture_order_count()};
    }
  }
}

/// Returns false if the order is in doubt.
bool FrameIndex::arrange(std::vector<Listed> frames, int64_t first_packet) {
  // Before the first frame that can be decoded, not even the headers may be readable.
  const auto first_key = std::ranges::upper_bound(keys_, first_packet, {}, &Bookmark::number) - 1;
  std::erase_if(frames, [&](const Listed& frame) { return frame.packet < first_key->number; });
  std::ranges::sort(frames, {}, &Listed::order);
  const auto first = std::ranges::find(frames, first_packet, &Listed::packet);
  if (first == frames.end() ||
      std::ranges::adjacent_find(frames, {}, &Listed::order) != frames.end()) {
    return false;
  }
  frames.erase(frames.begin(), first);

  // As in Playback::release().
  std::vector<Moment> moments;
  for (const Listed& frame : frames) {
    if (frame.moment) moments.push_back(*frame.moment);
  }
  std::ranges::sort(moments);
  auto moment = moments.begin();
  for (const Listed& frame : frames) {
    frames_.push_back(
        {frame.packet, frame.moment ? (moment++)->ticks : AV_NOPTS_VALUE, frame.bytes});
  }
  return true;
}

std::optional<int64_t> FrameIndex::ticks(int64_t position) const {
  const int64_t ticks = frames_.at(position).ticks;
  return ticks == AV_NOPTS_VALUE ? std::nullopt : std::optional(ticks);
}

std::optional<int64_t> FrameIndex::position_of(int64_t packet) const {
  if (packet >= std::ssize(positions_) || positions_[packet] < 0) return std::nullopt;
  return positions_[packet];
}

std::span<const Bookmark> FrameIndex::keys_for(int64_t position) const {
  auto end = std::ranges::upper_bound(keys_, frames_.at(position).packet, {}, &Bookmark::number);
  // In an open GOP, the frames that are shown before the key frame refer to the GOP before.
  if (end - keys_.begin() > 1 && position < position_of(end[-1].number)) --end;
  return {keys_.begin(), end};
}

}  // namespace fl::video
