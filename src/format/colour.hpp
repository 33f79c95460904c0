#pragma once

#include <array>

namespace fl {

enum class Matrix { bt709, bt601 };
enum class Range { limited, full };
enum class Siting { left, center, top_left };

enum class Gamma { none, srgb, bt709 };

/// Where the YCbCr matrix comes from.
enum class MatrixOrigin {
  preset,    ///< The default: BT.709, unless RGB is converted for an output that prefers another.
  stated,    ///< The user, a tag or a driver.
  untagged,  ///< A file that does not say. It converts as BT.601, and passes on without a tag.
};

/// How YCbCr samples relate to RGB.
struct Colour {
  Matrix matrix = Matrix::bt709;
  Range range = Range::limited;
  Siting siting = Siting::left;
  Gamma gamma = Gamma::none;  ///< The curve that developing applied, for a video's tags.
  MatrixOrigin origin = MatrixOrigin::preset;

  Colour with_matrix(Matrix stated) const {
    return {stated, range, siting, gamma, MatrixOrigin::stated};
  }
  Colour untagged() const { return {Matrix::bt601, range, siting, gamma, MatrixOrigin::untagged}; }

  /// Whether the same samples mean the same colours.
  bool operator==(const Colour& other) const {
    return matrix == other.matrix && range == other.range && siting == other.siting &&
           gamma == other.gamma;
  }
};

/// The code points of ITU-T H.273, which bitstreams, containers and FFmpeg all use.
struct ColourCodes {
  static constexpr int unspecified = 2;

  int primaries = unspecified;
  int transfer = unspecified;
  int matrix = unspecified;

  explicit ColourCodes(Colour colour);
};

/// One output channel as a weighted sum of three input channels, all in sample values of one depth.
struct Mix {
  std::array<double, 3> weights;
  double offset;

  double operator()(const std::array<double, 3>& input) const {
    return weights[0] * input[0] + weights[1] * input[1] + weights[2] * input[2] + offset;
  }
};

using ColourTransform = std::array<Mix, 3>;

ColourTransform rgb_to_ycbcr(Colour colour, int bits = 8);
ColourTransform ycbcr_to_rgb(Colour colour, int bits = 8);

/// A gamma curve (OETF): `slope * v` below the knee, `gain * v^exponent - (gain - 1)` from there.
struct Curve {
  float knee;
  float slope;
  float gain;
  float exponent;
};

inline constexpr Curve srgb_curve{0.0031308F, 12.92F, 1.055F, 1 / 2.4F};
inline constexpr Curve bt709_curve{0.018F, 4.5F, 1.099F, 0.45F};

/// Linear interpolation of 4:2:0 chroma along one axis: the share, in quarters, that a cell's first
/// pixel takes from the cell before, and its second pixel from the cell after.
struct ChromaShares {
  int before;
  int after;
};

ChromaShares horizontal_shares(Siting siting);
ChromaShares vertical_shares(Siting siting);

}  // namespace fl
