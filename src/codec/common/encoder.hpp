#pragma once

#include <array>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "base/counters.hpp"
#include "codec/common/stage_runner.hpp"
#include "codec/packet.hpp"
#include "frame/access.hpp"
#include "frame/frame.hpp"

namespace fl::codec {

/// Our own H.264 or HEVC encoder: frames in, one access unit out for each, in order. It keeps
/// several pictures in flight, and leaves their coding to a Coder.
class Encoder : Immovable {
 public:
  /// Without a GPU the same code runs on the CPU, slowly, and gives the same bytes.
  Encoder(std::unique_ptr<const Coder> coder, Gpu* gpu);

  /// The parameter sets. Each IDR picture starts with them too.
  std::span<const uint8_t> headers() const { return headers_; }

  /// Where frames are best made: no picture is coded or written on it. Any thread may use it.
  Stream input_stream() const { return front_; }

  const LevelChoice& annex_a_level() const { return coder_->annex_a_level(); }

  /// Only if the settings had one. The Annex A level stays, and so do its limits.
  void set_bitrate(int64_t bitrate) { settings_.bitrate = bitrate; }

  /// Whether the latest picture was blurred, to keep to the bitrate.
  bool blurs() const { return starvation_.relief().blur > 0; }

  /// Queues a picture's work and returns. `props` come back in its packet. Not while full().
  /// A Repeater will put `repeats` pictures before it.
  void submit(const Frame& frame, const FrameProps& props, bool key = false, int repeats = 0);

  bool full() const;
  bool empty() const { return submitted_ == collected_; }

  /// Whether collect() would return at once.
  bool ready() const;

  /// Waits for the oldest picture. Not while empty().
  Packet collect();

  /// The latest picture as a decoder will see it, in I420 or, from HEVC at either depth, in I010.
  Frame reconstruction() const { return blocks_.filtered.region({}, settings_.size); }

 private:
  /// All of one slab, which lies where the pictures are coded.
  struct Blocks {
    Frame filtered;
    Frame coding;
    std::vector<Frame> prepared;  ///< These two have one for each slot.
    std::vector<Frame> pictures;
  };

  /// What one picture needs until it has been collected.
  struct Slot {
    Frame prepared;
    Frame memory;
    Frame output;
    Stream writing;
    StageRunner prepare;
    StageRunner code_picture;
    StageRunner write_slices;
    StageRunner all_stages;
    FrameProps props{};
    PictureHeader header{};
    int64_t bits = 0;  ///< These two are of the last picture that was collected from it.
    int rc_qp = 0;
  };

  static Blocks allocate(const Coder::Needs& needs, Gpu* gpu);
  Stream new_stream();
  Job blank_job() const;
  Job next_job(bool key, int repeats);
  void queue_alone(const Frame& frame, Job job, const Slot& slot);
  void queue_spread(const Frame& frame, Job job, const Slot& slot);
  std::array<Access, 3> open_sources(const Frame& frame, const Slot& slot, Mode of_prepared,
                                     Job& job, Stream stream) const;
  std::array<Access, 3> open_to_code(const Slot& slot, Job& job, Stream stream) const;

  std::unique_ptr<const Coder> coder_;
  Settings settings_;
  Coder::Needs needs_;
  Gpu* gpu_;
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
  int64_t repeats_since_idr_ = 0;
  Starvation starvation_;
  std::optional<Counted> busy_;  ///< While it has pictures.
};

}  // namespace fl::codec
