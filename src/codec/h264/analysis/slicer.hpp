#pragma once

#include "codec/h264/job.hpp"
#include "codec/h264/namespace.hpp"

/// Where a picture's slices start and end.
namespace fl::h264 {

/// A slice is written a batch at a time, so the largest one sets the latency; but each slice costs
/// bits, as nothing is predicted across its top. So a picture gets as few slices as keep each one
/// quick, and when those would be too many, the largest is made as small as whole rows allow.
template <int Threads>
class Slicer {
 public:
  FL_CODE void cut(const Job& job, const int* row_bits) {
    Block::once([&] { find_bounds(job, row_bits); });
    Block::each(candidates, [&](int i) {
      const int slices = fill(job, row_bits, limit_of(i), [](int, int) {});
      if (slices <= job.max_slices) atomic_min(best_, i);
    });
    Block::once([&] {
      const int slices = fill(job, row_bits, limit_of(best_), [&](int row, int slice) {
        if (row == 0 || slice != slice_of_[row - 1]) job.slice_rows[slice] = row;
        slice_of_[row] = slice;
      });
      for (int i = slices; i <= job.max_slices; ++i) job.slice_rows[i] = job.mb_height;
    });
    Block::each(job.mb_height,
                [&](int row) { job.slice_tops[row] = job.slice_rows[slice_of_[row]]; });
  }

 private:
  using Block = Team<Threads>;
  static constexpr int candidates = 32;

  /// Even a skipped macroblock takes as long to write as a few bits do.
  static FL_CODE int weight_of(const Job& job, int bits) { return bits + 6 * job.mb_width; }

  /// The last candidate, an equal share plus the heaviest row, always gives few enough slices:
  /// under it a slice ends only when it has more than that share.
  FL_CODE void find_bounds(const Job& job, const int* row_bits) {
    int64_t total = 0;
    int heaviest = 0;
    for (int row = 0; row < job.mb_height; ++row) {
      total += weight_of(job, row_bits[row]);
      heaviest = std::max(heaviest, weight_of(job, row_bits[row]));
    }
    // A key picture has already been slower to code, and CAVLC is quicker to write.
    const int quick = job.key ? 9'000 : job.cabac() ? 15'000 : 30'000;
    least_limit_ = std::max(quick + total / job.mb_height / 2, total / job.max_slices + 1);
    heaviest_ = heaviest;
    best_ = candidates - 1;
  }

  FL_CODE int64_t limit_of(int candidate) const {
    return least_limit_ + heaviest_ * candidate / (candidates - 1);
  }

  /// Fills each slice with rows up to `limit`, calls `place(row, slice)`, and returns the count.
  template <class Place>
  static FL_CODE int fill(const Job& job, const int* row_bits, int64_t limit, Place place) {
    int slice = 0;
    int64_t filled = 0;
    for (int row = 0; row < job.mb_height; ++row) {
      const int weight = weight_of(job, row_bits[row]);
      if (row > 0 && filled + weight > limit) {
        ++slice;
        filled = 0;
      }
      filled += weight;
      place(row, slice);
    }
    return slice + 1;
  }

  int64_t least_limit_;
  int64_t heaviest_;
  int best_;
  uint8_t slice_of_[max_mb_height];
};

/// The macroblocks of a slice; none if the picture has fewer slices.
struct SliceExtent {
  int first;
  int end;

  FL_CODE SliceExtent(const Job& job, int slice)
      : first(job.slice_rows[slice] * job.mb_width),
        end(job.slice_rows[slice + 1] * job.mb_width) {}

  FL_CODE uint32_t capacity() const {
    return static_cast<uint32_t>(Job::slice_offset(1, end - first));
  }
};

}  // namespace fl::h264
