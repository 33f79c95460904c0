#pragma once

#include "codec/hevc/analysis/cell_cost.hpp"
#include "codec/hevc/analysis/mv_table.hpp"
#include "codec/hevc/analysis/qpel_planes.hpp"

namespace fl::hevc {

/// The mvs of a tree's cells and of those around them, for a warp.
class MvField {
 public:
  /// The cells around the tree.
  static constexpr int border = 20;

  FL_CODE void load(const Grid& grid, const CellMap<const Cell>& cells, Node tree) {
    Warp::each_unrolled<36>([&](int i) {
      const int x = tree.x + 8 * (i % 6 - 1);
      const int y = tree.y + 8 * (i / 6 - 1);
      mvs_[i / 6][i % 6] = grid.holds(x, y) ? cells.at(x, y).mv : no_mv();
    });
  }

  /// From the tree's corner, in samples.
  FL_CODE Mv& at(int x, int y) { return mvs_[(y + 8) >> 3][(x + 8) >> 3]; }

  /// Those to the left and above come first.
  FL_CODE Mv around(int i) const {
    const int k = i % 5;
    const int side = i / 5;
    return mvs_[side == 0   ? 5 - k
                : side == 1 ? 0
                : side == 2 ? k
                            : 5][side == 0   ? 0
                                 : side == 1 ? k
                                 : side == 2 ? 5
                                             : 5 - k];
  }

 private:
  Mv mvs_[6][6];
};

/// Adds to each tree's table no motion, and the mvs that were found around it, now and in the
/// picture before. It then measures them all, so that the sweeps have few left to measure.
class MeasureMvs {
 public:
  struct Args {
    Grid grid;
    PictureCosts costs;
    ConstSamplePlane source;
    ConstQpelPlanes reference;
    Collocated<const Mv> collocated;
    CellMap<const Cell> cells;
    TreeMap<MvTable> tables;
  };

  static constexpr int threads = 2 * 32;
  static int count(const Args& args) { return args.grid.count(log2_tree); }

  FL_CODE void run(const Args& args, int item) {
    using Block = Team<threads>;
    const Grid& grid = args.grid;
    const Node tree = grid.node(item, log2_tree);
    MvTable& table = args.tables[tree];
    const CellCost cost(args.costs.at(grid, tree));
    Block::each_warp([&](int warp) {
      if (warp == 1) return source_.load<Warp>(args.source, tree, grid.depth);
      field_.load(grid, args.cells, tree);
      offers_.add(table, most_mvs, [&](int i) { return offer(args, tree, i); });
    });
    Block::each(table.count * cells_in_tree, [&](int task) {
      const int i = task / cells_in_tree;
      const int index = task % cells_in_tree;
      table.costs[i][index] =
          cost_in_cell(grid, cost, source_, args.reference, tree, index, table.mvs[i]);
    });
  }

  /// What an MvTable has for an mv in one cell of the tree.
  static FL_CODE int cost_in_cell(const Grid& grid, const CellCost& cost, const TreeLuma& source,
                                  const ConstQpelPlanes& reference, Node tree, int index, Mv mv) {
    const Node cell = tree.cell(index);
    return grid.starts_inside(cell)
               ? cost.of(source.cell(index), reference.prediction(grid, cell, mv))
               : 0;
  }

 private:
  /// The rest of the table is for the sweeps.
  static constexpr int most_mvs = 20;

  FL_CODE Mv offer(const Args& args, Node tree, int i) const {
    constexpr int before = 9;
    if (i == 0) return {0, 0};
    if (i > before) return i - before <= MvField::border ? field_.around(i - before - 1) : no_mv();
    const int x = tree.x + (i - 1) % 3 * 16;
    const int y = tree.y + (i - 1) / 3 * 16;
    return args.grid.holds(x, y) ? args.collocated.at(x, y) : no_mv();
  }

  MvField field_;
  TreeLuma source_;
  MvOffers offers_;
};

}  // namespace fl::hevc
