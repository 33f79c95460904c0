#pragma once

#include "codec/hevc/analysis/cell_cost.hpp"
#include "codec/hevc/reconstruction/intra_prediction.hpp"

namespace fl::hevc {

/// Weighs intra modes for a tree's cells, by their luma.
class IntraModeCosts {
 public:
  FL_CODE void load(ConstSamplePlane source, Node tree, int depth) {
    FL_NO_UNROLL
    for (int i = 0; i < 2; ++i) sources_[i].load<TreeTeam>(source, tree, depth, i == 1);
  }

  /// Of a cell, as a part of a CU of that size.
  FL_CODE int of(const Grid& grid, const CellCost& measure, IntraEdges& edges, int cell, int log2,
                 int mode) const {
    const Node at = Node{0, 0, log2_tree}.cell(cell);
    const Node cu = at.resized(log2);
    int rows[8][8];
    edges.edge(grid, cu.first_cell(), log2, 0, mode)
        .predict(mode, {at.x - cu.x, at.y - cu.y}, rows);
    return measure.of(sources_[Edge::transposes(mode) ? 1 : 0].cell(cell), [&](int y, int half) {
      return clip_four([&](int x) { return to_8_bits(rows[y][4 * half + x], grid.depth); });
    });
  }

 private:
  TreeLuma sources_[2];  ///< As it is, and transposed.
};

}  // namespace fl::hevc
