#pragma once

#include <optional>
#include <vector>

#include "mosaic.hpp"
#include "raster.hpp"

namespace cli {

/// What the user already knows.
struct Hints {
  int width = 0;
  int height = 0;
  const fl::PixelFormat* format = nullptr;
  std::optional<int64_t> offset{};
};

/// One reading of a file, with all that `convert` needs.
struct Guess {
  fl::ImageSpec spec;
  Raster frame;  ///< The first; only its luma, if it is YCbCr.
  int64_t offset = 0;
  int64_t stride = 0;  ///< 0 if the rows are not padded.
  int64_t frames = 1;
  int64_t left_over = 0;  ///< Bytes after the last whole frame.
  CfaEvidence mosaic{};
  double cost = 0;  ///< Bits for each byte of the file; see coding_cost().
};

struct Findings {
  std::vector<Guess> guesses;  ///< The best first; none if the file shows no rows.
  bool convincing = false;     ///< Whether the best has rows that clearly continue one another.
};

Findings search(Bytes file, const Hints& hints);

/// The mono or Bayer format for that evidence. The content cannot tell red from blue, so red is put
/// in the first row.
const fl::PixelFormat& raw_format(fl::SampleLayout samples, const CfaEvidence& mosaic);

}  // namespace cli
