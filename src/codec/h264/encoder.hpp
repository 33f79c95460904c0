#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "codec/h264/job.hpp"
#include "codec/h264/stages.hpp"
#include "codec/level_choice.hpp"
#include "frame/access.hpp"
#include "frame/frame.hpp"

namespace fl::h264 {

struct Settings {
  Size size;
  Colour colour{};
  FrameRate rate{};
  int qp = 23;  ///< Used if there is no bitrate.
  int64_t bitrate = 0;
  int gop = 100;
  Parameters parameters = balanced_preset;
  /// The QP is a default rather than the user's wish, so it gives way to a level that is common.
  bool default_quality = false;
};

/// An H.264 High profile encoder: NV12 frames in, one access unit out for each, in order.
class Encoder : Immovable {
 public:
  /// Without a GPU the same code runs on the CPU, slowly, and gives the same bytes.
  Encoder(const Settings& settings, Gpu* gpu);

  /// The SPS and PPS. Each key picture starts with them too.
  std::span<const uint8_t> headers() const { return headers_; }

  /// A frame that is made on this stream needs no wait between streams. Any thread may use it.
  Stream input_stream() const { return front_; }

  const LevelChoice& level() const { return level_; }

  /// Only if the settings had one. The level stays, and so do its limits.
  void set_bitrate(int64_t bitrate) { settings_.bitrate = bitrate; }

  /// Queues a picture's work and returns. Not while full().
  void submit(const Frame& frame, bool key = false);

  bool full() const { return submitted_ - collected_ == std::ssize(slots_); }
  bool empty() const { return submitted_ == collected_; }

  /// Whether collect() would return at once.
  bool ready() const;

  struct Picture {
    std::span<const uint8_t> bytes;  ///< Valid until the next collect().
    bool key;
  };

  /// Waits for the oldest picture. Not while empty().
  Picture collect();

  /// The latest picture as a decoder will see it, in I420.
  Frame reconstruction() const { return filtered_.region({}, settings_.size); }

 private:
  /// What one picture needs until it has been collected.
  struct Slot {
    Frame memory;
    Frame output;
    StageRunner prepare;
    StageRunner code_picture;
    StageRunner write_slices;
    std::vector<uint8_t> headers{};  ///< Empty unless it is a key picture.
    int64_t bits = 0;
  };

  Stream new_stream();
  StageRunner new_runner(Stage stage) const;
  Job next_job(bool key);
  void queue_alone(const Frame& frame, Job job, const Slot& slot);
  void queue_spread(const Frame& frame, Job job, const Slot& slot);
  std::array<Access, 3> open_to_prepare(const Frame& frame, Job& job, Stream stream) const;
  std::array<Access, 3> open_to_code(const Slot& slot, Job& job, Stream stream) const;

  Settings settings_;
  Gpu* gpu_;
  LevelChoice level_;
  Job constants_;
  std::vector<uint8_t> headers_;
  std::deque<WorkStream> streams_;
  Stream front_;  ///< It prepares pictures, and does all the work of one that is alone.
  Stream coding_;
  std::array<Stream, 3> writing_;  ///< CABAC takes longer than coding a picture does.
  StageRunner all_stages_;
  std::array<Frame, 2> prepared_;
  Frame shared_;
  Frame filtered_;
  std::vector<Slot> slots_;
  std::vector<uint8_t> picture_;
  int64_t submitted_ = 0;
  int64_t collected_ = 0;
  int64_t last_idr_ = 0;
  int idr_pic_id_ = 0;
};

}  // namespace fl::h264
