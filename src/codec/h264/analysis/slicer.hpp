#pragma once

#include <algorithm>

#include "codec/h264/slices.hpp"
#include "compute/team.hpp"

namespace fl::h264 {

/// Cuts a picture into slices. One block of threads writes a slice, so the largest one sets the
/// latency; but each slice costs bits, as nothing is predicted across its top. So a picture gets as
/// few slices as keep each near `quick_bits`. When those would be too many, the largest is made as
/// small as whole rows allow: 32 limits on a slice's size are tried, and the lowest that fits wins.
template <int Threads>
class Slicer {
 public:
  FL_CODE void cut(const MbGrid& grid, const int* row_bits, int quick_bits, const SliceMap& map) {
    Block::once([&] {
      total_ = heaviest_ = 0;
      best_ = candidates - 1;
    });
    Block::each(grid.mb_height, [&](int row) {
      // Even a skipped macroblock takes as long to write as a few bits do.
      weights_[row] = std::min(row_bits[row] + 24 * grid.mb_width, int{heaviest_row});
      atomic_add(total_, weights_[row]);
      atomic_max(heaviest_, weights_[row]);
    });
    Block::each(candidates, [&](int i) {
      // The last, an equal share plus the heaviest row, always gives few enough slices: under it a
      // slice ends only when it has more than that share.
      const int lowest = std::max(std::min(quick_bits, total_) + total_ / grid.mb_height / 2,
                                  total_ / map.max_slices + 1);
      if (fill(grid.mb_height, lowest + heaviest_ * i / (candidates - 1), slices_of_[i]) <=
          map.max_slices)
        atomic_min(best_, i);
    });
    const uint8_t* const slice_of = slices_of_[best_];
    Block::each(map.max_slices + 1, [&](int slice) { first_rows_[slice] = grid.mb_height; });
    Block::each(grid.mb_height, [&](int row) {
      if (row == 0 || slice_of[row] != slice_of[row - 1]) first_rows_[slice_of[row]] = row;
    });
    Block::each(grid.mb_height + 1, [&](int i) {
      if (i <= map.max_slices) map.first_rows[i] = first_rows_[i];
      if (i < grid.mb_height) map.top_rows[i] = first_rows_[slice_of[i]];
    });
  }

 private:
  using Block = Team<Threads>;
  static constexpr int candidates = 32;

  /// More than a row of I_PCM takes, and little enough that the sums stay in range.
  static constexpr int heaviest_row = (1 << 30) / max_mb_height - 1;

  /// Fills each slice with rows up to `limit`, and returns the count.
  FL_CODE int fill(int rows, int limit, uint8_t* slice_of) const {
    int slice = 0;
    int filled = 0;
    for (int row = 0; row < rows; ++row) {
      const bool full = (row > 0) & (filled + weights_[row] > limit);
      filled = (full ? 0 : filled) + weights_[row];
      slice += full;
      slice_of[row] = static_cast<uint8_t>(slice);
    }
    return slice + 1;
  }

  int weights_[max_mb_height];
  int total_;
  int heaviest_;
  int best_;
  uint8_t slices_of_[candidates][max_mb_height + 4];  ///< The spare four part the banks.
  uint16_t first_rows_[max_mb_height + 1];
};

}  // namespace fl::h264
