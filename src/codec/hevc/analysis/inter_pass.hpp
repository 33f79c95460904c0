#pragma once

#include <algorithm>

#include "codec/hevc/reconstruction/inter_prediction.hpp"
#include "codec/hevc/reconstruction/residual.hpp"

namespace fl::hevc {

/// Codes the residual of a tree's CUs, whose motion is chosen. It tries TUs of each size, from the
/// smallest up, and then whether the CU is better off with none.
class CodeInter {
 public:
  struct Args {
    Grid grid;
    PictureCosts costs;
    ConstPicture source;
    ConstPicture reference;
    CellMap<Cell> cells;
    CellMap<Standing> standings;  ///< It adds to those of the headers.
    TreeMap<TreeLevels> levels;
    Picture unfiltered;
  };

  static constexpr int threads = slots_in_tree;
  static int count(const Args& args) { return args.grid.count(log2_tree); }

  FL_CODE void run(const Args& args, int item) {
    const Grid& grid = args.grid;
    const Node tree = grid.node(item, log2_tree);
    coder_.start(args.costs.at(grid, tree), grid.depth);
    TreeTeam::each(cells_in_tree, [&](int i) {
      cells_[i] = grid.starts_inside(tree.cell(i)) ? args.cells[tree.cell(i)] : Cell{};
    });
    const auto of_size = [&](int log2) {
      return tu_set([log2](int slot) { return Group(slot, log2); },
                    [this, log2](int cell) { return cells_[cell].log2_cu >= log2; });
    };
    of_size(log2_cell).each([&](const Group& group) {
      const Point at = group.samples_in(tree);
      Tile tile;
      predict_inter(grid, args.reference, group.plane, at, cells_[group.first_cell].mv, tile);
      coder_.set_source(group, args.source[group.plane], at);
      coder_.set_prediction(group, tile);
    });

    int largest = 0;
    for (const Cell& cell : cells_) largest = std::max<int>(largest, cell.log2_cu);
    FL_NO_UNROLL
    for (int log2 = log2_cell; log2 <= largest; ++log2) {
      coder_.code(of_size(log2), grid.depth);
      keep_the_better(log2);
    }
    TreeTeam::each(cells_in_tree, [&](int i) {
      if (cells_[i].log2_cu > 0) conclude(args, tree, i);
    });

    const auto chosen =
        tu_set([this](int slot) { return Group(slot, cells_[slot / slots_in_cell].log2_tu); },
               [this](int cell) { return cells_[cell].log2_cu > 0; });
    chosen.each([&](const Group& group) { best_levels_.publish(group, args.levels[tree]); });
    coder_.reconstruct(
        chosen, best_levels_, [&](int cell) { return cells_[cell].cbf; }, grid, tree,
        args.unfiltered);
  }

 private:
  /// Of each node of that size: one TU, or the best that its quarters had.
  FL_CODE void keep_the_better(int log2) {
    const int cells = Node{0, 0, log2}.cells();
    TreeTeam::each(cells_in_tree / cells, [&](int node) {
      const int first = node * cells;
      if (cells_[first].log2_cu < log2) return;
      Outcome split{whole_bit, whole_bit, 0, 0};
      for (int i = 0; i < 4 && log2 > log2_cell; ++i) split = split + best_[first + i * cells / 4];
      const Outcome whole = coder_.outcome(first, log2);
      const bool stays_split = log2 > log2_cell && split.cbf != 0 && split.cost < whole.cost;
      best_[first] = stays_split ? split : whole;
      for (int i = first; i < first + cells && !stays_split; ++i) {
        cells_[i].log2_tu = static_cast<uint8_t>(log2);
        cells_[i].cbf = static_cast<uint8_t>(whole.cbf);
      }
    });
    TreeTeam::each(slots_in_tree, [&](int slot) {
      if (cells_[slot / slots_in_cell].log2_tu == log2)
        best_levels_.copy_slot(coder_.levels(), slot);
    });
  }

  /// For each cell, by what its CU came to.
  FL_CODE void conclude(const Args& args, Node tree, int index) {
    Cell& cell = cells_[index];
    const Node cu = tree.cell(index).resized(cell.log2_cu);
    const Outcome& coded = best_[cu.first_cell()];
    // A merged CU with a residual gives up the skip flag for three others.
    const int extra = tenths_of_a_bit(cell.merged ? 45 : 10);
    const bool bare = coded.cbf == 0 || coded.bare <= coded.cost + extra;
    const bool too_large = !bare && coded.bits > pcm_bits(args.grid, cu);
    if (bare || too_large) {
      cell.log2_tu = cell.log2_cu;
      cell.cbf = 0;
    }
    if (too_large) cell.mode = PredMode::pcm;
    args.cells[tree.cell(index)] = cell;
    if (index != cu.first_cell()) return;
    Standing& standing = args.standings[cu];
    standing.cost += bare ? coded.bare : coded.cost + extra;
    standing.bits += bare ? 0 : coded.bits + extra;
  }

  Cell cells_[cells_in_tree];    ///< Beyond the picture, `log2_cu` is 0.
  Outcome best_[cells_in_tree];  ///< At the first cell of each node.
  ChosenLevels best_levels_;
  ResidualCoder coder_;
};

}  // namespace fl::hevc
