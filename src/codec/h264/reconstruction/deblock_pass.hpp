#pragma once

#include "codec/common/picture.hpp"
#include "codec/common/rate.hpp"
#include "codec/h264/reconstruction/deblock_filter.hpp"
#include "compute/packed.hpp"

namespace fl::h264 {

/// Deblocks the picture (8.7). The standard filters macroblocks one after another, but the effect
/// of that order reaches only a short way, because the new q1 of an edge does not depend on what an
/// inner edge before it changed. So each block of threads filters a window of 9x10 macroblocks by
/// itself, in the standard's order, and keeps the 8x8 macroblocks' worth of samples that nothing
/// outside the window can affect. Those start four samples before the window's third row and second
/// column.
class Deblock {
  static constexpr int side = 8;
  static constexpr int columns = side + 1;
  static constexpr int rows = side + 2;
  static constexpr int windows_in(int mbs) { return (mbs + side - 1) / side; }

 public:
  struct Args {
    MbGrid grid;
    const RateDecision* decision;
    const Macroblock* mbs;
    ConstPictureView unfiltered;
    PictureView filtered;
  };

  static constexpr int threads = 32 * columns;
  static int count(const Args& args) {
    return windows_in(args.grid.mb_width) * windows_in(args.grid.mb_height);
  }

  FL_CODE void run(const Args& args, int item) {
    const MbGrid& grid = args.grid;
    const int left = item % windows_in(grid.mb_width) * side - (columns - side);
    const int top = item / windows_in(grid.mb_width) * side - (rows - side);
    const auto inside = [&](int column, int row) {
      return left + column >= 0 && left + column < grid.mb_width && top + row >= 0 &&
             top + row < grid.mb_height;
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
              ? edge_of(args, left + column, top + row, horizontal, edge)
              : DeblockEdge{};
    });
    each_word(grid, left, top, [&](int plane, int x, int y, uint8_t* in_window) {
      store_aligned(in_window, load_aligned(args.unfiltered[plane].at(x, y)));
    });

    const int qp = qp_of(args.decision->rc_qp);
    // A wavefront of anti-diagonals, each with its vertical edges first: a macroblock's horizontal
    // edges need the vertical ones of the macroblock above and to the right.
    for (int step = 0; step < 2 * (rows + columns - 1); ++step) {
      Block::each(threads, [&](int i) {
        const int column = i / 16 % columns;
        const int row = step / 2 - column;
        if (row >= 0 && row < rows)
          filter_lines(column, row, step % 2 == 1, i < 16 * columns, i % 16, qp);
      });
    }

    each_word(grid, left, top, [&](int plane, int x, int y, const uint8_t* in_window) {
      const int size = plane == 0 ? 16 : 8;
      const auto kept = [&](int at, int first, int all) {
        return at >= size * first - 4 && (at < size * (first + side) - 4 || first + side >= all);
      };
      if (kept(x, left + columns - side, grid.mb_width) &&
          kept(y, top + rows - side, grid.mb_height)) {
        store_aligned(args.filtered[plane].at(x, y), load_aligned(in_window));
      }
    });
  }

 private:
  using Block = Team<threads>;

  static FL_CODE DeblockEdge edge_of(const Args& args, int mb_x, int mb_y, bool horizontal,
                                     int edge) {
    const Macroblock& after = args.mbs[args.grid.index(mb_x, mb_y)];
    const Macroblock& before =
        edge > 0 ? after : args.mbs[args.grid.index(mb_x - !horizontal, mb_y - horizontal)];
    return derive_bs(before, after, horizontal, edge);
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
      const DeblockEdge edge = edges_[row][column][horizontal][luma ? i : 2 * i];
      const int bs = edge.bs >> 4 * (luma ? line / 4 : line % 8 / 2) & 7;
      if (bs > 0)
        filter_line(start + 4 * i * step, step, bs, (own_qp * (2 - edge.pcm_sides) + 1) >> 1, luma);
    }
  }

  /// Every word of the window that lies in the picture.
  template <class Task>
  FL_CODE void each_word(const MbGrid& grid, int left, int top, Task task) {
    FL_UNROLL
    for (int plane = 0; plane < 3; ++plane) {
      const int size = plane == 0 ? 16 : 8;
      Block::each(rows * size * columns * size / 4, [&](int i) {
        const int x = i % (columns * size / 4) * 4;
        const int y = i / (columns * size / 4);
        const int picture_x = left * size + x;
        const int picture_y = top * size + y;
        if (picture_x < 0 || picture_x >= grid.mb_width * size || picture_y < 0 ||
            picture_y >= grid.mb_height * size)
          return;
        task(plane, picture_x, picture_y, plane == 0 ? &luma_[y][x] : &chroma_[plane - 1][y][x]);
      });
    }
  }

  // Odd numbers of words keep rows in different banks.
  alignas(4) uint8_t luma_[16 * rows][16 * columns + 4];
  alignas(4) uint8_t chroma_[2][8 * rows][8 * columns + 4];
  DeblockEdge edges_[rows][columns][2][4];
};

}  // namespace fl::h264
