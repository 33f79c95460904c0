#pragma once

#include <algorithm>

#include "codec/hevc/analysis/cell_cost.hpp"
#include "codec/hevc/analysis/mv_table.hpp"
#include "codec/hevc/analysis/qpel_planes.hpp"
#include "codec/hevc/reconstruction/mv_prediction.hpp"

namespace fl::hevc {

/// An mv is cheap only if it can merge with a neighbour's, which a serial encoder has already
/// chosen. Here a *sweep* goes over the picture in phases. A tree's phase comes after those of its
/// neighbours to the left and above, as far as it can, and no two trees of a phase touch.
struct SweepPhase {
  static constexpr int count = 4;
  int number;

  static constexpr int per_row(const Grid& grid) {
    return (grid.across(log2_tree) + count - 1) / count;
  }
  static constexpr int items(const Grid& grid) { return per_row(grid) * grid.down(log2_tree); }

  /// It may lie beyond the picture.
  FL_CODE Node tree(const Grid& grid, int item) const {
    const int row = small_quotient(item, per_row(grid));
    const int column = (item - row * per_row(grid)) * count + (number + 2 * row) % count;
    return {column << log2_tree, row << log2_tree, log2_tree};
  }
};

/// Cuts a tree into CUs and gives each an mv, by its MvTable, to which it first adds the
/// mvs of the neighbours as they are now.
class ChooseMotion {
 public:
  struct Args {
    SweepPhase phase;
    Grid grid;
    PictureCosts costs;
    ConstSamplePlane source;
    ConstQpelPlanes reference;
    Collocated<const Mv> collocated;
    TreeMap<MvTable> tables;
    CellMap<Cell> cells;
    CellMap<int> cell_costs;      ///< By CellCost, with a share of the header.
    CellMap<Standing> standings;  ///< Of the CUs' headers alone.
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return SweepPhase::items(args.grid); }

  FL_CODE void run(const Args& args, int item) {
    const Node tree = args.phase.tree(args.grid, item);
    if (!args.grid.starts_inside(tree)) return;
    Warp::each(36, [&](int i) {
      const int x = tree.x + 8 * (i % 6 - 1);
      const int y = tree.y + 8 * (i / 6 - 1);
      field_[i / 6][i % 6] = args.grid.holds(x, y) ? args.cells.at(x, y).mv : no_mv();
    });
    MvTable& table = args.tables[tree];
    offers_.add(table, MvTable::capacity, [&](int i) { return offer(args, tree, i); });
    measure(args, tree, table);
    weigh(args, tree, table);
    choose<log2_tree>(args, tree, tree);
  }

 private:
  static constexpr int least_bits_of_four = 8 * whole_bit;

  struct Choice {
    int cost;
    int bits;
    int entry;  ///< Of the table.
    bool merged;
  };

  FL_CODE Mv& field_at(Node tree, int x, int y) {
    return field_[(y - tree.y + 8) >> 3][(x - tree.x + 8) >> 3];
  }

  /// No motion, the cells around the tree, and the picture before.
  FL_CODE Mv offer(const Args& args, Node tree, int i) const {
    if (i == 0) return {0, 0};
    if (i <= 20) {
      const int k = (i - 1) % 5;
      const int side = (i - 1) / 5;
      return side == 0   ? field_[5 - k][0]
             : side == 1 ? field_[0][k]
             : side == 2 ? field_[k][5]
                         : field_[5][5 - k];
    }
    const int x = tree.x + (i - 21) % 3 * 16;
    const int y = tree.y + (i - 21) / 3 * 16;
    return i < 30 && args.grid.holds(x, y) ? args.collocated.at(x, y) : no_mv();
  }

  FL_CODE void measure(const Args& args, Node tree, MvTable& table) {
    const int first = table.measured;
    const int fresh = table.count - first;
    if (fresh == 0) return;
    const CellCost cost(args.costs.at(args.grid, tree));
    source_.load<Warp>(args.source, tree, args.grid.depth);
    Warp::each(fresh * cells_in_tree, [&](int task) {
      const int i = first + task / cells_in_tree;
      const int index = task % cells_in_tree;
      const Node cell = tree.cell(index);
      const auto prediction = args.reference.prediction(args.grid, cell, table.mvs[i]);
      table.costs[i][index] =
          args.grid.starts_inside(cell) ? cost.of(source_.cell(index), prediction) : 0;
      if (task == 0) table.measured = first + fresh;
    });
  }

  /// The neighbours to the right and below can merge only with what this tree has along its edge.
  /// So there an mv costs more unless it is theirs.
  FL_CODE void weigh(const Args& args, Node tree, const MvTable& table) {
    Warp::each(table.count, [&](int i) {
      const Mv mv = table_.mvs[i] = table.mvs[i];
      if (i == 0) table_.count = table.count;
      FL_UNROLL
      for (int index = 0; index < cells_in_tree; ++index) {
        const Node cell = Node{0, 0, log2_tree}.cell(index);
        const int row = 1 + cell.y / 8;
        const int column = 1 + cell.x / 8;
        const int parted = (column == 4 && field_[row][5] != mv ? 1 : 0) +
                           (row == 4 && field_[5][column] != mv ? 1 : 0);
        table_.costs[i][index] = table.costs[i][index] + parted * tenths_of_a_bit(8);
      }
    });
    Warp::each(cells_in_tree, [&](int index) {
      int least = impossible;
      for (int i = 0; i < table_.count; ++i) least = std::min(least, table_.costs[i][index]);
      least_[index] = args.grid.starts_inside(tree.cell(index)) ? least : 0;
    });
  }

  /// Decides a node and all within it, and returns their cost.
  template <int Log2>
  FL_CODE int choose(const Args& args, Node tree, Node node) {
    const Choice whole =
        args.grid.fits(node) ? choose_mv(args, tree, node) : Choice{2 * impossible, 0, 0, false};
    if constexpr (Log2 > log2_cell) {
      int floor = 0;  // If each cell had its best mv for nothing.
      for (int i = 0; i < node.cells(); ++i) floor += least_[node.first_cell() + i];
      if (whole.cost > floor + least_bits_of_four) {
        int split = whole_bit;
        FL_NO_UNROLL
        for (int i = 0; i < 4 && split < whole.cost; ++i) {
          if (args.grid.starts_inside(node.quarter(i)))
            split += choose<Log2 - 1>(args, tree, node.quarter(i));
        }
        if (split < whole.cost) return split;
      }
    }
    Warp::each(node.cells(), [&](int i) {
      const Node cell = node.cell(i);
      const Mv mv = field_at(tree, cell.x, cell.y) = table_.mvs[whole.entry];
      args.cells[cell] = Cell::inter(mv, Log2, whole.merged);
      args.cell_costs[cell] =
          table_.costs[whole.entry][cell.first_cell()] + whole.bits / node.cells();
      if (i == 0) args.standings[cell] = {whole.bits, whole.bits};
    });
    return whole.cost;
  }

  FL_CODE Choice choose_mv(const Args& args, Node tree, Node cu) {
    const MvCandidates candidates(
        args.grid, cu, [&](int x, int y) { return field_at(tree, x, y); }, args.collocated);
    const auto choice_of = [&](int entry) {
      const MvSyntax syntax = candidates.syntax_of(table_.mvs[entry]);
      // A merged CU is mostly skipped, and another takes four flags.
      const int bits = syntax.bits + tenths_of_a_bit(syntax.merged ? 8 : 45);
      return Choice{bits, bits, entry, syntax.merged};
    };
    const Warp::Best best = Warp::best(table_.count, [&](int entry) {
      int cost = choice_of(entry).bits;
      for (int i = 0; i < cu.cells(); ++i) cost += table_.costs[entry][cu.first_cell() + i];
      return cost;
    });
    Choice chosen = choice_of(best.index);
    chosen.cost = best.cost;
    return chosen;
  }

  Mv field_[6][6];  ///< The tree's cells, and those around them.
  MvTable table_;
  int least_[cells_in_tree];
  TreeLuma source_;
  MvOffers offers_;
};

}  // namespace fl::hevc
