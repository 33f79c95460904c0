// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_BAYER_READER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_BAYER_READER_INL
#undef FL_CPU_BAYER_READER_INL
#else
#define FL_CPU_BAYER_READER_INL
#endif

#include <cstring>
#include <vector>

#include "develop/cpu/plain/vectors-inl.hpp"
#include "develop/job.hpp"
#include "develop/mirror.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE {

/// Fills strips by demosaicing. They must be asked for from top to bottom.
template <Demosaic Method>
class BayerReader {
 public:
  explicit BayerReader(const Image& source)
      : source_(source),
        row_bytes_((source.spec.size.width + 3 * margin - 1) / margin * margin),
        rows_(window * row_bytes_ + margin),
        first_row_(rows_.data() + (-reinterpret_cast<uintptr_t>(rows_.data()) % margin) + margin) {}

  void read(Span span, Strip& strip) {
    for (next_ = std::max(next_, span.y - 2); next_ <= span.y + 3; ++next_) fetch(next_);

    const CfaPattern cfa = source_.spec.format->cfa;
    for (int row = 0; row < 2; ++row) {
      const bool red_row = row == cfa.red_y;
      const int colour_column = red_row ? cfa.red_x : 1 - cfa.red_x;
      if (colour_column == 0) {
        read_row<0>(span, row, red_row ? 0 : 2, strip);
      } else {
        read_row<1>(span, row, red_row ? 0 : 2, strip);
      }
    }
  }

 private:
  static constexpr size_t window = 6;
  static constexpr size_t margin = size_t{2} * max_lanes;

  /// The 5x5 filter taps around a vector of pixels, which are in the even (0) or odd (1) columns.
  template <int Parity>
  struct Taps {
    const std::array<const uint8_t*, 5>& rows;
    int x;

    template <int Dx>
    HWY_INLINE Vector at(int dy) const {
      constexpr int offset = Parity + Dx;  // Loads at even offsets serve both columns.
      return column<offset & 1>(load_cells(rows[2 + dy] + x + (offset & ~1)));
    }
    HWY_INLINE Vector centre() const { return at<0>(0); }
    template <int Distance>
    HWY_INLINE Vector horizontal(int dy = 0) const {
      return at<-Distance>(dy) + at<Distance>(dy);
    }
    HWY_INLINE Vector vertical(int distance) const { return at<0>(-distance) + at<0>(distance); }
    HWY_INLINE Vector diagonals() const { return horizontal<1>(-1) + horizontal<1>(1); }
  };

  uint8_t* padded_row(int y) const { return first_row_ + (y + window) % window * row_bytes_; }

  /// Copies a row and mirrors its ends, so that the filters need no border cases.
  void fetch(int y) {
    const auto [width, height] = source_.spec.size;
    uint8_t* const row = padded_row(y);
    std::memcpy(row, source_.planes[0].row(mirror(y, height)), width);
    for (const int x : {-2, -1, width, width + 1}) row[x] = row[mirror(x, width)];
  }

  /// `own` is the channel, red or blue, that this row samples in column `ColourColumn`.
  template <int ColourColumn>
  void read_row(Span span, int row, int own, Strip& strip) const {
    std::array<const uint8_t*, 5> rows{};
    for (int i = 0; i < 5; ++i) rows[i] = padded_row(span.y + row + i - 2) + span.x;
    const auto outputs = [&](int parity) {
      return std::array{strip.channel(row, parity, own), strip.channel(row, parity, 1),
                        strip.channel(row, parity, 2 - own)};
    };
    const auto colour_out = outputs(ColourColumn);
    const auto green_out = outputs(1 - ColourColumn);
    const Plane plane = source_.planes[0];
    const Prefetcher ahead(plane.row(std::min(span.y + row, source_.spec.size.height - 1)) + span.x,
                           plane.pitch);
    for (int i = 0; i < span.cells(); i += lanes()) {
      ahead.fetch(size_t{2} * i);
      const Pixel colour = at_colour(Taps<ColourColumn>{rows, 2 * i});
      const Pixel green = at_green(Taps<1 - ColourColumn>{rows, 2 * i});
      colour.store(colour_out, i);
      green.store(green_out, i);
    }
  }

  /// In the strip's fixed point, sixteenths of an LSB. `own` is the colour that the row samples.
  struct Pixel {
    Vector own, green, other;

    HWY_INLINE void store(const std::array<int16_t*, 3>& channels, int cell) const {
      hn::Store(own, Words(), channels[0] + cell);
      hn::Store(green, Words(), channels[1] + cell);
      hn::Store(other, Words(), channels[2] + cell);
    }
  };

  template <class T>
  static HWY_INLINE Pixel at_colour(const T& taps) {
    const Vector own = hn::ShiftLeft<4>(taps.centre());
    const Vector green = hn::ShiftLeft<2>(taps.template horizontal<1>() + taps.vertical(1));
    const Vector other = hn::ShiftLeft<2>(taps.diagonals());
    if constexpr (Method == Demosaic::bilinear) return {own, green, other};

    const Vector detail =
        hn::ShiftLeft<2>(taps.centre()) - taps.template horizontal<2>() - taps.vertical(2);
    const Vector twice = detail + detail;
    return {own, clip(green + twice), clip(other + twice + detail)};
  }

  template <class T>
  static HWY_INLINE Pixel at_green(const T& taps) {
    const Vector own = hn::ShiftLeft<3>(taps.template horizontal<1>());
    const Vector green = hn::ShiftLeft<4>(taps.centre());
    const Vector other = hn::ShiftLeft<3>(taps.vertical(1));
    if constexpr (Method == Demosaic::bilinear) return {own, green, other};

    const Vector half = taps.centre() * splat(5) - taps.diagonals();
    const Vector horizontal = taps.template horizontal<2>();
    const Vector vertical = taps.vertical(2);
    return {clip(own + hn::ShiftLeft<1>(half - horizontal) + vertical), green,
            clip(other + hn::ShiftLeft<1>(half - vertical) + horizontal)};
  }

  const Image& source_;
  size_t row_bytes_;
  std::vector<uint8_t> rows_;  ///< A ring of the rows around the strip, with margins.
  uint8_t* first_row_;
  int next_ = -2;
};

}  // namespace fl::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
