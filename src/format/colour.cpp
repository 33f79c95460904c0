#include "format/colour.hpp"

namespace fl {
namespace {

/// The constants of ITU-R BT.601 and BT.709, with ITU-T H.273's quantisation.
struct Constants {
  double red;
  double blue;
  double green;
  double black;
  double luma_scale;
  double chroma_scale;
  double neutral_chroma;

  Constants(Colour colour, int bits)
      : red(colour.matrix == Matrix::bt709 ? 0.2126 : 0.299),
        blue(colour.matrix == Matrix::bt709 ? 0.0722 : 0.114),
        green(1 - red - blue),
        black(colour.range == Range::limited ? 16 << (bits - 8) : 0),
        luma_scale(colour.range == Range::limited ? (219 << (bits - 8)) / ((1 << bits) - 1.0) : 1),
        chroma_scale(colour.range == Range::limited ? luma_scale * 224 / 219 : 1),
        neutral_chroma(1 << (bits - 1)) {}
};

constexpr ChromaShares on_first_pixel{0, 2};
constexpr ChromaShares between_pixels{1, 1};

}  // namespace

ColourCodes::ColourCodes(Colour colour) {
  if (colour.origin == MatrixOrigin::untagged) return;
  constexpr int bt709 = 1;
  constexpr int bt601 = 6;
  constexpr int srgb = 13;
  primaries = bt709;
  transfer = colour.gamma == Gamma::srgb ? srgb : bt709;
  matrix = colour.matrix == Matrix::bt709 ? bt709 : bt601;
}

ColourTransform rgb_to_ycbcr(Colour colour, int bits) {
  const Constants k(colour, bits);
  const double y = k.luma_scale;
  const double cb = k.chroma_scale / (2 * (1 - k.blue));
  const double cr = k.chroma_scale / (2 * (1 - k.red));
  return {Mix{{y * k.red, y * k.green, y * k.blue}, k.black},
          Mix{{-cb * k.red, -cb * k.green, cb * (1 - k.blue)}, k.neutral_chroma},
          Mix{{cr * (1 - k.red), -cr * k.green, -cr * k.blue}, k.neutral_chroma}};
}

ColourTransform ycbcr_to_rgb(Colour colour, int bits) {
  const Constants k(colour, bits);
  const auto mix = [&](double cb, double cr) {
    const double y = 1 / k.luma_scale;
    return Mix{{y, cb, cr}, -y * k.black - (cb + cr) * k.neutral_chroma};
  };
  const double cb = 2 * (1 - k.blue) / k.chroma_scale;
  const double cr = 2 * (1 - k.red) / k.chroma_scale;
  return {mix(0, cr), mix(-cb * k.blue / k.green, -cr * k.red / k.green), mix(cb, 0)};
}

ChromaShares horizontal_shares(Siting siting) {
  return siting == Siting::center ? between_pixels : on_first_pixel;
}

ChromaShares vertical_shares(Siting siting) {
  return siting == Siting::top_left ? on_first_pixel : between_pixels;
}

}  // namespace fl
