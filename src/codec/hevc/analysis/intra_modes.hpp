#pragma once

#include "codec/hevc/analysis/cell_cost.hpp"
#include "codec/hevc/analysis/grain.hpp"

namespace fl::hevc {

/// Chooses an intra mode for each of a tree's nodes, by their luma, a size at a time. A node is
/// named by its first cell.
class IntraModes {
 public:
  /// As many as a team tries for all cells at once.
  static constexpr int modes_tried = slots_in_tree / cells_in_tree;

  FL_CODE void start(const Sheet& source, int depth) { grain_.measure(source, depth); }

  /// Planar, DC, the likeliest angle, those beside it, and the horizontal or the vertical mode.
  FL_CODE void weigh(const Grid& grid, const CellCost& measure, const Sheet& source,
                     IntraEdges& edges, Node tree, int log2) {
    const int cells = Node{0, 0, log2}.cells();
    TreeTeam::each(cells_in_tree / cells, [&](int i) {
      const int angle = grain_.likeliest_angle(tree.cell(i * cells).resized(log2));
      const int nearer = angle < 18 ? intra_horizontal : intra_vertical;
      const int straight =
          absolute(angle - nearer) > 1 ? nearer : intra_horizontal + intra_vertical - nearer;
      const int modes[] = {intra_planar, intra_dc,
                           straight,     angle > 2 ? angle - 1 : 34,
                           angle,        angle < 34 ? angle + 1 : 2};
      FL_UNROLL
      for (int k = 0; k < modes_tried; ++k) trials_[i * cells][k] = {0, modes[k]};
    });
    TreeTeam::each(slots_in_tree, [&](int task) {
      const int cell = task % cells_in_tree;
      if (!grid.fits(tree.cell(cell).resized(log2))) return;
      Trial& trial = trials_[cell & -cells][task / cells_in_tree];
      atomic_add(trial.cost, cost_in_cell(grid, measure, source, edges, cell, log2, trial.mode));
    });
  }

  /// Of a mode that was just weighed.
  FL_CODE int cost_of(int first_cell, int tried) const { return trials_[first_cell][tried].cost; }

  /// One after the other, as a mode is cheaper if a neighbour has it too.
  FL_CODE void choose(const Grid& grid, Node tree, int log2) {
    uint8_t* const modes = modes_[log2 - log2_cell];
    TreeTeam::each_warp([&](int warp) {
      FL_NO_UNROLL
      for (int first = 0; first < cells_in_tree && warp == 0; first += Node{0, 0, log2}.cells()) {
        const Node cu = tree.cell(first).resized(log2);
        if (!grid.fits(cu)) continue;
        const auto mode_at = [&](int x, int y) {
          return tree.holds(x, y) ? modes[Node{x, y, log2}.resized(log2).first_cell()] : intra_dc;
        };
        const MostProbableModes likely(mode_at(cu.x - 1, cu.y), mode_at(cu.x, cu.y - 1));
        const Trial* const trials = trials_[first];
        const auto cost = [&](int i) {
          return trials[i].cost + likely.bits_of(trials[i].mode) * 3 / 2;
        };
        const int mode = trials[Warp::best(modes_tried, cost).index].mode;
        Warp::once([&] {
          modes[first] = static_cast<uint8_t>(mode);
          bits_[first] = likely.bits_of(mode);
        });
      }
    });
  }

  FL_CODE int mode_of(int first_cell, int log2) const {
    return modes_[log2 - log2_cell][first_cell];
  }

  /// Of a mode that was just chosen.
  FL_CODE int bits_of(int first_cell) const { return bits_[first_cell]; }

 private:
  struct Trial {
    int cost;
    int mode;
  };

  /// Of its luma, as a part of a CU of that size.
  static FL_CODE int cost_in_cell(const Grid& grid, const CellCost& measure, const Sheet& source,
                                  IntraEdges& edges, int cell, int log2, int mode) {
    const Node own = Node{0, 0, log2_tree}.cell(cell);
    const Node cu = own.resized(log2);
    const Edge edge = edges.edge(grid, cu.first_cell(), log2, 0, mode);
    return measure.of_tiles(grid.depth, [&](int i, Tile& tile) {
      const Point at{own.x + i % 2 * 4, own.y + i / 2 * 4};
      edge.predict(mode, {at.x - cu.x, at.y - cu.y}, tile);
      Tile wanted;
      load_tile(source.luma(at.x, at.y), wanted);
      FL_UNROLL
      for (int k = 0; k < 16; ++k) tile[k / 4][k % 4] -= wanted[k / 4][k % 4];
    });
  }

  Grain grain_;
  Trial trials_[cells_in_tree][modes_tried];
  uint8_t modes_[3][cells_in_tree];
  int bits_[cells_in_tree];
};

}  // namespace fl::hevc
