#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "format/image.hpp"
#include "mapped_file.hpp"

namespace cli {

/// One way to read bytes as rows of samples. The frames of a file are one tall raster.
struct Raster {
  Bytes bytes;  ///< From the first row on.
  fl::SampleLayout layout;
  int width = 0;       ///< In samples, of which an RGB pixel has several.
  int64_t stride = 0;  ///< 0 if rows are unpadded and end in the middle of a packed group.

  /// The first plane of an image in host memory.
  static Raster of(const fl::Image& image);

  /// It has a fraction if `stride` is 0.
  double row_bytes() const;
  int64_t bytes_for_rows(int64_t count) const;
  int64_t rows() const;

  /// Only the rows from `first` on, and at most `count` of them.
  Raster part(int64_t first, int64_t count = INT32_MAX) const;

  void read(int64_t y, int x, std::span<uint16_t> samples) const;

  /// Runs of up to 64 neighbouring samples, from all over the raster.
  std::vector<uint16_t> sample(int runs) const;
};

/// Term `index` of a sequence that covers 0 to 1 evenly and does not alias with any period. The
/// sequences for `axis` 0 and 1 together cover a square.
double low_discrepancy(int index, int axis = 0);

}  // namespace cli
