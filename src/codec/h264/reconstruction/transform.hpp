#pragma once

#include <algorithm>
#include <cstdint>

#include "codec/h264/namespace.hpp"
#include "compute/immediate_table.hpp"
#include "compute/packed.hpp"

/// The 4x4 and 8x8 integer DCTs, one dimension at a time, with their scans and quantisation (8.5).
namespace fl::h264 {

FL_CODE void forward_dct(int (&v)[4]) {
  const int outer = v[0] + v[3];
  const int inner = v[1] + v[2];
  const int outer_gap = v[0] - v[3];
  const int inner_gap = v[1] - v[2];
  v[0] = outer + inner;
  v[1] = 2 * outer_gap + inner_gap;
  v[2] = outer - inner;
  v[3] = outer_gap - 2 * inner_gap;
}

/// 8.5.12.2.
FL_CODE void inverse_dct(int (&v)[4]) {
  const int e[4] = {v[0] + v[2], v[0] - v[2], (v[1] >> 1) - v[3], v[1] + (v[3] >> 1)};
  v[0] = e[0] + e[3];
  v[1] = e[1] + e[2];
  v[2] = e[1] - e[2];
  v[3] = e[0] - e[3];
}

/// The transpose of the inverse. Its even half is a 4x4 transform with the odd outputs halved.
FL_CODE void forward_dct(int (&v)[8]) {
  int even[4] = {v[0] + v[7], v[1] + v[6], v[2] + v[5], v[3] + v[4]};
  const int d[4] = {v[0] - v[7], v[1] - v[6], v[2] - v[5], v[3] - v[4]};
  forward_dct(even);
  v[0] = even[0];
  v[2] = (even[1] + 1) >> 1;
  v[4] = even[2];
  v[6] = (even[3] + 1) >> 1;
  v[1] = (12 * d[0] + 10 * d[1] + 6 * d[2] + 3 * d[3] + 4) >> 3;
  v[3] = (10 * d[0] - 3 * d[1] - 12 * d[2] - 6 * d[3] + 4) >> 3;
  v[5] = (6 * d[0] - 12 * d[1] + 3 * d[2] + 10 * d[3] + 4) >> 3;
  v[7] = (3 * d[0] - 6 * d[1] + 10 * d[2] - 12 * d[3] + 4) >> 3;
}

/// 8.5.13.
FL_CODE void inverse_dct(int (&v)[8]) {
  int even[4] = {v[0], v[2], v[4], v[6]};
  inverse_dct(even);
  const int e1 = -v[3] + v[5] - v[7] - (v[7] >> 1);
  const int e3 = v[1] + v[7] - v[3] - (v[3] >> 1);
  const int e5 = -v[1] + v[7] + v[5] + (v[5] >> 1);
  const int e7 = v[3] + v[5] + v[1] + (v[1] >> 1);
  const int odd[4] = {e7 - (e1 >> 2), (e3 >> 2) - e5, e3 + (e5 >> 2), e1 + (e7 >> 2)};
  FL_UNROLL
  for (int i = 0; i < 4; ++i) {
    v[i] = even[i] + odd[i];
    v[7 - i] = even[i] - odd[i];
  }
}

/// What a coefficient's place in its block decides, at one value of QP modulo 6.
class QuantFactors {
 public:
  QuantFactors() = default;
  constexpr QuantFactors(uint32_t mf, uint32_t norm_adjust, uint32_t scan)
      : word_(mf << 16 | norm_adjust << 8 | scan) {}

  /// The quantiser's multiplication factor, which undoes norm_adjust and the transform's gain: Q15
  /// for 4x4, Q16 for 8x8.
  FL_CODE uint32_t mf() const { return word_ >> 16; }
  FL_CODE int norm_adjust() const { return sample_of(word_, 1); }  ///< normAdjust (8.5.9).
  FL_CODE int scan() const { return sample_of(word_, 0); }  ///< The place in the zig-zag scan.

 private:
  uint32_t word_;
};

/// Those of a row or a column, which are loaded at once.
template <int N>
struct alignas(16) QuantLine {
  QuantFactors at[N];
};

template <int N>
struct QuantTable {
  QuantLine<N> rows[6][N];
  QuantLine<N> columns[6][N];

  constexpr QuantTable() : rows{}, columns{} {
    for (int diagonal = 0, scan = 0; diagonal < 2 * N - 1; ++diagonal) {
      for (int step = 0; step <= diagonal; ++step) {
        const int y = diagonal % 2 == 1 ? step : diagonal - step;
        const int x = diagonal - y;
        if (x >= N || y >= N) continue;
        for (int m = 0; m < 6; ++m) {
          const double mf =
              (N == 4 ? 1 << 21 : 1 << 24) / (norm_adjust(m, x, y) * gain(x) * gain(y));
          rows[m][y].at[x] = columns[m][x].at[y] =
              QuantFactors(static_cast<int>(2 * mf + 1) / 2, norm_adjust(m, x, y), scan);
        }
        ++scan;
      }
    }
  }

 private:
  /// Of the forward and the inverse transform together.
  static constexpr double gain(int i) {
    return N == 4 ? 4 + i % 2 : i % 2 == 1 ? 578.0 / 64 : i % 4 == 0 ? 8 : 5;
  }

  static constexpr uint8_t norm_adjust(int m, int x, int y) {
    constexpr uint8_t v4x4[6][3] = {{10, 16, 13}, {11, 18, 14}, {13, 20, 16},
                                    {14, 23, 18}, {16, 25, 20}, {18, 29, 23}};
    constexpr uint8_t v8x8[6][6] = {{20, 18, 32, 19, 25, 24}, {22, 19, 35, 21, 28, 26},
                                    {26, 23, 42, 24, 33, 31}, {28, 25, 45, 26, 35, 33},
                                    {32, 28, 51, 30, 40, 38}, {36, 32, 58, 34, 46, 43}};
    constexpr int column_of[4][4] = {{0, 3, 4, 3}, {3, 1, 5, 1}, {4, 5, 2, 5}, {3, 1, 5, 1}};
    return N == 4 ? v4x4[m][x % 2 == y % 2 ? x % 2 : 2] : v8x8[m][column_of[y % 4][x % 4]];
  }
};

FL_TABLE QuantTable<4> quant4x4;
FL_TABLE QuantTable<8> quant8x8;

template <int N>
FL_CODE const QuantTable<N>& quant_table() {
  if constexpr (N == 4) {
    return quant4x4;
  } else {
    return quant8x8;
  }
}

/// Of a 4x4 block, as in its QuantFactors (Table 8-13).
FL_CODE int zig_zag_place(int x, int y) {
  return ImmediateTable<4, 0, 1, 5, 6, 2, 4, 7, 12, 3, 8, 11, 13, 9, 10, 14, 15>::at(4 * y + x);
}

/// A coefficient's magnitude in 1/64 of a quantiser step. `extra_shift` takes out the gain of the
/// 8x8 and DC transforms.
FL_CODE int in_quantiser_steps(int coefficient, QuantFactors factors, int qp, int extra_shift) {
  return static_cast<int>(static_cast<uint32_t>(absolute(coefficient)) * factors.mf() >>
                          (9 + extra_shift + qp / 6));
}

/// Scales a level, or a transformed DC level, and shifts it down with rounding (8.5.10 to 8.5.13).
FL_CODE int dequantise(int level, QuantFactors factors, int qp, int shift) {
  return (level * factors.norm_adjust() * (1 << qp / 6) + (1 << shift >> 1)) >> shift;
}

/// Row `i`, column `j` of the Hadamard matrix for the luma DCs (8.5.10) or the chroma DCs
/// (8.5.11.1).
template <int N>
FL_CODE int hadamard_sign(int i, int j) {
  using Negative2x2 = ImmediateTable<1, 0, 0, 0, 0, 0, 1>;
  using Negative4x4 = ImmediateTable<1, 0, 0, 0, 0, 0, 0, 1, 1, 0, 1, 1, 0, 0, 1, 0, 1>;
  return (N == 2 ? Negative2x2::at(4 * i + j) : Negative4x4::at(4 * i + j)) ? -1 : 1;
}

/// QPc (Table 8-15), from an index of 30.
FL_TABLE uint8_t qpc_table[] = {29, 30, 31, 32, 32, 33, 34, 34, 35, 35, 36,
                                36, 37, 37, 37, 38, 38, 38, 39, 39, 39, 39};

/// Chroma is a third of the samples and far less of the bits, so its quality is cheap.
inline constexpr int chroma_qp_index_offset = -3;

/// 8.5.8.
FL_CODE int chroma_qp(int qp) {
  const int index = std::max(qp + chroma_qp_index_offset, 0);
  return index < 30 ? index : qpc_table[index - 30];
}

}  // namespace fl::h264
