#pragma once

#include <cstddef>
#include <cstdint>

#include "codec/h264/job.hpp"

namespace fl::h264 {

/// Deals arrays out of one block of memory. With no block it only measures, so that one routine
/// both sizes a block and lays it out.
class Carver {
 public:
  explicit Carver(uint8_t* block = nullptr) : block_(block) {}

  template <class T>
  T* take(size_t count) {
    constexpr size_t alignment = 256;
    const size_t start = (used_ + alignment - 1) / alignment * alignment;
    used_ = start + count * sizeof(T);
    return block_ ? reinterpret_cast<T*>(block_ + start) : nullptr;
  }

  /// `count` planes in a row, each with `border` samples all round.
  Samples take_plane(int width, int height, int border = 0, int count = 1) {
    const int pitch = width + 2 * border;
    constexpr size_t overread = 16;
    auto* const first = take<uint8_t>(size_t{1} * pitch * (height + 2 * border) * count + overread);
    return {first ? first + border * pitch + border : nullptr, pitch};
  }

  size_t used() const { return used_; }

 private:
  uint8_t* block_;
  size_t used_ = 0;
};

inline void carve_planes(Samples (&planes)[3], const Job& job, Carver& carver) {
  for (int i = 0; i < 3; ++i) {
    const int side = i == 0 ? 16 : 8;
    planes[i] = carver.take_plane(side * job.across, side * job.down);
  }
}

/// What is prepared from a picture's input. Two of these take turns.
inline void carve_prepared(Job& job, Carver& carver) {
  carve_planes(job.source, job, carver);
  job.small = carver.take_plane(4 * job.across, 4 * job.down, margin);
  job.coarse = carver.take<Vector>(size_t{1} * job.coarse_across() * job.coarse_down());
}

/// The memory that all pictures share.
inline void carve_shared(Job& job, Carver& carver) {
  carve_planes(job.unfiltered, job, carver);
  job.reference = carver.take_plane(16 * job.across, 16 * job.down, margin, 4);
  job.reference_plane_bytes = job.reference.pitch * (16 * job.down + 2 * margin);
  const size_t macroblocks = job.macroblocks();
  job.history = carver.take<Vector>(macroblocks);
  job.common_motion = carver.take<Vector>(1);
  job.activity = carver.take<uint8_t>(macroblocks);
  job.estimated_bits = carver.take<uint16_t>(macroblocks);
  job.intra_costs = carver.take<int>(macroblocks);
  job.inter_costs = carver.take<int>(macroblocks);
  job.trial_bits = carver.take<int>(tried_levels * most_samples);
  job.intra_queue = carver.take<int>(2 + macroblocks);
  job.reconstructed = carver.take<uint8_t>(macroblocks);
  job.rate = carver.take<RateState>(1);
}

/// The memory of one picture in flight.
inline void carve_picture(Job& job, Carver& carver) {
  job.decision = carver.take<Decision>(1);
  job.slice_rows = carver.take<uint16_t>(job.max_slices + 1);
  job.slice_tops = carver.take<uint16_t>(job.down);
  job.blocks = carver.take<Macroblock>(job.macroblocks());
  job.levels = carver.take<Levels>(job.macroblocks());
  job.presence = carver.take<Presence>(job.cabac() ? 0 : job.macroblocks());
  job.slice_bytes = carver.take<uint8_t>(Job::slice_offset(job.max_slices, job.macroblocks()));
  job.slices = carver.take<SliceResult>(job.max_slices);
}

/// Where its bytes arrive on the host.
inline void carve_output(Job& job, Carver& carver) {
  job.totals = carver.take<SliceResult>(1);
  job.output = carver.take<uint8_t>(Job::slice_offset(job.max_slices, job.macroblocks()));
}

}  // namespace fl::h264
