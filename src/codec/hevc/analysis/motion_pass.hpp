#pragma once

#include <algorithm>

#include "codec/hevc/analysis/mv_table_pass.hpp"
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
    load(args, tree);
    add_neighbours(args, tree);
    weigh(args, tree);
    choose<log2_tree>(args, tree, 0);
    Warp::each(cells_in_tree, [&](int i) {
      const Node cell = tree.cell(i);
      if (!args.grid.starts_inside(cell)) return;
      const auto [entry, log2, header] = choices_[i];
      args.cells[cell] = Cell::inter(table_.mvs[entry], log2, header.merged);
      args.cell_costs[cell] = table_.costs[entry][i] + (header.bits >> 2 * (log2 - log2_cell));
      if (cell.starts(log2)) args.standings[cell] = {header.bits, header.bits};
    });
  }

 private:
  /// In one visit, as the slowest tree sets the time of a phase.
  static constexpr int most_new_mvs = 4;
  static constexpr int least_bits_of_four = 8 * whole_bit;

  struct Header {
    int16_t bits;
    bool merged;
  };

  struct Choice {
    int16_t entry;  ///< Of the table.
    int16_t log2;
    Header header;
  };

  /// The nodes of a tree are numbered by size, from the smallest.
  static constexpr int nodes = cells_in_tree + 4 + 1;
  static constexpr int number_of(int first_cell, int log2) {
    return log2 == log2_cell ? first_cell : log2 == 4 ? cells_in_tree + first_cell / 4 : nodes - 1;
  }

  FL_CODE void load(const Args& args, Node tree) {
    const MvTable& table = args.tables[tree];
    Warp::each(MvTable::capacity, [&](int i) {
      table_.mvs[i] = table.mvs[i];
      if (i == 0) table_.count = table.count;
      // All of it, so that no load waits for the count.
      FL_UNROLL
      for (int pair = 0; pair < MvTable::capacity; pair += 2) {
        const int entry = pair + i / cells_in_tree;
        table_.costs[entry][i % cells_in_tree] = table.costs[entry][i % cells_in_tree];
      }
      const Node node = i < cells_in_tree ? tree.cell(i)
                        : i < nodes - 1   ? tree.quarter(i - cells_in_tree)
                                          : tree;
      if (i < nodes && args.grid.fits(node))
        sources_[i] = MvSources::of(args.grid, node, args.collocated);
    });
    field_.load(args.grid, args.cells, tree);
  }

  FL_CODE void add_neighbours(const Args& args, Node tree) {
    const int first = table_.count;
    offers_.add(table_, std::min(first + most_new_mvs, int{MvTable::capacity}),
                [&](int i) { return i < MvField::border ? field_.around(i) : no_mv(); });
    if (table_.count == first) return;
    const CellCost cost(args.costs.at(args.grid, tree));
    MvTable& table = args.tables[tree];
    source_.load<Warp>(args.source, tree, args.grid.depth);
    Warp::each((table_.count - first) * cells_in_tree, [&](int task) {
      const int i = first + task / cells_in_tree;
      const int index = task % cells_in_tree;
      table.costs[i][index] = table_.costs[i][index] = MeasureMvs::cost_in_cell(
          args.grid, cost, source_, args.reference, tree, index, table_.mvs[i]);
      if (index == 0) table.mvs[i] = table_.mvs[i];
      if (task == 0) table.count = table_.count;
    });
  }

  /// The neighbours to the right and below can merge only with what this tree has along its edge.
  /// So there an mv costs more unless it is theirs.
  FL_CODE void weigh(const Args& args, Node tree) {
    constexpr int side = 1 << log2_tree;
    Warp::each(table_.count, [&](int i) {
      FL_UNROLL
      for (int index = 0; index < cells_in_tree; ++index) {
        const Node cell = Node{0, 0, log2_tree}.cell(index);
        const int parted =
            (cell.x + 8 == side && field_.at(side, cell.y) != table_.mvs[i] ? 1 : 0) +
            (cell.y + 8 == side && field_.at(cell.x, side) != table_.mvs[i] ? 1 : 0);
        table_.costs[i][index] += parted * tenths_of_a_bit(8);
      }
    });
    Warp::each(cells_in_tree, [&](int index) {
      int least = impossible;
      for (int i = 0; i < table_.count; ++i) least = std::min(least, table_.costs[i][index]);
      least_[index] = args.grid.starts_inside(tree.cell(index)) ? least : 0;
    });
  }

  /// Decides the node that starts at a cell and all within it, and returns their cost.
  template <int Log2>
  FL_CODE int choose(const Args& args, Node tree, int first) {
    const Node corner = Node{0, 0, log2_tree}.cell(first);
    const Node node{corner.x, corner.y, Log2};  // Within the tree.
    const Node placed{tree.x + node.x, tree.y + node.y, Log2};
    if (!args.grid.starts_inside(placed)) return 0;
    const Warp::Best whole = Log2 == log2_cell || args.grid.fits(placed)
                                 ? choose_mv(node, first)
                                 : Warp::Best{0, 2 * impossible};
    const Choice choice{static_cast<int16_t>(whole.index), Log2, headers_[whole.index]};
    if constexpr (Log2 > log2_cell) {
      int floor = 0;  // If each cell had its best mv for nothing.
      FL_UNROLL
      for (int i = 0; i < node.cells(); ++i) floor += least_[first + i];
      if (whole.cost > floor + least_bits_of_four) {
        int split = whole_bit;
        FL_NO_UNROLL
        for (int i = 0; i < 4 && split < whole.cost; ++i)
          split += choose<Log2 - 1>(args, tree, first + i * node.cells() / 4);
        if (split < whole.cost) return split;
      }
    }
    Warp::each(node.cells(), [&](int i) {
      field_.at(node.cell(i).x, node.cell(i).y) = table_.mvs[whole.index];
      choices_[first + i] = choice;
    });
    return whole.cost;
  }

  FL_CODE Warp::Best choose_mv(Node cu, int first) {
    const MvCandidates candidates(cu, sources_[number_of(first, cu.log2)],
                                  [&](Point at) { return field_.at(at.x, at.y); });
    return Warp::best(table_.count, [&](int entry) {
      const MvSyntax syntax = candidates.syntax_of(table_.mvs[entry]);
      // A merged CU is mostly skipped, and another takes four flags.
      int cost = syntax.bits + (syntax.merged ? tenths_of_a_bit(8) : tenths_of_a_bit(45));
      headers_[entry] = {static_cast<int16_t>(cost), syntax.merged};
      FL_UNROLL
      for (int i = 0; i < cu.cells(); ++i) cost += table_.costs[entry][first + i];
      return cost;
    });
  }

  MvField field_;
  MvTable table_;
  MvSources sources_[nodes];
  Header headers_[MvTable::capacity];  ///< For each mv, of the latest node.
  int least_[cells_in_tree];
  Choice choices_[cells_in_tree];
  TreeLuma source_;
  MvOffers offers_;
};

}  // namespace fl::hevc
