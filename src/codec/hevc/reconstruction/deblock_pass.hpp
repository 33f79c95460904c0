#pragma once

#include <algorithm>

#include "codec/hevc/costs.hpp"

namespace fl::hevc {

/// tC (Table 8-12).
FL_TABLE uint8_t tc_table[54] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0,  0,  0,  0,  0,  0,  0,  0,  0,
                                 1, 1, 1, 1, 1, 1, 1, 1, 1, 2,  2,  2,  2,  3,  3,  3,  3,  4,
                                 4, 4, 5, 5, 6, 6, 7, 8, 9, 10, 11, 13, 14, 16, 18, 20, 22, 24};

/// The deblocking filter (8.7.2), in place. An item is the 8x8 samples around a corner at which
/// four cells meet. No filter reaches out of them, so one thread does the vertical edge and then
/// the horizontal one.
class Deblock {
 public:
  struct Args {
    Grid grid;
    const RateDecision* decision;
    CellMap<const Cell> cells;
    Picture picture;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return corners_of(args.grid).count(log2_cell); }

  static FL_CODE void run(const Args& args, int item) {
    const Node corner = corners_of(args.grid).node(item, log2_cell);
    const int qp = qp_of(args.decision->rc_qp);
    // Above the corner, below it, to its left and to its right.
    FL_NO_UNROLL
    for (int arm = 0; arm < 4; ++arm) {
      const bool vertical = arm < 2;
      const int back = arm % 2 == 0 ? 4 : 0;
      const int strength = boundary_strength(args, corner.x - (vertical ? 0 : back),
                                             corner.y - (vertical ? back : 0), vertical);
      const int planes = strength == 2 && corner.starts(4) ? 3 : strength > 0 ? 1 : 0;
      FL_NO_UNROLL
      for (int plane = 0; plane < planes; ++plane) {
        const SamplePlane& samples = args.picture[plane];
        const int along = vertical ? samples.pitch : 1;
        const Segment segment{
            samples.at(corner.x >> subsampling(plane), corner.y >> subsampling(plane)) -
                back * along,
            along, vertical ? 1 : samples.pitch, args.grid.max_sample()};
        const int q = (plane == 0 ? qp : chroma_qp(qp)) + 2 * (strength - 1);
        const int tc = tc_table[std::max(q, 0)] << (args.grid.depth - 8);
        plane == 0 ? segment.filter_luma(beta_of(qp) << (args.grid.depth - 8), tc)
                   : segment.filter_chroma(tc);
      }
    }
  }

 private:
  static constexpr Grid corners_of(const Grid& grid) {
    return {grid.width + 8, grid.height + 8, grid.depth};
  }

  /// Table 8-12.
  static FL_CODE int beta_of(int qp) { return qp < 16 ? 0 : qp <= 28 ? qp - 10 : 2 * qp - 38; }

  /// bS (8.7.2.4) of the edge before a sample.
  static FL_CODE int boundary_strength(const Args& args, int x, int y, bool vertical) {
    const int across = vertical ? x : y;
    if (across == 0 || !args.grid.holds(x, y)) return 0;
    const Cell& p = args.cells.at(vertical ? x - 1 : x, vertical ? y : y - 1);
    const Cell& q = args.cells.at(x, y);
    if (across % (1 << q.log2_tu) == 0) {
      if (!p.is_inter() || !q.is_inter()) return 2;
      if (((p.cbf | q.cbf) & 1) != 0) return 1;
    }
    const bool moves_apart =
        absolute(p.mv.x() - q.mv.x()) >= fpel || absolute(p.mv.y() - q.mv.y()) >= fpel;
    return q.is_inter() && moves_apart ? 1 : 0;
  }

  /// Four lines across an edge. In each, samples 0 to 3 are p3 to p0, and 4 to 7 are q0 to q3.
  struct Segment {
    using Line = int[8];

    Sample* q0;
    int along;
    int across;
    int max_sample;

    FL_CODE Sample& at(int line, int i) const { return q0[line * along + (i - 4) * across]; }
    FL_CODE void set(int line, int i, int value) const {
      at(line, i) = static_cast<Sample>(clamp(value, 0, max_sample));
    }

    /// 8.7.2.5.3 and 8.7.2.5.7.
    FL_CODE void filter_luma(int beta, int tc) const {
      Line lines[4];
      FL_UNROLL
      for (int i = 0; i < 32; ++i) lines[i / 8][i % 8] = at(i / 8, i % 8);
      const auto bend = [](const Line& s, int middle) {
        return absolute(s[middle - 1] - 2 * s[middle] + s[middle + 1]);
      };
      const int dp = bend(lines[0], 2) + bend(lines[3], 2);
      const int dq = bend(lines[0], 5) + bend(lines[3], 5);
      if (dp + dq >= beta) return;
      const auto is_flat = [&](const Line& s) {
        return 2 * (bend(s, 2) + bend(s, 5)) < beta >> 2 &&
               absolute(s[0] - s[3]) + absolute(s[4] - s[7]) < beta >> 3 &&
               absolute(s[3] - s[4]) < (5 * tc + 1) >> 1;
      };
      const bool strong = is_flat(lines[0]) && is_flat(lines[3]);
      const int side_limit = (beta + (beta >> 1)) >> 3;
      FL_UNROLL
      for (int line = 0; line < 4; ++line) {
        strong ? filter_strongly(line, lines[line], tc)
               : filter_weakly(line, lines[line], tc, dp < side_limit, dq < side_limit);
      }
    }

    FL_CODE void filter_strongly(int line, const Line& s, int tc) const {
      FL_UNROLL
      for (int side = 0; side < 2; ++side) {
        const auto place = [side](int i) { return side == 0 ? 3 - i : 4 + i; };
        const auto p = [&](int i) { return s[place(i)]; };  // Below 0 they are the other side's.
        const auto move = [&](int i, int to) {
          set(line, place(i), clamp(to, p(i) - 2 * tc, p(i) + 2 * tc));
        };
        const int middle = p(1) + p(0) + p(-1);
        move(0, (p(2) + 2 * middle + p(-2) + 4) >> 3);
        move(1, (p(2) + middle + 2) >> 2);
        move(2, (2 * p(3) + 3 * p(2) + middle + 4) >> 3);
      }
    }

    FL_CODE void filter_weakly(int line, const Line& s, int tc, bool also_p1, bool also_q1) const {
      const int step = (9 * (s[4] - s[3]) - 3 * (s[5] - s[2]) + 8) >> 4;
      if (absolute(step) >= 10 * tc) return;
      const int delta = clamp(step, -tc, tc);
      set(line, 3, s[3] + delta);
      set(line, 4, s[4] - delta);
      const auto follow = [&](int i, int by) {
        set(line, i,
            s[i] + clamp((((s[i - 1] + s[i + 1] + 1) >> 1) - s[i] + by) >> 1, -(tc >> 1), tc >> 1));
      };
      if (also_p1) follow(2, delta);
      if (also_q1) follow(5, -delta);
    }

    /// 8.7.2.5.8.
    FL_CODE void filter_chroma(int tc) const {
      FL_UNROLL
      for (int line = 0; line < 4; ++line) {
        const int p = at(line, 3);
        const int q = at(line, 4);
        const int delta = clamp((4 * (q - p) + at(line, 2) - at(line, 5) + 4) >> 3, -tc, tc);
        set(line, 3, p + delta);
        set(line, 4, q - delta);
      }
    }
  };
};

}  // namespace fl::hevc
