#pragma once

#include "develop/sampler.hpp"

namespace fl {

/// The brightest samples of each channel in some part of a picture.
struct Peaks {
  Rgb highest;
  Rgb paired;  ///< The highest value that two neighbours both reach. A hot pixel does not raise it.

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

/// Finds the peaks of the ROI for AE, so that it sees small bright subjects that the grid of points
/// misses. It reads every pixel, or every 2x2 cell of a CFA or 4:2:0 image. Row i of pixels or
/// cells belongs to band i % `bands`, so that a frame can scan just some of the bands.
class PeakScan {
 public:
  static constexpr int bands = 384;

  PeakScan(const Sampler& sampler, Rectangle roi)
      : roi_(roi),
        step_(sampler.family == Family::bayer || sampler.family == Family::yuv420 ? 2 : 1) {}

  /// The peaks of part number `part` of a band that is cut into `parts` from left to right. They
  /// are in sample values, and never below 0.
  FL_HOST_DEVICE Peaks of(const Sampler& sampler, int band, int part, int parts) const {
    // With the layout known to the compiler, the common ones are read several times as fast.
    const bool raw = sampler.family == Family::bayer || sampler.family == Family::mono;
    const bool whole =
        raw && sampler.samples.packing == Packing::none && sampler.samples.shift == 0;
    if (whole && sampler.samples.bits == 8) return of_raw<1>(sampler, band, part, parts);
    if (whole) return of_raw<2>(sampler, band, part, parts);
    return walk([&](int x, int y) { return sampler.at(x, y); }, band, part, parts);
  }

 private:
  template <int Bytes>
  FL_HOST_DEVICE Peaks of_raw(const Sampler& sampler, int band, int part, int parts) const {
    const auto sample = [plane = sampler.components[0].plane](int x, int y) {
      const uint8_t* const bytes = plane.row(y) + Bytes * x;
      return static_cast<float>(Bytes == 1 ? bytes[0] : bytes[0] | bytes[1] << 8);
    };
    const auto grey = [&](int x, int y) {
      const float value = sample(x, y);
      return Rgb{value, value, value};
    };
    const auto cell = [&](int x, int y) { return sampler.cell_at(x, y, sample); };
    return sampler.family == Family::mono ? walk(grey, band, part, parts)
                                          : walk(cell, band, part, parts);
  }

  template <class Read>
  FL_HOST_DEVICE Peaks walk(Read read, int band, int part, int parts) const {
    const int pairs = (roi_.size.width - 1) / step_;
    const int each = (pairs + parts - 1) / parts;
    const int first = part * each;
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
