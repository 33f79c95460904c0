#pragma once

#include <optional>
#include <span>
#include <vector>

#include "input/video/playback.hpp"

namespace fl::video {

/// All frames of a file in display order, and where decoding can start for each.
class FrameIndex {
 public:
  /// Goes through the file, and leaves both at its end. It decodes only if the packets do not tell
  /// the frames and their order. `first_packet` is that of the first frame.
  FrameIndex(Demuxer& demuxer, Playback& playback, int64_t first_packet);

  int64_t size() const { return std::ssize(frames_); }
  std::optional<int64_t> ticks(int64_t position) const;
  int bytes(int64_t position) const { return frames_.at(position).bytes; }

  /// Of a packet's frame, if it has one.
  std::optional<int64_t> position_of(int64_t packet) const;

  /// The start of the file and its key frames, up to the one from which a frame is decoded.
  std::span<const Bookmark> keys_for(int64_t position) const;

 private:
  struct Row {
    int64_t packet;
    int64_t ticks;  ///< Or AV_NOPTS_VALUE.
    int bytes;
  };
  struct Listed {
    int64_t packet;
    std::optional<Moment> moment;
    Moment order;
    int bytes;
  };

  std::vector<Listed> list_from_table(Demuxer& demuxer);
  std::vector<Listed> list_packets(Demuxer& demuxer, bool reorders, bool& have_pts);
  bool ends_with_frame(Demuxer& demuxer, Playback& playback) const;
  static void order_by_poc(Demuxer& demuxer, std::vector<Listed>& frames);
  bool arrange(std::vector<Listed> frames, int64_t first_packet);

  std::vector<Row> frames_;
  std::vector<int64_t> positions_;  ///< By packet, or -1.
  std::vector<Bookmark> keys_;
};

}  // namespace fl::video
