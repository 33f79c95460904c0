#pragma once

#include <span>
#include <vector>

#include "format/image.hpp"
#include "input/pictures/tiff_file.hpp"

namespace fl {

/// Turns a DNG file's stored values into linear ones with a single black level. That is the highest
/// of the file's black levels, which is also the one that DNG scales by. Each sample is raised by
/// the difference between it and the sample's own black level.
class DngLevels {
 public:
  /// Reads the current directory, whose active area has this size.
  DngLevels(const TiffFile& file, Size size, int channels, int bits);

  /// For samples that are linear already, from 0 to 65535.
  DngLevels(Size size, int channels);

  float black() const { return black_; }
  float white() const { return white_; }

  /// Whether apply() leaves every sample as it is.
  bool changes_nothing() const { return changes_nothing_; }

  /// Converts every `step`th of `samples`: one channel of the pixels from `start` in the active
  /// area. Results are clipped to `largest`, if there is anything to convert.
  void apply(Point start, int channel, std::span<uint16_t> samples, int step, int largest) const;

 private:
  std::vector<uint16_t> table_;  ///< From stored to linear; empty if they are the same.
  int channels_;
  Size cell_{1, 1};
  // A sample's black is the sum of these three.
  std::vector<float> cell_black_;
  std::vector<float> column_black_;
  std::vector<float> row_black_;
  float black_;
  float white_;
  bool changes_nothing_ = true;
};

}  // namespace fl
