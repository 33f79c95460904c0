#pragma once

#include "codec/h264/reconstruction/residual.hpp"

/// The deblocking filter (8.7).
namespace fl::h264 {

/// Tables 8-16 and 8-17, from an index of 16. Below that nothing is filtered.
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

/// Filters one line across an edge (8.7.2.3, 8.7.2.4). `edge` is the first sample beyond it.
FL_CODE void filter_line(uint8_t* edge, int step, int bs, int qp, bool luma) {
  if (qp < 16) return;
  const int alpha = alpha_table[qp - 16];
  const int beta = beta_table[qp - 16];
  const int p[3] = {edge[-step], edge[-2 * step], edge[-3 * step]};
  const int q[3] = {edge[0], edge[step], edge[2 * step]};
  if (absolute(p[0] - q[0]) >= alpha || absolute(p[1] - p[0]) >= beta ||
      absolute(q[1] - q[0]) >= beta)
    return;
  const auto is_flat = [&](const int(&side)[3]) {
    return luma && absolute(side[2] - side[0]) < beta;
  };

  if (bs == 4) {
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
  const int tc0 = tc0_table[bs - 1][qp - 16];
  const int tc = tc0 + (luma ? is_flat(p) + is_flat(q) : 1);
  const int delta = clamp((4 * (q[0] - p[0]) + p[1] - q[1] + 4) >> 3, -tc, tc);
  const auto second = [&](const int(&side)[3]) {
    return side[1] + clamp((side[2] + ((p[0] + q[0] + 1) >> 1) - 2 * side[1]) >> 1, -tc0, tc0);
  };
  edge[-step] = clip_sample(p[0] + delta);
  edge[0] = clip_sample(q[0] - delta);
  if (is_flat(p)) edge[-2 * step] = second(p);
  if (is_flat(q)) edge[step] = second(q);
}

/// The standard filters macroblocks one after another, but a sample depends only on those nearby:
/// the filter of an inner edge changes its second sample without regard to the edge before. So each
/// block of threads filters a window by itself, in the standard's order, and keeps the part that
/// cannot tell. That part starts four samples before the window's third row and second column of
/// macroblocks.
class Deblock {
  static constexpr int side = 8;
  static constexpr int columns = side + 1;
  static constexpr int rows = side + 2;
  static constexpr int mb_width(const Job& job) { return (job.mb_width + side - 1) / side; }

 public:
  static constexpr int threads = 32 * columns;
  static int count(const Job& job) { return mb_width(job) * ((job.mb_height + side - 1) / side); }

  FL_CODE void run(const Job& job, int item) {
    const int left = item % mb_width(job) * side - (columns - side);
    const int top = item / mb_width(job) * side - (rows - side);
    const auto inside = [&](int column, int row) {
      return left + column >= 0 && left + column < job.mb_width && top + row >= 0 &&
             top + row < job.mb_height;
    };
    Block::each(rows * columns * 8, [&](int i) {
      const int column = i / 8 % columns;
      const int row = i / 8 / columns;
      const bool horizontal = i % 8 >= 4;
      const int edge = i % 4;
      const bool has_before = edge > 0 || ((horizontal ? row : column) > 0 &&
                                           inside(column - !horizontal, row - horizontal));
      edges_[row][column][horizontal][edge] =
          inside(column, row) && has_before
              ? derive_bs(job, left + column, top + row, horizontal, edge)
              : Edge{};
    });
    each_word(job, left, top, [&](int plane, int x, int y, uint8_t* ours) {
      store_aligned(ours, load_aligned(job.unfiltered[plane].at(x, y)));
    });

    const int qp = qp_of(job.decision->rc_qp);
    // A macroblock's horizontal edges need the vertical ones of the macroblock above and to the
    // right.
    for (int step = 0; step < 2 * (rows + columns - 1); ++step) {
      Block::each(threads, [&](int i) {
        const int column = i / 16 % columns;
        const int row = step / 2 - column;
        if (row >= 0 && row < rows)
          filter_lines(column, row, step % 2 == 1, i < 16 * columns, i % 16, qp);
      });
    }

    each_word(job, left, top, [&](int plane, int x, int y, const uint8_t* ours) {
      const int size = plane == 0 ? 16 : 8;
      const auto kept = [&](int at, int first, int all) {
        return at >= size * first - 4 && (at < size * (first + side) - 4 || first + side >= all);
      };
      if (kept(x, left + columns - side, job.mb_width) &&
          kept(y, top + rows - side, job.mb_height)) {
        store_aligned(job.filtered[plane].at(x, y), load_aligned(ours));
      }
    });
  }

 private:
  using Block = Team<threads>;

  struct Edge {
    uint16_t bs;        ///< A hexadecimal digit for each four samples.
    uint8_t pcm_sides;  ///< I_PCM counts as a QP of 0.
  };

  /// 8.7.2.1.
  static FL_CODE Edge derive_bs(const Job& job, int x, int y, bool horizontal, int edge) {
    const Macroblock& after = job.at(x, y);
    const Macroblock& before = edge > 0 ? after : job.at(x - !horizontal, y - horizontal);
    Edge derived{0,
                 static_cast<uint8_t>((before.type == MbType::pcm) + (after.type == MbType::pcm))};
    if (edge % 2 == 1 && after.transform_8x8) return derived;
    FL_UNROLL
    for (int part = 0; part < 4; ++part) {
      const auto block = [&](int along) {
        return horizontal ? block_at(4 * part, 4 * along) : block_at(4 * along, 4 * part);
      };
      const int p = block((edge + 3) % 4);
      const int q = block(edge);
      const Mv a = before.mvs[p / 4];
      const Mv b = after.mvs[q / 4];
      const int bs = before.is_intra() || after.is_intra() ? (edge == 0 ? 4 : 3)
                     : (before.cbf >> p | after.cbf >> q) & 1
                         ? 2
                         : absolute(a.x - b.x) >= 4 || absolute(a.y - b.y) >= 4;
      derived.bs |= bs << 4 * part;
    }
    return derived;
  }

  /// One line of luma, or of Cb (0 to 7) or Cr, across all a macroblock's edges in one direction.
  FL_CODE void filter_lines(int column, int row, bool horizontal, bool luma, int line, int qp) {
    const int pitch = luma ? sizeof luma_[0] : sizeof chroma_[0][0];
    const int step = horizontal ? pitch : 1;
    uint8_t* const corner =
        luma ? &luma_[16 * row][16 * column] : &chroma_[line / 8][8 * row][8 * column];
    uint8_t* const start = corner + (luma ? line : line % 8) * (horizontal ? 1 : pitch);
    const int own_qp = luma ? qp : chroma_qp(qp);
    for (int i = 0; i < (luma ? 4 : 2); ++i) {
      const Edge edge = edges_[row][column][horizontal][luma ? i : 2 * i];
      const int bs = edge.bs >> 4 * (luma ? line / 4 : line % 8 / 2) & 7;
      if (bs > 0)
        filter_line(start + 4 * i * step, step, bs, (own_qp * (2 - edge.pcm_sides) + 1) >> 1, luma);
    }
  }

  /// Every word of the window that lies in the picture.
  template <class Task>
  FL_CODE void each_word(const Job& job, int left, int top, Task task) {
    FL_UNROLL
    for (int plane = 0; plane < 3; ++plane) {
      const int size = plane == 0 ? 16 : 8;
      Block::each(rows * size * columns * size / 4, [&](int i) {
        const int x = i % (columns * size / 4) * 4;
        const int y = i / (columns * size / 4);
        const int picture_x = left * size + x;
        const int picture_y = top * size + y;
        if (picture_x < 0 || picture_x >= job.mb_width * size || picture_y < 0 ||
            picture_y >= job.mb_height * size)
          return;
        task(plane, picture_x, picture_y, plane == 0 ? &luma_[y][x] : &chroma_[plane - 1][y][x]);
      });
    }
  }

  // Odd numbers of words keep rows in different banks.
  alignas(4) uint8_t luma_[16 * rows][16 * columns + 4];
  alignas(4) uint8_t chroma_[2][8 * rows][8 * columns + 4];
  Edge edges_[rows][columns][2][4];
};

}  // namespace fl::h264
