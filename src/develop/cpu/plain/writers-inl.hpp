// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_WRITERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_WRITERS_INL
#undef FL_CPU_WRITERS_INL
#else
#define FL_CPU_WRITERS_INL
#endif

#include <cstring>

#include "develop/cpu/plain/vectors-inl.hpp"
#include "develop/job.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE {

/// Where a loop stores whole vectors for one row of a span: the target itself if they fit exactly,
/// else a buffer whose valid part is copied to the target afterwards.
class RowOutput {
 public:
  RowOutput(uint8_t* target, size_t bytes, Span span)
      : target_(target), spilled_bytes_(span.width % (2 * lanes()) == 0 ? 0 : bytes) {}
  RowOutput(const RowOutput&) = delete;
  RowOutput& operator=(const RowOutput&) = delete;
  ~RowOutput() { std::memcpy(target_, spill_.data(), spilled_bytes_); }

  uint8_t* data() { return spilled_bytes_ > 0 ? spill_.data() : target_; }

 private:
  uint8_t* target_;
  size_t spilled_bytes_;
  std::array<uint8_t, size_t{4} * Strip::pixels> spill_;
};

class RgbWriter {
 public:
  explicit RgbWriter(const Image& target) : target_(target) {}

  void write(Span span, Strip& strip) const {
    const PixelFormat& format = *target_.spec.format;
    const size_t channels = format.channels;
    const int red = format.blue_first ? 2 : 0;
    for (int row = 0; row < span.rows; ++row) {
      uint8_t* const start = target_.planes[0].row(span.y + row) + span.x * channels;
      const Prefetcher ahead(start, target_.planes[0].pitch);
      RowOutput output(start, span.width * channels, span);
      uint8_t* const out = output.data();
      for (int i = 0; i < span.cells(); i += lanes()) {
        const auto first = to_bytes(strip, row, red, i);
        const auto green = to_bytes(strip, row, 1, i);
        const auto third = to_bytes(strip, row, 2 - red, i);
        uint8_t* const pixels = out + channels * 2 * i;
        ahead.fetch(channels * 2 * i, size_t{4} * 2 * lanes());
        if (channels == 3) {
          hn::StoreInterleaved3(first, green, third, Bytes(), pixels);
        } else {
          hn::StoreInterleaved4(first, green, third, hn::Set(Bytes(), 255), Bytes(), pixels);
        }
      }
    }
  }

 private:
  static HWY_INLINE hn::Vec<Bytes> to_bytes(Strip& strip, int row, int c, int cell) {
    const Vector half = splat(1 << (fraction_bits - 1));
    return interleave(hn::ShiftRight<fraction_bits>(load(strip.channel(row, 0, c) + cell) + half),
                      hn::ShiftRight<fraction_bits>(load(strip.channel(row, 1, c) + cell) + half));
  }

  const Image& target_;
};

/// Writes NV12 or I420. The strips of a row must come from left to right.
class YuvWriter {
 public:
  explicit YuvWriter(const Image& target) : target_(target) {
    const ColourTransform to_ycbcr = rgb_to_ycbcr(target.spec.colour);
    for (int c = 0; c < 3; ++c) {
      for (int k = 0; k < 3; ++k) weights_[c][k] = to_q15(to_ycbcr[c].weights[k]);
    }
    black_ = static_cast<int>(to_ycbcr[0].offset);
  }

  void write(Span span, Strip& strip) {
    write_luma(span, 0, strip);
    write_luma(span, 1, strip);
    for (int row = 0; row < 2; ++row) {
      for (int c = 0; c < 3; ++c) {
        int16_t* const odd = strip.channel(row, 1, c);
        odd[-1] = span.x == 0 ? odd[0] : last_column_[row][c];
        last_column_[row][c] = odd[span.cells() - 1];
      }
    }
    target_.spec.format->planes == 2 ? write_chroma<2>(span, strip) : write_chroma<3>(span, strip);
  }

 private:
  using Weights = std::array<int16_t, 3>;

  static HWY_INLINE Vector luma(Weights weights, Vector offset, Strip& strip, int row, int parity,
                                int cell) {
    const Vector sum =
        mix(weights, load(strip.channel(row, parity, 0) + cell),
            load(strip.channel(row, parity, 1) + cell), load(strip.channel(row, parity, 2) + cell));
    return hn::ShiftRight<fraction_bits>(sum + offset);
  }

  void write_luma(Span span, int row, Strip& strip) const {
    const Weights weights = weights_[0];
    const Vector offset = splat((2 * black_ + 1) << (fraction_bits - 1));
    uint8_t* const start = target_.planes[0].row(span.y + row) + span.x;
    const Prefetcher ahead(start, target_.planes[0].pitch);
    RowOutput output(start, span.width, span);
    uint8_t* const out = output.data();
    for (int i = 0; i < span.cells(); i += lanes()) {
      ahead.fetch(size_t{2} * i);
      hn::StoreU(interleave(luma(weights, offset, strip, row, 0, i),
                            luma(weights, offset, strip, row, 1, i)),
                 Bytes(), out + size_t{2} * i);
    }
  }

  /// The sum for left-sited chroma, with weights 1, 2, 1 horizontally and 1, 1 vertically. It is
  /// eight times the mean, which just fits in 16 bits.
  static HWY_INLINE Vector filtered(Strip& strip, int c, int cell) {
    const Vector even = load(strip.channel(0, 0, c) + cell) + load(strip.channel(1, 0, c) + cell);
    const int16_t* const top = strip.channel(0, 1, c) + cell;
    const int16_t* const bottom = strip.channel(1, 1, c) + cell;
    return even + even + load(top - 1) + load(top) + load(bottom - 1) + load(bottom);
  }

  static HWY_INLINE Vector chroma(Weights weights, Vector r, Vector g, Vector b) {
    constexpr int bits = fraction_bits + 3;
    const Vector offset = splat((2 * 128 + 1) << (bits - 1));
    return hn::ShiftRight<bits>(hn::SaturatedAdd(mix(weights, r, g, b), offset));
  }

  template <int PlaneCount>
  void write_chroma(Span span, Strip& strip) const {
    constexpr size_t step = PlaneCount == 2 ? 2 : 1;
    const auto row_of = [&](int plane) {
      return target_.planes[plane].row(span.y / 2) + span.x / 2 * step;
    };
    RowOutput first(row_of(1), span.cells() * step, span);
    RowOutput second(row_of(PlaneCount - 1), PlaneCount == 3 ? span.cells() : 0, span);
    uint8_t* const cb_out = first.data();
    uint8_t* const cr_out = second.data();
    const Prefetcher cb_ahead(row_of(1), target_.planes[1].pitch);
    const Prefetcher cr_ahead(row_of(PlaneCount - 1), target_.planes[PlaneCount - 1].pitch);
    const auto weights = weights_;
    for (int i = 0; i < span.cells(); i += lanes()) {
      cb_ahead.fetch(step * i);
      if constexpr (PlaneCount == 3) cr_ahead.fetch(i);
      const Vector r = filtered(strip, 0, i);
      const Vector g = filtered(strip, 1, i);
      const Vector b = filtered(strip, 2, i);
      const Vector cb = chroma(weights[1], r, g, b);
      const Vector cr = chroma(weights[2], r, g, b);
      if constexpr (PlaneCount == 2) {
        hn::StoreU(interleave(cb, cr), Bytes(), cb_out + step * i);
      } else {
        const hn::Rebind<uint8_t, Words> narrow;
        hn::StoreU(hn::DemoteTo(narrow, cb), narrow, cb_out + i);
        hn::StoreU(hn::DemoteTo(narrow, cr), narrow, cr_out + i);
      }
    }
  }

  const Image& target_;
  std::array<Weights, 3> weights_{};
  int black_ = 0;
  std::array<std::array<int16_t, 3>, 2> last_column_{};
};

}  // namespace fl::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
