#pragma once

#include "develop/sampler.hpp"

namespace fl {

/// The brightest samples of each channel in some part of a picture.
struct Peaks {
  Rgb highest;
  Rgb paired;  ///< The most that two neighbours both reach, which a hot pixel does not raise.

  FL_HOST_DEVICE void include(const Rgb& one, const Rgb& neighbour) {
    include(0, one[0], neighbour[0]);
    include(1, one[1], neighbour[1]);
    include(2, one[2], neighbour[2]);
  }

  FL_HOST_DEVICE void include(int c, float one, float neighbour) {
    highest[c] = std::max(highest[c], std::max(one, neighbour));
    paired[c] = std::max(paired[c], std::min(one, neighbour));
  }
};

/// Reads every pixel, or every 2x2 cell of a mosaic or of YCbCr, for subjects that a grid of points
/// would miss. The rows are dealt out to bands, so that a frame need only scan some of those.
class PeakScan {
 public:
  static constexpr int bands = 384;

  PeakScan(const Sampler& sampler, Rectangle roi)
      : roi_(roi),
        step_(sampler.family == Family::bayer || sampler.family == Family::yuv420 ? 2 : 1) {}

  /// One of `shares` parts of a band, in sample values. None is below 0.
  FL_HOST_DEVICE Peaks of(const Sampler& sampler, int band, int share, int shares) const {
    // With the layout known to the compiler, the common ones are read several times as fast.
    const bool raw = sampler.family == Family::bayer || sampler.family == Family::mono;
    const bool whole =
        raw && sampler.samples.packing == Packing::none && sampler.samples.shift == 0;
    if (whole && sampler.samples.bits == 8) return of_raw<1>(sampler, band, share, shares);
    if (whole) return of_raw<2>(sampler, band, share, shares);
    return walk([&](int x, int y) { return sampler.at(x, y); }, band, share, shares);
  }

 private:
  template <int Bytes>
  FL_HOST_DEVICE Peaks of_raw(const Sampler& sampler, int band, int share, int shares) const {
    const auto sample = [plane = sampler.components[0].plane](int x, int y) {
      const uint8_t* const bytes = plane.row(y) + Bytes * x;
      return static_cast<float>(Bytes == 1 ? bytes[0] : bytes[0] | bytes[1] << 8);
    };
    const auto grey = [&](int x, int y) {
      const float value = sample(x, y);
      return Rgb{value, value, value};
    };
    const auto cell = [&](int x, int y) { return sampler.cell_at(x, y, sample); };
    return sampler.family == Family::mono ? walk(grey, band, share, shares)
                                          : walk(cell, band, share, shares);
  }

  template <class Read>
  FL_HOST_DEVICE Peaks walk(Read read, int band, int share, int shares) const {
    const int pairs = (roi_.size.width - 1) / step_;
    const int each = (pairs + shares - 1) / shares;
    const int first = share * each;
    const int end = std::min(first + each, pairs);
    Peaks peaks{};
    for (int y = band * step_; y < roi_.size.height && first < end; y += bands * step_) {
      Rgb before = read(roi_.origin.x + first * step_, roi_.origin.y + y);
      for (int i = first + 1; i <= end; ++i) {
        const Rgb here = read(roi_.origin.x + i * step_, roi_.origin.y + y);
        peaks.include(before, here);
        before = here;
      }
    }
    return peaks;
  }

  Rectangle roi_;
  int step_;
};

}  // namespace fl
