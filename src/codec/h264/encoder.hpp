#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "base/counters.hpp"
#include "codec/h264/stages.hpp"
#include "codec/level_choice.hpp"
#include "codec/packet.hpp"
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
  /// The QP is a default rather than the user's wish, so it may be raised to keep the stream
  /// within an Annex A level that most decoders take.
  bool default_quality = false;
};

/// An H.264 High profile encoder: NV12 frames in, one access unit out for each, in order.
class Encoder : Immovable {
 public:
  /// Without a GPU the same code runs on the CPU, slowly, and gives the same bytes. Tests may
  /// bring another compilation of it.
  Encoder(const Settings& settings, Gpu* gpu, StageRunner (*on_cpu)(Stage) = cpu_runner);

  /// The SPS and PPS. Each IDR picture starts with them too.
  std::span<const uint8_t> headers() const { return headers_; }

  /// Where frames are best made: no picture is coded or written on it. Any thread may use it.
  Stream input_stream() const { return front_; }

  const LevelChoice& annex_a_level() const { return annex_a_level_; }

  /// Only if the settings had one. The Annex A level stays, and so do its limits.
  void set_bitrate(int64_t bitrate) { settings_.bitrate = bitrate; }

  /// Whether the latest picture was blurred, to keep to the bitrate.
  bool blurs() const { return starvation_.relief().blur > 0; }

  /// Queues a picture's work and returns. `props` come back in its packet. Not while full().
  void submit(const Frame& frame, const FrameProps& props, bool key = false);

  bool full() const;
  bool empty() const { return submitted_ == collected_; }

  /// Whether collect() would return at once.
  bool ready() const;

  /// Waits for the oldest picture. Not while empty().
  Packet collect();

  /// The latest picture as a decoder will see it, in I420.
  Frame reconstruction() const { return blocks_.filtered.region({}, settings_.size); }

 private:
  /// All of one slab, which lies where the pictures are coded.
  struct Blocks {
    Frame filtered;
    Frame coding;                 ///< CodingBuffers.
    std::vector<Frame> prepared;  ///< These two have one for each slot.
    std::vector<Frame> pictures;
  };

  /// What one picture needs until it has been collected.
  struct Slot {
    Frame prepared;  ///< PreparedBuffers.
    Frame memory;    ///< PictureBuffers.
    Frame output;    ///< OutputBuffers.
    Stream writing;
    StageRunner prepare;
    StageRunner code_picture;
    StageRunner write_slices;
    StageRunner all_stages;
    FrameProps props{};
    SliceHeader header{};
    int64_t bits = 0;  ///< These two are of the last picture that was collected from it.
    int rc_qp = 0;
  };

  static Blocks allocate(const Sequence& sequence, Colour colour, Gpu* gpu);
  Stream new_stream();
  PictureWork blank_work() const;
  PictureWork next_work(bool key);
  void queue_alone(const Frame& frame, PictureWork work, const Slot& slot);
  void queue_spread(const Frame& frame, PictureWork work, const Slot& slot);
  std::array<Access, 3> open_sources(const Frame& frame, const Slot& slot, Mode of_prepared,
                                     PictureWork& work, Stream stream) const;
  std::array<Access, 3> open_to_code(const Slot& slot, PictureWork& work, Stream stream) const;

  Settings settings_;
  Gpu* gpu_;
  LevelChoice annex_a_level_;
  Sequence sequence_;
  std::vector<uint8_t> headers_;
  std::deque<WorkStream> streams_;
  Stream front_;   ///< It prepares pictures.
  Stream coding_;  ///< It also does all the work of a picture that is alone.
  Blocks blocks_;
  std::vector<Slot> slots_;
  int64_t submitted_ = 0;
  int64_t collected_ = 0;
  int64_t last_idr_ = 0;
  int idr_pic_id_ = 0;
  Starvation starvation_;
  std::optional<Counted> busy_;  ///< While it has pictures.
};

}  // namespace fl::h264
