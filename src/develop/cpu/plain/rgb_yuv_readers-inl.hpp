// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_RGB_YUV_READERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_RGB_YUV_READERS_INL
#undef FL_CPU_RGB_YUV_READERS_INL
#else
#define FL_CPU_RGB_YUV_READERS_INL
#endif

#include <algorithm>
#include <cstring>

#include "develop/cpu/plain/vectors-inl.hpp"
#include "develop/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE {

// Both readers first copy the span, so that whole vectors can be loaded up to its last pixel.

/// Fills strips from grey or interleaved RGB.
class RgbReader {
 public:
  explicit RgbReader(const Image& source) : source_(source) {}

  void read(Span span, Strip& strip) {
    const PixelFormat& format = *source_.spec.format;
    const size_t channels = format.channels;
    for (int row = 0; row < span.rows; ++row) {
      std::memcpy(bytes_.data(), source_.planes[0].row(span.y + row) + span.x * channels,
                  span.width * channels);
      for (int i = 0; i < span.cells(); i += lanes()) {
        const uint8_t* const pixels = bytes_.data() + channels * 2 * i;
        auto first = hn::LoadU(Bytes(), pixels);
        auto green = first;
        auto third = first;
        auto alpha = first;
        if (channels == 3) hn::LoadInterleaved3(Bytes(), pixels, first, green, third);
        if (channels == 4) hn::LoadInterleaved4(Bytes(), pixels, first, green, third, alpha);
        store(first, row, format.blue_first ? 2 : 0, i, strip);
        store(green, row, 1, i, strip);
        store(third, row, format.blue_first ? 0 : 2, i, strip);
      }
    }
  }

 private:
  static HWY_INLINE void store(hn::Vec<Bytes> pixels, int row, int c, int cell, Strip& strip) {
    const Vector cells = hn::BitCast(Words(), pixels);
    hn::Store(hn::ShiftLeft<fraction_bits>(column<0>(cells)), Words(),
              strip.channel(row, 0, c) + cell);
    hn::Store(hn::ShiftLeft<fraction_bits>(column<1>(cells)), Words(),
              strip.channel(row, 1, c) + cell);
  }

  const Image& source_;
  std::array<uint8_t, size_t{4} * Strip::pixels> bytes_{};
};

/// Fills strips from 4:2:0 YCbCr, interpolating the chroma.
class YuvReader {
 public:
  explicit YuvReader(const Image& source)
      : source_(source),
        chroma_(source),
        horizontal_shares_(horizontal_shares(source.spec.colour.siting)),
        vertical_shares_(vertical_shares(source.spec.colour.siting)),
        black_(static_cast<int>(rgb_to_ycbcr(source.spec.colour)[0].offset)) {
    const ColourTransform to_rgb = ycbcr_to_rgb(source.spec.colour);
    for (int c = 0; c < 3; ++c) {
      for (int k = 0; k < 3; ++k) weights_[c][k] = to_q15(to_rgb[c].weights[k] / headroom);
    }
  }

  void read(Span span, Strip& strip) {
    for (int row = 0; row < span.rows; ++row) {
      std::memcpy(luma_.data(), source_.planes[0].row(span.y + row) + span.x, span.width);
      blend_rows(chroma_.cb, span, row, cb_);
      blend_rows(chroma_.cr, span, row, cr_);
      for (int i = 0; i < span.cells(); i += lanes()) {
        convert<0>(row, i, strip);
        convert<1>(row, i, strip);
      }
    }
  }

 private:
  /// Weights go up to 2.2 and Q15 only to 1, so they are divided by this, and the samples
  /// multiplied.
  static constexpr int headroom = 4;
  /// Chroma minus 128, in quarters, from the cell before the span to the cell after it.
  using ChromaRow = std::array<int16_t, Strip::cells + 2>;

  void blend_rows(Plane plane, Span span, int row, ChromaRow& blended) const {
    const auto [width, height] = source_.spec.size;
    const int share = row == 0 ? vertical_shares_.before : vertical_shares_.after;
    const uint8_t* const own = plane.row(span.y / 2);
    const uint8_t* const next =
        plane.row(std::clamp(span.y / 2 + 2 * row - 1, 0, (height - 1) / 2));
    for (int i = 0; i < span.cells() + 2; ++i) {
      const int at = std::clamp(span.x / 2 + i - 1, 0, (width - 1) / 2) * chroma_.step;
      blended[i] = static_cast<int16_t>((4 - share) * own[at] + share * next[at] - 4 * 128);
    }
  }

  template <int Parity>
  HWY_INLINE Vector interpolate(const ChromaRow& row, int cell) const {
    const int share = Parity == 0 ? horizontal_shares_.before : horizontal_shares_.after;
    return load(&row[cell + 1]) * splat(headroom * (4 - share)) +
           load(&row[cell + 2 * Parity]) * splat(headroom * share);
  }

  template <int Parity>
  HWY_INLINE void convert(int row, int cell, Strip& strip) const {
    const Vector luma = column<Parity>(load_cells(&luma_[size_t{2} * cell])) - splat(black_);
    const Vector y = luma * splat(headroom << fraction_bits);
    const Vector cb = interpolate<Parity>(cb_, cell);
    const Vector cr = interpolate<Parity>(cr_, cell);
    for (int c = 0; c < 3; ++c) {
      hn::Store(clip(mix(weights_[c], y, cb, cr)), Words(), strip.channel(row, Parity, c) + cell);
    }
  }

  const Image& source_;
  ChromaPlanes chroma_;
  ChromaShares horizontal_shares_;
  ChromaShares vertical_shares_;
  int black_;
  std::array<std::array<int16_t, 3>, 3> weights_{};
  std::array<uint8_t, Strip::pixels> luma_{};
  ChromaRow cb_{};
  ChromaRow cr_{};
};

}  // namespace fl::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
