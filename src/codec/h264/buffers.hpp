#pragma once

#include <cstddef>
#include <cstdint>

#include "codec/h264/job.hpp"
#include "compute/arena.hpp"

namespace fl::h264 {

/// `count` planes in a row, each with `border` samples all round.
inline PlaneView take_plane(Arena& arena, int width, int height, int border = 0, int count = 1) {
  const int pitch = width + 2 * border;
  constexpr size_t overread = 16;
  auto* const first =
      arena.take<uint8_t>(size_t{1} * pitch * (height + 2 * border) * count + overread);
  return {first ? first + border * pitch + border : nullptr, pitch};
}

inline void carve_planes(PlaneView (&planes)[3], const Job& job, Arena& arena) {
  for (int i = 0; i < 3; ++i) {
    const int side = i == 0 ? 16 : 8;
    planes[i] = take_plane(arena, side * job.mb_width, side * job.mb_height);
  }
}

/// What is prepared from a picture's input. Two of these take turns.
inline void carve_prepared(Job& job, Arena& arena) {
  carve_planes(job.source, job, arena);
  job.small = take_plane(arena, 4 * job.mb_width, 4 * job.mb_height, padding);
  job.coarse = arena.take<Mv>(size_t{1} * job.coarse_across() * job.coarse_down());
}

/// The memory that all pictures share.
inline void carve_shared(Job& job, Arena& arena) {
  carve_planes(job.unfiltered, job, arena);
  job.reference = take_plane(arena, 16 * job.mb_width, 16 * job.mb_height, padding, 4);
  job.reference_plane_bytes = job.reference.pitch * (16 * job.mb_height + 2 * padding);
  const size_t mb_count = job.mb_count();
  job.previous_mvs = arena.take<Mv>(mb_count);
  job.global_mv = arena.take<Mv>(1);
  job.activity = arena.take<uint8_t>(mb_count);
  job.estimated_bits = arena.take<uint16_t>(mb_count);
  job.intra_costs = arena.take<int>(mb_count);
  job.inter_costs = arena.take<int>(mb_count);
  job.trial_bits = arena.take<int>(trial_qps * max_trial_mbs);
  job.intra_queue = arena.take<int>(2 + mb_count);
  job.reconstructed = arena.take<uint8_t>(mb_count);
  job.rate = arena.take<RateState>(1);
}

/// The memory of one picture in flight.
inline void carve_picture(Job& job, Arena& arena) {
  job.decision = arena.take<RateDecision>(1);
  job.slice_rows = arena.take<uint16_t>(job.max_slices + 1);
  job.slice_tops = arena.take<uint16_t>(job.mb_height);
  job.blocks = arena.take<Macroblock>(job.mb_count());
  job.levels = arena.take<CoeffLevels>(job.mb_count());
  job.significance = arena.take<SignificanceMaps>(job.cabac() ? 0 : job.mb_count());
  job.slice_bytes = arena.take<uint8_t>(Job::slice_offset(job.max_slices, job.mb_count()));
  job.slices = arena.take<SliceResult>(job.max_slices);
}

/// Where its bytes arrive on the host.
inline void carve_output(Job& job, Arena& arena) {
  job.totals = arena.take<SliceResult>(1);
  job.output = arena.take<uint8_t>(Job::slice_offset(job.max_slices, job.mb_count()));
}

}  // namespace fl::h264
