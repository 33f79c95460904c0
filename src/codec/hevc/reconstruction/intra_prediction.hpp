#pragma once

#include <algorithm>

#include "codec/hevc/reconstruction/residual.hpp"

/// Intra sample prediction (8.4.4.2).
namespace fl::hevc {

/// intraPredAngle (Table 8-5), by how far a mode is from the horizontal or the vertical one.
using IntraAngles = ImmediateTable<6, 0, 2, 5, 9, 13, 17, 21, 26, 32>;

/// candModeList (8.4.2).
struct MostProbableModes {
  int modes[3];

  FL_CODE MostProbableModes(int left, int above) : modes{left, above, intra_vertical} {
    if (left != above) {
      if (left + above > intra_planar + intra_dc)
        modes[2] = std::min(left, above) == intra_planar ? intra_dc : intra_planar;
    } else if (left <= intra_dc) {
      modes[0] = intra_planar;
      modes[1] = intra_dc;
    } else {
      modes[1] = 2 + (left + 29) % 32;
      modes[2] = 2 + (left - 1) % 32;
    }
  }

  static FL_CODE MostProbableModes of(const CellMap<const Cell>& cells, Node cu) {
    return {cu.x > 0 ? cells.at(cu.x - 1, cu.y).intra_mode : intra_dc,
            cu.y % (1 << log2_ctb) > 0 ? cells.at(cu.x, cu.y - 1).intra_mode : intra_dc};
  }

  /// mpm_idx, or -1.
  FL_CODE int index_of(int mode) const {
    return mode == modes[0] ? 0 : mode == modes[1] ? 1 : mode == modes[2] ? 2 : -1;
  }

  FL_CODE int bits_of(int mode) const {
    const int index = index_of(mode);
    return tenths_of_a_bit(index < 0 ? 80 : index == 0 ? 16 : 26);
  }
};

/// A block's neighbouring samples as one line. The corner is at 0, the row above follows it, and
/// the column to the left lies before it, from the top down.
struct Edge {
  const Sample* corner;
  int log2;
  bool luma;
  int mean;
  int max_sample;

  /// The 4x4 samples that start at `at` in the block.
  FL_CODE void predict(int mode, Point at, Tile& out) const {
    if (mode == intra_planar) return planar(at, out);
    if (mode == intra_dc) return flat(at, out);
    // Modes from the left are worked out as their mirror images from above.
    const bool mirrored = mode < 18;
    Tile found;
    angular(mirrored ? 36 - mode : mode, mirrored ? -1 : 1, mirrored ? Point{at.y, at.x} : at,
            found);
    FL_UNROLL
    for (int i = 0; i < 16; ++i)
      out[i / 4][i % 4] = mirrored ? found[i % 4][i / 4] : found[i / 4][i % 4];
  }

 private:
  FL_CODE bool softens_borders() const { return luma && log2 < 5; }

  FL_CODE void planar(Point at, Tile& out) const {
    const int size = 1 << log2;
    FL_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int x = at.x + i % 4 + 1;
      const int y = at.y + i / 4 + 1;
      out[i / 4][i % 4] = ((size - x) * corner[-y] + x * corner[size + 1] + (size - y) * corner[x] +
                           y * corner[-size - 1] + size) >>
                          (log2 + 1);
    }
  }

  FL_CODE void flat(Point at, Tile& out) const {
    const bool at_left = softens_borders() && at.x == 0;
    const bool at_top = softens_borders() && at.y == 0;
    FL_UNROLL
    for (int i = 0; i < 16; ++i) {
      const int left = at_left && i % 4 == 0 ? corner[-1 - at.y - i / 4] : mean;
      const int top = at_top && i / 4 == 0 ? corner[1 + at.x + i % 4] : mean;
      out[i / 4][i % 4] = (left + top + 2 * mean + 2) >> 2;
    }
  }

  /// For modes from 18 up, along the line in the direction of `sign`.
  FL_CODE void angular(int mode, int sign, Point at, Tile& out) const {
    const int slope = IntraAngles::at(absolute(mode - intra_vertical));
    const int angle = mode < intra_vertical ? -slope : slope;
    const int inverse = small_quotient(8192 + slope / 2, std::max(slope, 1));  // Table 8-6.
    FL_UNROLL
    for (int y = 0; y < 4; ++y) {
      const int offset = (at.y + y + 1) * angle;
      int line[5];
      FL_UNROLL
      for (int x = 0; x <= 4; ++x) {
        // Before the corner, the other side is projected onto the line.
        const int i = at.x + x + (offset >> 5) + 1;
        line[x] = corner[sign * std::min(i, (i * inverse + 127) >> 8)];
      }
      FL_UNROLL
      for (int x = 0; x < 4; ++x)
        out[y][x] = (32 * line[x] + (offset & 31) * (line[x + 1] - line[x]) + 16) >> 5;
      if (angle == 0 && at.x == 0 && softens_borders())
        out[y][0] =
            clamp(line[0] + ((corner[-sign * (at.y + y + 1)] - corner[0]) >> 1), 0, max_sample);
    }
  }
};

/// The Edges of some CUs of one size in a tree.
class IntraEdges {
 public:
  /// How many luma samples of the column to the left, and of the row above, are available.
  struct Reach {
    int left;
    int top;
  };

  /// Comes before the rest. `log2_at(cell)` is the size of the CU that a cell of the tree is in.
  template <class Log2At>
  FL_CODE void locate(const Grid& grid, Node tree, Log2At log2_at) {
    TreeTeam::each(cells_in_tree, [&](int i) {
      const Node cu = tree.cell(i).resized(log2_at(i));
      const int size = cu.size();
      const int below = grid.is_available(cu.x - 1, cu.y + size, cu) ? size : 0;
      const int beyond = grid.is_available(cu.x + size, cu.y - 1, cu) ? size : 0;
      reaches_[i] = {cu.x > 0 ? std::min(size + below, grid.height - cu.y) : 0,
                     grid.starts_slice(cu.y) ? 0 : std::min(size + beyond, grid.width - cu.x)};
    });
  }

  FL_CODE Reach reach_of(Node cu) const { return reaches_[cu.first_cell()]; }

  /// For the CUs of that size in `area`. 8.4.4.2.2 and 8.4.4.2.3.
  template <class Value>
  FL_CODE void load(const Grid& grid, const BasicPictureView<Value>& picture, Node area, int log2) {
    const int cells = Node{0, 0, log2}.cells();
    const int cus = area.cells() / cells;
    const int size = 1 << log2;
    const auto cu_at = [&](int i) { return area.cell(i * cells).resized(log2); };
    // The line of luma takes the first half of a CU's tasks, and those of chroma a quarter each.
    TreeTeam::each(cus * 8 * size, [&](int task) {
      const Node cu = cu_at(task >> (log2 + 3));
      if (!grid.fits(cu)) return;
      const int within = task & (8 * size - 1);
      const int plane = std::max((within >> (log2 + 1)) - 1, 0);
      const int half = 2 * size >> subsampling(plane);
      const int i = (within & (2 * half - 1)) - half;
      Sample* const corner = corner_of(cu.first_cell(), log2, plane);
      const Sample own = neighbour(grid, picture[plane], cu, plane, i);
      if (i == 0) corner[half] = neighbour(grid, picture[plane], cu, plane, half);
      corner[i] = own;
    });
    TreeTeam::each(cus * 4 * size, [&](int task) {
      const Node cu = cu_at(task >> (log2 + 2));
      const int within = task & (4 * size - 1);
      if (!grid.fits(cu)) return;
      smooth(cu, within - 2 * size, grid.depth);
      if (within == 0) smooth(cu, 2 * size, grid.depth);
      if (within < 3) average(cu, within);
    });
  }

  FL_CODE Edge edge(const Grid& grid, int first_cell, int log2_cu, int plane, int mode) {
    const int distance =
        std::min(absolute(mode - intra_horizontal), absolute(mode - intra_vertical));
    const int least_distance = log2_cu == 3 ? 8 : log2_cu == 4 ? 2 : 1;
    const bool filtered = plane == 0 && mode != intra_dc && distance >= least_distance;
    return {corner_of(first_cell, log2_cu, filtered ? smoothed : plane),
            log2_cu - subsampling(plane), plane == 0, means_[first_cell][plane], grid.max_sample()};
  }

  FL_CODE void predict(const Grid& grid, const Group& group, int mode, Tile& tile) {
    edge(grid, group.first_cell, group.log2 + subsampling(group.plane), group.plane, mode)
        .predict(mode, {4 * group.at.x, 4 * group.at.y}, tile);
  }

 private:
  static constexpr int smoothed = 3;  ///< The line after those of the planes.
  /// A sample beyond each end is read, with a weight of 0.
  static constexpr int line_of_a_cell = 36;

  FL_CODE Sample* corner_of(int first_cell, int log2, int line) {
    return &lines_[line][line_of_a_cell * first_cell + 1 + (2 << log2)];
  }

  /// What is available is one stretch of the line, so its ends stand in for the rest.
  FL_CODE Sample neighbour(const Grid& grid, ConstSamplePlane samples, Node cu, int plane,
                           int i) const {
    const int shift = subsampling(plane);
    const auto [left, top] = reaches_[cu.first_cell()];
    if (left + top == 0) return static_cast<Sample>(1 << (grid.depth - 1));
    const int nearest = clamp(i, left > 0 ? -(left >> shift) : 1, top > 0 ? top >> shift : -1);
    return *samples.at((cu.x >> shift) - 1 + std::max(nearest, 0),
                       (cu.y >> shift) - 1 + std::max(-nearest, 0));
  }

  /// The edges of a large block become straight lines if they nearly are, which avoids contours.
  FL_CODE void smooth(Node cu, int i, int depth) {
    const Sample* const line = corner_of(cu.first_cell(), cu.log2, 0);
    const int end = 2 * cu.size();
    const auto is_straight = [&](int to) {
      return absolute(line[0] + line[to] - 2 * line[to / 2]) < 1 << (depth - 5);
    };
    const int value =
        absolute(i) == end ? line[i]
        : cu.log2 == 5 && is_straight(end) && is_straight(-end)
            ? ((64 - absolute(i)) * line[0] + absolute(i) * line[i < 0 ? -end : end] + 32) >> 6
            : (line[i - 1] + 2 * line[i] + line[i + 1] + 2) >> 2;
    corner_of(cu.first_cell(), cu.log2, smoothed)[i] = static_cast<Sample>(value);
  }

  FL_CODE void average(Node cu, int plane) {
    const Sample* const line = corner_of(cu.first_cell(), cu.log2, plane);
    const int log2 = cu.log2 - subsampling(plane);
    int sum = 1 << log2;
    FL_NO_UNROLL
    for (int first = 1; first <= 1 << log2; first += 4) {
      FL_UNROLL
      for (int i = first; i < first + 4; ++i) sum += line[i] + line[-i];
    }
    means_[cu.first_cell()][plane] = static_cast<Sample>(sum >> (log2 + 1));
  }

  Reach reaches_[cells_in_tree];
  Sample lines_[4][line_of_a_cell * cells_in_tree];
  Sample means_[cells_in_tree][3];
};

}  // namespace fl::hevc
