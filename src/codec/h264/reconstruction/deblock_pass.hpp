#pragma once

#include <cstring>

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

  static constexpr int threads = 64 * ((columns + 1) / 2);
  static constexpr int min_blocks_per_sm = 3;  // It leaves the registers for loads to overlap.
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
    const bool has_edges = Block::any(rows * columns * 8, [&](int i) {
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
      return edges_[row][column][horizontal][edge].is_filtered();
    });
    each_line(grid, left, top, [&]<int Size>(int plane, int x, int y, uint8_t* in_window) {
      Four words[Size / 4];
      std::memcpy(words, __builtin_assume_aligned(args.unfiltered[plane].at(x, y), Size), Size);
      FL_UNROLL
      for (int i = 0; i < Size / 4; ++i) store_aligned(in_window + 4 * i, words[i]);
    });

    const int qp = qp_of(args.decision->rc_qp);
    Block::each(6, [&](int i) {
      limits_[i / 3][i % 3] =
          DeblockLimits::at(((i < 3 ? chroma_qp(qp) : qp) * (2 - i % 3) + 1) >> 1);
    });
    // A wavefront of anti-diagonals, each with its vertical edges first: a macroblock's horizontal
    // edges need the vertical ones of the macroblock above and to the right.
    FL_NO_UNROLL
    for (int diagonal = 0; has_edges && diagonal < rows + columns - 1; ++diagonal) {
      filter_diagonal<false>(diagonal);
      filter_diagonal<true>(diagonal);
    }
    each_line(grid, left, top, [&]<int Size>(int plane, int x, int y, const uint8_t* in_window) {
      const auto kept = [&](int at, int first, int all) {
        return (at >= Size * first - 4) &
               ((at < Size * (first + side) - 4) | (first + side >= all));
      };
      const bool line_is_kept = kept(y, top + rows - side, grid.mb_height);
      uint8_t* const line = args.filtered[plane].at(x, y);
      FL_UNROLL
      for (int i = 0; i < Size; i += 4) {
        const Four four = load_aligned(in_window + i);
        if (line_is_kept & kept(x + i, left + columns - side, grid.mb_width))
          store_aligned(line + i, four);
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

  /// Half the warps take the luma, and half the chroma.
  template <bool Horizontal>
  FL_CODE void filter_diagonal(int diagonal) {
    Block::each_unrolled<threads>([&](unsigned i) {
      const int column = i % (threads / 2) / 16 + std::max(diagonal - rows + 1, 0);
      const int row = diagonal - column;
      if (row < 0 || column >= columns) return;
      i < threads / 2 ? filter_lines<true, Horizontal>(column, row, i % 16)
                      : filter_lines<false, Horizontal>(column, row, i % 16);
    });
  }

  /// One line of luma, or of Cb (0 to 7) or Cr, across all a macroblock's edges in one direction.
  template <bool Luma, bool Horizontal>
  FL_CODE void filter_lines(int column, int row, int line) {
    constexpr int pitch = Luma ? sizeof luma_[0] : sizeof chroma_[0][0];
    constexpr int step = Horizontal ? pitch : 1;
    uint8_t* const corner =
        Luma ? &luma_[16 * row][16 * column] : &chroma_[line / 8][8 * row][8 * column];
    uint8_t* const start = corner + (Luma ? line : line % 8) * (Horizontal ? 1 : pitch);
    DeblockEdge edges[4];
    FL_UNROLL
    for (int i = 0; i < 4; ++i) edges[i] = edges_[row][column][Horizontal][i];
    FL_UNROLL
    for (int i = 0; i < (Luma ? 4 : 2); ++i) {
      const DeblockEdge edge = edges[Luma ? i : 2 * i];
      const int bs = edge.bs(Luma ? line / 4 : line % 8 / 2) & (i == 0 ? 7 : 3);
      if (bs > 0)
        filter_line<Luma>(start + 4 * i * step, step, bs, limits_[Luma][edge.pcm_sides()]);
    }
  }

  /// Every line of every macroblock of the window that lies in the picture. A task takes every
  /// fourth line of a macroblock, so that its loads overlap.
  template <class Task>
  FL_CODE void each_line(const MbGrid& grid, int left, int top, Task task) {
    Block::each(4 * rows * columns, [&](int i) {
      const int column = i % columns;
      const int row = i / columns / 4;
      const int mb_x = left + column;
      const int mb_y = top + row;
      if (mb_x < 0 || mb_x >= grid.mb_width || mb_y < 0 || mb_y >= grid.mb_height) return;
      FL_UNROLL
      for (int k = 0; k < 4; ++k) {
        const int y = 4 * k + i / columns % 4;
        task.template operator()<16>(0, 16 * mb_x, 16 * mb_y + y,
                                     &luma_[16 * row + y][16 * column]);
      }
      FL_UNROLL
      for (int k = 0; k < 4; ++k) {
        const int y = k % 2 * 4 + i / columns % 4;
        task.template operator()<8>(1 + k / 2, 8 * mb_x, 8 * mb_y + y,
                                    &chroma_[k / 2][8 * row + y][8 * column]);
      }
    });
  }

  // Odd numbers of words keep rows in different banks.
  alignas(4) uint8_t luma_[16 * rows][16 * columns + 4];
  alignas(4) uint8_t chroma_[2][8 * rows][8 * columns + 4];
  alignas(16) DeblockEdge edges_[rows][columns][2][4];
  DeblockLimits limits_[2][3];  ///< For chroma and luma, by DeblockEdge::pcm_sides.
};

}  // namespace fl::h264
