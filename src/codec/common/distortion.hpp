#pragma once

#include <algorithm>

#include "codec/common/namespace.hpp"
#include "compute/packed.hpp"

namespace fl::codec {

/// Higher than any real cost, and low enough for Team::best.
inline constexpr int impossible = 1 << 24;

/// A row of the Hadamard matrix, for dot4().
constexpr uint32_t hadamard_signs(int row) {
  const int a = row / 2 == 0 ? 1 : -1;
  const int b = row % 2 == 0 ? 1 : -1;
  return signed_bytes(1, a, b, a * b);
}

/// The Hadamard transform of one row of differences.
FL_CODE void hadamard_row(Four a, Four b, int (&out)[4]) {
#ifdef __CUDACC__
  constexpr uint32_t negate = 0xfefefefe;  // Turns each byte of 1 into -1, and back.
  FL_UNROLL
  for (int i = 0; i < 4; ++i)
    out[i] = dot4(b, hadamard_signs(i) ^ negate, dot4(a, hadamard_signs(i), 0));
#else
  const auto d = [&](int i) { return sample_of(a, i) - sample_of(b, i); };
  out[0] = (d(0) + d(1)) + (d(2) + d(3));
  out[1] = (d(0) + d(1)) - (d(2) + d(3));
  out[2] = (d(0) - d(1)) + (d(2) - d(3));
  out[3] = (d(0) - d(1)) - (d(2) - d(3));
#endif
}

/// Of the Hadamard-transformed differences of two 4x4 blocks. The transform's gain is 4.
struct Spectrum {
  /// Half the sum of their magnitudes. It tracks the cost of coding a residual much better than the
  /// SAD.
  int satd;
  int peak;  ///< The largest magnitude.
  int dc;
};

/// Each block is given as a function of the row.
template <class RowsA, class RowsB>
FL_CODE Spectrum hadamard(RowsA a, RowsB b) {
  int rows[4][4];
  FL_UNROLL
  for (int y = 0; y < 4; ++y) hadamard_row(a(y), b(y), rows[y]);
  Spectrum found{0, 0, rows[0][0] + rows[1][0] + rows[2][0] + rows[3][0]};
  FL_UNROLL
  for (int i = 0; i < 8; ++i) {
    const int sign = i % 2 == 0 ? 1 : -1;
    const int p = absolute(rows[0][i / 2] + sign * rows[1][i / 2]);
    const int q = absolute(rows[2][i / 2] + sign * rows[3][i / 2]);
    // The last butterfly would give p + q and |p - q|, whose sum is twice the larger of the two.
    found.satd += std::max(p, q);
    found.peak = std::max(found.peak, p + q);
  }
  return found;
}

template <class RowsA, class RowsB>
FL_CODE int satd(RowsA a, RowsB b) {
  return hadamard(a, b).satd;
}

}  // namespace fl::codec
