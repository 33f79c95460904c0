#pragma once

#include <algorithm>

#include "codec/h264/macroblock.hpp"
#include "compute/packed.hpp"

/// The deblocking filter for one edge (8.7.2).
namespace fl::h264 {

/// Alpha and beta (Table 8-16) and tC0 (Table 8-17), from an indexA or indexB of 16. Below that
/// nothing is filtered.
FL_TABLE uint8_t alpha_table[36] = {4,  4,  5,   6,   7,   8,   9,   10,  12,  13,  15,  17,
                                    20, 22, 25,  28,  32,  36,  40,  45,  50,  56,  63,  71,
                                    80, 90, 101, 113, 127, 144, 162, 182, 203, 226, 255, 255};
FL_TABLE uint8_t beta_table[36] = {2,  2,  2,  3,  3,  3,  3,  4,  4,  4,  6,  6,
                                   7,  7,  8,  8,  9,  9,  10, 10, 11, 11, 12, 12,
                                   13, 13, 14, 14, 15, 15, 16, 16, 17, 17, 18, 18};
FL_TABLE uint8_t tc0_table[3][36] = {
    {0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  2,
     2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 6, 7, 8, 9, 10, 11, 13},
    {0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1,  1,  1,  2,  2,  2,
     2, 3, 3, 3, 4, 4, 5, 5, 6, 7, 8, 8, 10, 11, 12, 13, 15, 17},
    {0, 1, 1, 1, 1, 1, 1, 1, 1, 1,  1,  2,  2,  2,  2,  3,  3,  3,
     4, 4, 4, 5, 6, 6, 7, 8, 9, 10, 11, 13, 14, 16, 18, 20, 23, 25}};

/// The thresholds of edges whose two sides have a mean QP of `qp` (8.7.2.2).
class alignas(8) DeblockLimits {
 public:
  static FL_CODE DeblockLimits at(int qp) {
    DeblockLimits limits{};
    if (qp < 16) return limits;
    limits.alpha_and_beta_ = alpha_table[qp - 16] | beta_table[qp - 16] << 8;
    limits.tc0s_ = gather_four([&](int bs) { return bs > 0 ? tc0_table[bs - 1][qp - 16] : 0; });
    return limits;
  }

  FL_CODE int alpha() const { return sample_of(alpha_and_beta_, 0); }
  FL_CODE int beta() const { return sample_of(alpha_and_beta_, 1); }
  FL_CODE int tc0(int bs) const { return sample_of(tc0s_, bs); }  ///< For a bS below 4.

 private:
  Four alpha_and_beta_;
  Four tc0s_;
};

/// Filters one line across an edge (8.7.2.3, 8.7.2.4). `edge` points at q0. Edges are filtered one
/// after another, so it avoids branches, behind which its loads would have to wait.
template <bool Luma>
FL_CODE void filter_line(uint8_t* edge, int step, int bs, DeblockLimits limits) {
  const int alpha = limits.alpha();
  const int beta = limits.beta();
  const int p[3] = {edge[-step], edge[-2 * step], Luma ? edge[-3 * step] : 0};
  const int q[3] = {edge[0], edge[step], Luma ? edge[2 * step] : 0};
  const int roughness = std::max(absolute(p[1] - p[0]), absolute(q[1] - q[0]));
  const bool filtered = (absolute(p[0] - q[0]) < alpha) & (roughness < beta);
  const auto is_flat = [&](const int(&side)[3]) {
    return Luma && absolute(side[2] - side[0]) < beta;
  };

  if (bs == 4) {
    if (!filtered) return;
    const bool small_step = absolute(p[0] - q[0]) < (alpha >> 2) + 2;
    const auto filter_side = [&](uint8_t* out, int away, const int(&a)[3], const int(&b)[3]) {
      if (small_step && is_flat(a)) {
        out[0] = (a[2] + 2 * (a[1] + a[0] + b[0]) + b[1] + 4) >> 3;
        out[away] = (a[2] + a[1] + a[0] + b[0] + 2) >> 2;
        out[2 * away] = (2 * out[3 * away] + 3 * a[2] + a[1] + a[0] + b[0] + 4) >> 3;
      } else {
        out[0] = (2 * a[1] + a[0] + b[1] + 2) >> 2;
      }
    };
    filter_side(edge - step, -step, p, q);
    filter_side(edge, step, q, p);
    return;
  }
  const int tc0 = limits.tc0(bs) * filtered;
  const int tc = tc0 + (Luma ? is_flat(p) + is_flat(q) : 1) * filtered;
  const int delta = clamp((4 * (q[0] - p[0]) + p[1] - q[1] + 4) >> 3, -tc, tc);
  const auto filter_p1 = [&](const int(&side)[3]) {
    const int most = tc0 * is_flat(side);
    return side[1] + clamp((side[2] + ((p[0] + q[0] + 1) >> 1) - 2 * side[1]) >> 1, -most, most);
  };
  edge[-step] = clip_sample(p[0] + delta);
  edge[0] = clip_sample(q[0] - delta);
  if constexpr (Luma) {
    edge[-2 * step] = filter_p1(p);
    edge[step] = filter_p1(q);
  }
}

/// One of a macroblock's four vertical or four horizontal luma edges.
struct DeblockEdge {
  /// The boundary strength, bS, in four bits for each four samples. Above them is the number of its
  /// sides that are I_PCM, which counts as a QP of 0.
  uint32_t bits;

  constexpr bool is_filtered() const { return (bits & 0xffff) != 0; }
  constexpr int bs(int part) const { return static_cast<int>(bits >> 4 * part & 7); }
  constexpr int pcm_sides() const { return static_cast<int>(bits >> 16); }
};

/// 8.7.2.1. `before` is the macroblock to the left of the edge or above it, and `after` the one
/// that it belongs to. For all but edge 0 they are the same.
FL_CODE DeblockEdge derive_bs(const Macroblock& before, const Macroblock& after, bool horizontal,
                              int edge) {
  if (edge % 2 == 1 && after.transform_8x8) return {};
  const auto block = [&](int along, int part) {
    return horizontal ? block_at(4 * part, 4 * along) : block_at(4 * along, 4 * part);
  };
  const int first_p = block((edge + 3) % 4, 0);
  const int first_q = block(edge, 0);
  const uint32_t coded = before.cbf >> first_p | after.cbf >> first_q;
  uint32_t strengths = 0;
  FL_UNROLL
  for (int part = 0; part < 4; ++part) {
    const int quadrant = block(0, part / 2 * 2) / 4;
    const Mv a = before.mvs[first_p / 4 + quadrant];
    const Mv b = after.mvs[first_q / 4 + quadrant];
    const int apart = std::max(absolute(a.x() - b.x()), absolute(a.y() - b.y())) >= fpel;
    strengths |= (coded >> block(0, part) & 1 ? 2 : apart) << 4 * part;
  }
  const bool intra = before.is_intra() + after.is_intra() > 0;
  const uint32_t pcm_sides = (before.type == MbType::pcm) + (after.type == MbType::pcm);
  return {(!intra ? strengths : edge == 0 ? 0x4444 : 0x3333) | pcm_sides << 16};
}

}  // namespace fl::h264
