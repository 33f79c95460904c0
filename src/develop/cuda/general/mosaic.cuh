#pragma once

#include "develop/cuda/general/kernel.cuh"

namespace fl::cuda::general {

/// Reads a CFA or mono image in any layout. It unpacks the samples, applies the black level, white
/// level and WB gains, and clips. Coordinates are the target's, after ROI and flips.
///
/// A thread reads down one column, so it works out only once where the bits are and what colour
/// they have. Packing, alignment, ROI and flips then cost nothing for each sample.
class Mosaic {
 public:
  explicit Mosaic(const DevelopJob& job)
      : roi(job),
        data_(job.source.planes[0].data),
        layout_(job.source.spec.format->samples),
        balance_(job) {
    pitches_.fill(static_cast<uint32_t>(job.source.planes[0].pitch));
  }

  /// The source's row for each of `Count` rows of the target. The whole block must call this.
  template <int Count>
  __device__ const int* find_rows(int top) const {
    __shared__ alignas(16) int rows[Count];
    if (threadIdx.x < Count) rows[threadIdx.x] = roi.row(top + threadIdx.x);
    __syncthreads();
    return rows;
  }

  /// Calls `take(i, sample)` for the samples at (x, y + i), which may lie outside the target.
  /// `rows` starts with the source's row for y.
  template <int Count, class Take>
  __device__ void read_column(int x, int y, const int* rows, Take take) const {
    const SampleAddress at = address_of(layout_, roi.column(x));
    const ByteColumn high = byte_column(0, at.high);
    const ByteColumn low = byte_column(1, at.low);
    const auto read = [&](int shift, auto field_in) {
      const int colours[] = {roi.cfa.colour_at(x, y), roi.cfa.colour_at(x, y + 1)};
      const float scale = __int_as_float((127 - shift) << 23);
      const float factors[] = {balance_.factor(colours[0]) * scale,
                               balance_.factor(colours[1]) * scale};
      const float offsets[] = {balance_.offset(colours[0]), balance_.offset(colours[1])};
      // Every load starts before the first sample is stored.
      uint32_t fields[Count];
#pragma unroll
      for (int i = 0; i < Count; ++i) fields[i] = field_in(rows[i]);
#pragma unroll
      for (int i = 0; i < Count; ++i) {
        take(i, saturate(fmaf(static_cast<float>(fields[i]), factors[i % 2], offsets[i % 2])));
      }
    };
    if (layout_.packed() && layout_.bits == 14) {
      const ByteColumn middle = byte_column(2, at.middle);
      return read(at.shift,
                  [&](int row) { return at.field(high[row], middle[row] << 8 | low[row]); });
    }
    // Other layouts have a sample in two bytes. This is SampleAddress::field() for those, with the
    // high byte shifted down instead of the low one up.
    const int drop = 8 + at.lift;
    const uint32_t high_unit = 0x10000 >> drop;
    read(at.shift - drop, [&](int row) {
      return (high[row] * high_unit + (low[row] & (high_unit - 1))) & at.mask >> drop;
    });
  }

  RoiMap roi;

 private:
  /// The byte at one offset in every row.
  struct ByteColumn {
    const uint8_t* first;
    uint32_t pitch;

    __device__ uint32_t operator[](uint32_t row) const {
      return __ldg(first + uint64_t{row} * pitch);
    }
  };

  /// An address should take one multiply-add, but the compiler takes three instructions if it sees
  /// that the columns share a base or a pitch. The shuffle, which changes nothing, hides the common
  /// base, and each column has its own copy of the pitch.
  __device__ ByteColumn byte_column(int index, int offset) const {
    const auto first = reinterpret_cast<uintptr_t>(data_ + offset);
    return {reinterpret_cast<const uint8_t*>(__shfl_xor_sync(__activemask(), first, 0)),
            pitches_[index]};
  }

  const uint8_t* data_;
  std::array<uint32_t, 3> pitches_;
  SampleLayout layout_;
  BalanceSource balance_;
};

}  // namespace fl::cuda::general
