// Compiled once for each instruction set, which is why the include guard toggles.
#if defined(FL_CPU_GENERAL_READERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FL_CPU_GENERAL_READERS_INL
#undef FL_CPU_GENERAL_READERS_INL
#else
#define FL_CPU_GENERAL_READERS_INL
#endif

#include <climits>
#include <cstring>
#include <vector>

#include "develop/cpu/general/raw_rows-inl.hpp"
#include "develop/sampler.hpp"

HWY_BEFORE_NAMESPACE();
namespace fl::cpu::HWY_NAMESPACE::general {

// A reader fills a line with one row of the target as RGB from 0 to 1, after the Balance and any
// demosaic. Rows must be asked for from top to bottom.

/// The bilinear and Malvar demosaics. Malvar's filters are the bilinear ones plus a correction.
class BayerReader {
 public:
  BayerReader(const DevelopJob& job, const Balance& balance)
      : raw_(job, balance),
        width_(job.target.spec.size.width),
        correction_(job.demosaic == Demosaic::malvar ? 0.125F : 0),
        ring_(window, Line(width_)) {}

  void read(int y, RgbLine& out) {
    for (next_ = std::max(next_, y - 2); next_ <= y + 2; ++next_) {
      raw_.read(next_, -2, width_ + 2, ring_row(next_));
    }
    const CfaPattern cfa = raw_.roi().cfa;
    const bool red_row = y % 2 == cfa.red_y;
    const auto interpolate =
        red_row == (cfa.red_x == 0) ? &BayerReader::filter<0> : &BayerReader::filter<1>;
    (this->*interpolate)(y, out[red_row ? 0 : 2], out[1], out[red_row ? 2 : 0]);
  }

 private:
  static constexpr int window = 5;

  float* ring_row(int y) { return ring_[(y + window) % window].data(); }

  template <int ColourColumn>
  static HWY_INLINE Vector choose(Vector at_colour, Vector at_green) {
    return ColourColumn == 0 ? hn::OddEven(at_green, at_colour) : hn::OddEven(at_colour, at_green);
  }

  /// `own` is the colour, red or blue, that the row samples in column `ColourColumn`.
  template <int ColourColumn>
  void filter(int y, float* own, float* green, float* other) {
    std::array<const float*, window> rows{};
    for (int i = 0; i < window; ++i) rows[i] = ring_row(y + i - 2);
    const Vector k = splat(correction_);
    const Vector half = splat(0.5F);
    const Vector quarter = splat(0.25F);
    for (int x = 0; x < width_; x += lanes()) {
      const Vector centre = load(rows[2] + x);
      const Vector horizontal = load(rows[2] + x - 1) + load(rows[2] + x + 1);
      const Vector vertical = load(rows[1] + x) + load(rows[3] + x);
      const Vector far_horizontal = load(rows[2] + x - 2) + load(rows[2] + x + 2);
      const Vector far_vertical = load(rows[0] + x) + load(rows[4] + x);
      const Vector diagonals = load(rows[1] + x - 1) + load(rows[1] + x + 1) +
                               load(rows[3] + x - 1) + load(rows[3] + x + 1);

      const Vector detail = k * hn::MulSub(centre, splat(4), far_horizontal + far_vertical);
      const Vector base = hn::MulSub(centre, splat(5), diagonals);
      const Vector along_row =
          hn::MulAdd(k, hn::MulAdd(far_vertical, half, base - far_horizontal), horizontal * half);
      const Vector along_column =
          hn::MulAdd(k, hn::MulAdd(far_horizontal, half, base - far_vertical), vertical * half);
      const Vector opposite = hn::MulAdd(detail, splat(1.5F), diagonals * quarter);
      store(clip(choose<ColourColumn>(centre, along_row)), own + x);
      store(clip(choose<ColourColumn>(hn::MulAdd(horizontal + vertical, quarter, detail), centre)),
            green + x);
      store(clip(choose<ColourColumn>(opposite, along_column)), other + x);
    }
  }

  RawRows raw_;
  int width_;
  float correction_;
  std::vector<Line> ring_;
  int next_ = INT_MIN;
};

class MonoReader {
 public:
  MonoReader(const DevelopJob& job, const Balance& balance)
      : raw_(job, balance), width_(job.target.spec.size.width) {}

  void read(int y, RgbLine& out) {
    raw_.read(y, 0, width_, out[0]);
    std::copy_n(out[0], width_, out[1]);
    std::copy_n(out[0], width_, out[2]);
  }

 private:
  RawRows raw_;
  int width_;
};

/// For RGB and YCbCr sources. Its scalar loops are left to the compiler to vectorise.
class RgbYuvReader {
 public:
  RgbYuvReader(const DevelopJob& job, const Balance& balance)
      : source_(job.source),
        roi_(job),
        balance_(balance),
        width_(job.target.spec.size.width),
        whole_(source_.size.width),
        chroma_(source_.size.width) {}

  void read(int y, RgbLine& out) {
    if (source_.family != Family::rgb) {
      read_ycbcr(roi_.row(y));
    } else {
      for (int c = 0; c < 3; ++c) {
        widen(source_.components[c], roi_.row(y), source_.size.width, whole_[c]);
      }
    }
    for (int c = 0; c < 3; ++c) {
      const float* const from = whole_[c] + roi_.first.x;
      const float factor = balance_.factor[c];
      const float offset = balance_.offset[c];
      float* const to = out[c];
      for (int x = 0; x < width_; x += lanes()) {
        const Vector value = roi_.step.x > 0
                                 ? load(from + x)
                                 : hn::Reverse(Floats(), load(from - x - (lanes() - 1)));
        const Vector balanced = hn::MulAdd(value, splat(factor), splat(offset));
        store(hn::IfThenElseZero(balanced > splat(0), hn::Min(balanced, splat(1))), to + x);
      }
    }
  }

 private:
  template <class Sample, size_t Step>
  static void widen_as(const Component& from, int y, int count, float* __restrict to) {
    const uint8_t* const row = from.plane.row(y);
    const int shift = from.shift;
    for (int x = 0; x < count; ++x) {
      Sample sample = 0;
      std::memcpy(&sample, row + x * Step * sizeof sample, sizeof sample);
      to[x] = static_cast<float>(sample >> shift);
    }
  }

  static void widen(const Component& from, int y, int count, float* to) {
    constexpr std::array bytes{widen_as<uint8_t, 1>, widen_as<uint8_t, 2>, widen_as<uint8_t, 3>,
                               widen_as<uint8_t, 4>};
    constexpr std::array words{widen_as<uint16_t, 1>, widen_as<uint16_t, 2>, widen_as<uint16_t, 3>};
    if (from.type == SampleType::u8) return bytes.at(from.step - 1)(from, y, count, to);
    if (from.type == SampleType::u16) return words.at(from.step - 1)(from, y, count, to);
    for (int x = 0; x < count; ++x) to[x] = from.at(x, y);
  }

  void read_ycbcr(int y) {
    const int width = source_.size.width;
    const int cells = (width + 1) / 2;
    const bool shares_rows = source_.family == Family::yuv420;
    const Sampler::Neighbour row = Sampler::neighbour(y, source_.size.height, source_.vertical);
    const float before = 0.25F * source_.horizontal.before;
    const float after = 0.25F * source_.horizontal.after;
    widen(source_.components[0], y, width, whole_[0]);
    for (int c = 1; c < 3; ++c) {
      float* const own = chroma_.data();
      float* const out = whole_[c];
      widen(source_.components[c], shares_rows ? y / 2 : y, cells, own);
      if (shares_rows) {
        widen(source_.components[c], row.index, cells, out);
        for (int i = 0; i < cells; ++i) own[i] += row.share * (out[i] - own[i]);
      }
      own[-1] = own[0];
      own[cells] = own[cells - 1];
      for (ptrdiff_t i = 0; i < cells; ++i) {
        out[2 * i] = own[i] + before * (own[i - 1] - own[i]);
        out[2 * i + 1] = own[i] + after * (own[i + 1] - own[i]);
      }
    }
    for (int x = 0; x < width; x += lanes()) {
      const std::array ycbcr{load(whole_[0] + x), load(whole_[1] + x), load(whole_[2] + x)};
      for (int c = 0; c < 3; ++c) {
        const auto [luma, cb, cr, offset] = source_.to_rgb[c];
        store(mix({luma, cb, cr}, ycbcr[0], ycbcr[1], ycbcr[2], offset), whole_[c] + x);
      }
    }
  }

  Sampler source_;
  RoiMap roi_;
  Balance balance_;
  int width_;
  RgbLine whole_;  ///< A row of the source.
  Line chroma_;
};

}  // namespace fl::cpu::HWY_NAMESPACE::general
HWY_AFTER_NAMESPACE();

#endif
