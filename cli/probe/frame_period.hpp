#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "raster.hpp"

namespace cli {

struct FramePeriod {
  int rows = 0;
  float clarity = 0;  ///< Only for comparing one with another.
};

/// A raster's first rows, each reduced to a few means. It finds the seams, or abrupt changes
/// between rows, where one frame ends and the next starts.
class RowProfile {
 public:
  explicit RowProfile(const Raster& raster);

  /// The height of a frame, given that the first starts at row `first`. It needs several frames.
  std::optional<FramePeriod> frame_period(int first) const;

  /// How many rows at the top, up to `most`, are unlike the picture: a header, or a border.
  int foreign_rows(int most) const;

  /// Whether the picture breaks off between this row and the one before.
  bool has_seam_at(int y) const;

 private:
  int rows() const;
  float distance(int a, int b) const;
  float mean_distance(int lag) const;
  void find_seams();

  int width_;
  int64_t all_rows_;
  std::vector<float> means_;
  std::vector<float> seams_;  ///< How sharply the picture changes at each row; 1 is usual.
};

}  // namespace cli
