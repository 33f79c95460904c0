#pragma once

#include <memory>
#include <optional>

#include "input/video/frame_index.hpp"

namespace fl::video {

/// The frames of a video by their positions, which count the damaged ones too. Reading in order
/// needs no index, so one is made only for a length or a seek.
class Video : Immovable {
 public:
  /// Decodes up to the first sound frame, or throws.
  Video(InputFile file, const AVInputFormat& format, bool live);

  Demuxer& demuxer() { return demuxer_; }
  const Demuxer& demuxer() const { return demuxer_; }
  const Playback& playback() const { return *playback_; }

  /// The first sound frame, decoded in software.
  const Shown& first() const { return first_; }
  int64_t first_position() const { return first_position_; }

  /// For a file: decodes with other options from now on. Frames keep their positions. Returns
  /// the frame at the first sound position.
  const Shown* change_decoder(const DecoderOptions& options);

  /// For a file.
  const FrameIndex& index();
  bool has_index() const { return index_.has_value(); }

  /// The frame, until the next call; null after the last. Without an index, positions must not
  /// fall.
  const Shown* at(int64_t position);

 private:
  void start_at(std::span<const Bookmark> keys);
  const Shown* play_to(int64_t position);

  Demuxer demuxer_;
  std::unique_ptr<Playback> playback_;
  std::optional<FrameIndex> index_;
  int64_t first_packet_ = 0;
  int64_t first_position_ = 0;
  Shown first_;
  Shown damaged_;  ///< Stands for a frame that the playback has passed over.

  std::optional<Shown> current_;
  int64_t current_position_ = -1;
  /// The playback can give the frames from this position on, or none without a seek.
  std::optional<int64_t> reachable_ = 0;
};

}  // namespace fl::video
