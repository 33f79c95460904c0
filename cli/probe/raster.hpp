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
  int64_t stride = 0;  ///< 0 if rows run on in the middle of a group.

  /// The first plane of an image in host memory.
  static Raster of(const fl::Image& image);

  /// A fraction, if rows run on.
  double row_bytes() const;
  int64_t bytes_for_rows(int64_t count) const;
  int64_t rows() const;

  /// Only the rows from `first` on, and at most `count` of them.
  Raster part(int64_t first, int64_t count = INT32_MAX) const;

  void read(int64_t y, int x, std::span<uint16_t> samples) const;

  /// Runs of neighbours from all over it.
  std::vector<uint16_t> sample(int runs) const;
};

/// The `index`th of a sequence of fractions that cover 0 to 1 evenly and keep step with no period.
/// Sequences of two different `axis`, 0 and 1, cover a square.
double low_discrepancy(int index, int axis = 0);

}  // namespace cli
