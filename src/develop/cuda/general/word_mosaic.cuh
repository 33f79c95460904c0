#pragma once

#include "develop/cuda/general/kernel.cuh"

namespace fl::cuda::general {

/// Gives the same samples as `Mosaic`, for a thread that reads down four columns with word loads.
/// If each sample lies in two bytes, the four are within three aligned words, whatever the packing,
/// crop, flip or mirrored edge. The thread works out once how to pick them from there.
class WordMosaic {
 public:
  using Words = std::array<uint32_t, 3>;
  using Samples = std::array<float, tile_width>;
  class Columns;

  static bool can_read(const Image& image) {
    const SampleLayout layout = image.spec.format->samples;
    const Plane plane = image.planes[0];
    const auto [row_bytes, rows] = image.spec.extent(0);
    return !(layout.packed() && layout.bits == 14) && row_bytes >= sizeof(Words) &&
           (reinterpret_cast<uintptr_t>(plane.data) | plane.pitch | row_bytes) % 4 == 0 &&
           plane.pitch / 4 * rows <= UINT32_MAX;
  }

  explicit WordMosaic(const DevelopJob& job)
      : roi_(job),
        balance_(job),
        data_(job.source.planes[0].data),
        words_in_pitch_(static_cast<uint32_t>(job.source.planes[0].pitch / 4)),
        last_start_(static_cast<int>(job.source.spec.extent(0).row_bytes - sizeof(Words))),
        period_bytes_(static_cast<int>(job.source.spec.format->samples.bytes_for(period))) {
    for (int x = 0; x < period; ++x) {
      const SampleAddress at = address_of(job.source.spec.format->samples, x);
      const uint32_t low_mask = (at.mask & 0xffff) >> (8 + at.lift);
      const uint32_t high_mask = at.mask >> 16;
      const uint32_t low_weight = scale << (8 + at.lift) >> at.shift;
      const uint32_t high_weight = scale << 16 >> at.shift;
      places_[x] = {at.middle, at.high, low_mask | high_mask << 8, low_weight | high_weight << 16};
    }
  }

 private:
  /// Every layout repeats after this many samples.
  static constexpr int period = 4;
  /// Samples come out this many times too large, which makes every weight a 16-bit integer.
  static constexpr uint32_t scale = 128;

  /// A sample is the weighted sum of two masked bytes.
  struct alignas(16) SampleBytes {
    int low;
    int high;
    uint32_t masks;    ///< 8 bits for each of the two bytes.
    uint32_t weights;  ///< 16 bits for each.
  };

  /// Two samples, whose four bytes are gathered and masked together.
  class Pair {
   public:
    Pair() = default;

    /// The words begin at byte `start` of the row.
    __device__ Pair(const SampleBytes& a, const SampleBytes& b, uint32_t start)
        : masks_(a.masks | b.masks << 16), weights_{a.weights, b.weights} {
      // The selector of __byte_perm() has a hexadecimal digit for each byte.
      const uint32_t bytes = (a.low - start) + 0x10 * (a.high - start) + 0x100 * (b.low - start) +
                             0x1000 * (b.high - start);
      const uint32_t in_third = (bytes >> 3 & 0x1111) * 0xf;
      from_two_ = bytes & 0x7777;
      from_third_ = (0x3210 & ~in_third) | ((from_two_ | 0x4444) & in_third);
    }

    __device__ std::array<uint32_t, 2> unpack(const Words& words) const {
      const uint32_t bytes =
          __byte_perm(__byte_perm(words[0], words[1], from_two_), words[2], from_third_) & masks_;
      return {__dp2a_lo(weights_[0], bytes, 0U), __dp2a_hi(weights_[1], bytes, 0U)};
    }

   private:
    uint32_t from_two_;
    uint32_t from_third_;
    uint32_t masks_;
    uint32_t weights_[2];
  };

  __device__ SampleBytes bytes_of_column(int x) const {
    const unsigned column = mirror(roi_.first.x + roi_.step.x * x, roi_.source.width);
    const int before = static_cast<int>(column / period) * period_bytes_;
    const SampleBytes place = places_[column % period];
    return {before + place.low, before + place.high, place.masks, place.weights};
  }

  __device__ uint32_t words_before_row(int y) const {
    return mirror(roi_.first.y + roi_.step.y * y, roi_.source.height) * words_in_pitch_;
  }

  RoiMap roi_;
  BalanceSource balance_;
  const uint8_t* data_;
  uint32_t words_in_pitch_;
  int last_start_;  ///< The last offset in a row at which three words still fit.
  int period_bytes_;
  SampleBytes places_[period];
};

/// A thread's four columns, in as many rows as a warp has lanes.
class WordMosaic::Columns {
 public:
  /// `corner` has even coordinates, and may lie outside the target. Its y is the same in every
  /// lane.
  __device__ Columns(const WordMosaic& mosaic, Point corner, int lane)
      : row_of_lane_(mosaic.words_before_row(corner.y + lane)) {
    SampleBytes places[tile_width];
    int start = mosaic.last_start_;
#pragma unroll
    for (int x = 0; x < tile_width; ++x) {
      places[x] = mosaic.bytes_of_column(corner.x + x);
      start = min(start, min(places[x].low, places[x].high));
    }
    start &= ~3;
    first_ = reinterpret_cast<const uint32_t*>(mosaic.data_ + start);
    pairs_ = {Pair(places[0], places[1], start), Pair(places[2], places[3], start)};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int colour = mosaic.roi_.cfa.colour_at(i % 2, i / 2);
      factors_[i / 2][i % 2] = mosaic.balance_.factor(colour) / scale;
      offsets_[i / 2][i % 2] = mosaic.balance_.offset(colour);
    }
  }

  /// Rows count from the corner. The shuffle needs every lane of the warp.
  __device__ Words load(int row) const {
    const uint32_t* const words = first_ + __shfl_sync(whole_warp, row_of_lane_, row);
    return {__ldg(words), __ldg(words + 1), __ldg(words + 2)};
  }

  __device__ Samples unpack(const Words& words, int row_parity) const {
    Samples samples;
#pragma unroll
    for (int x = 0; x < tile_width; ++x) {
      const auto sample = static_cast<float>(pairs_[x / 2].unpack(words)[x % 2]);
      samples[x] = saturate(fmaf(sample, factors_[row_parity][x % 2], offsets_[row_parity][x % 2]));
    }
    return samples;
  }

 private:
  uint32_t row_of_lane_;  ///< Lane i holds the offset of row i for the whole warp.
  const uint32_t* first_;
  std::array<Pair, 2> pairs_;
  float factors_[2][2];
  float offsets_[2][2];
};

}  // namespace fl::cuda::general
