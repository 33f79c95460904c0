#pragma once

#include <algorithm>

#include "codec/hevc/analysis/intra_modes.hpp"
#include "codec/hevc/analysis/intra_offer.hpp"
#include "codec/hevc/parameters.hpp"

namespace fl::hevc {

/// Proposes which CUs of a tree are intra, and their sizes and modes. All trees are decided at
/// once, so the samples that a CU is predicted from are not final. Those of the inter coding stand
/// in for them, or in an IDR picture the source.
class ChooseIntra {
 public:
  struct Args {
    Grid grid;
    Parameters parameters;
    bool idr;
    PictureCosts costs;
    ConstPicture source;
    ConstPicture stand_in;
    CellMap<const int> cell_costs;
    CellMap<const Standing> standings;
    CellMap<const Cell> cells;
    TreeMap<IntraOffer> offers;
    CellMap<uint8_t> reconstructed;
    IntraTotals* totals;
  };

  static constexpr int threads = slots_in_tree;
  static int count(const Args& args) { return args.grid.count(log2_tree); }

  FL_CODE void run(const Args& args, int item) {
    const Grid& grid = args.grid;
    const Node tree = grid.node(item, log2_tree);
    // Intra coding cannot beat a CU that takes hardly any bits.
    const bool is_dear = TreeTeam::any(cells_in_tree, [&](int i) {
      const Node cell = tree.cell(i);
      const int log2 = !args.idr && grid.starts_inside(cell) ? args.cells[cell].log2_cu : 0;
      const bool starts_cu = log2 > 0 && cell.starts(log2);
      inter_log2s_[i] = static_cast<uint8_t>(starts_cu ? log2 : 0);
      inter_[i] = starts_cu ? args.standings[cell] : Standing{};
      best_[i] = log2 > log2_cell ? impossible : inter_[i].cost;
      chosen_[i] = {};
      return args.idr ||
             (starts_cu && inter_[i].bits >= (12 + 2 * cell.resized(log2).cells()) * whole_bit);
    });
    if (is_dear) try_sizes(args, tree);
    TreeTeam::once([&] { make_offer(args, tree); });
    TreeTeam::each(cells_in_tree, [&](int i) {
      const Node cell = tree.cell(i);
      if (grid.starts_inside(cell))
        args.reconstructed[cell] = chosen_[i].log2 == 0 && args.cells[cell].is_inter() ? 1 : 0;
    });
  }

 private:
  /// Of a CU in a P picture, beside those of its mode. It is more than the flags take, as the
  /// stand-ins flatter small CUs most.
  static constexpr int header_bits = 8 * whole_bit;

  FL_CODE void make_offer(const Args& args, Node tree) {
    IntraOffer& offer = args.offers[tree];
    int cells = 0;
    int count = 0;
    int inter_cost = 0;
    int inter_bits = 0;
    FL_NO_UNROLL
    for (int i = 0; i < cells_in_tree; ++i) {
      const Node cell = tree.cell(i);
      offer.cus[i] = chosen_[i];
      cells |= chosen_[i].log2 > 0 ? 1 << i : 0;
      count += chosen_[i].log2 > 0 && cell.starts(chosen_[i].log2) ? 1 : 0;
      inter_cost += inter_[i].cost;
      inter_bits += inter_[i].bits;
    }
    offer.cells = static_cast<uint16_t>(cells);
    offer.count = static_cast<uint16_t>(count);
    offer.gain = count > 0 ? inter_cost - best_[0] : 0;
    offer.decided = 0;
    if (args.idr) return;
    atomic_add(args.totals->inter_bits, inter_bits / whole_bit);
    atomic_add(args.totals->gain, offer.gain / whole_bit);
  }

  /// 16x16 comes first, as it shows whether the others are worth a trial.
  FL_CODE void try_sizes(const Args& args, Node tree) {
    const Grid& grid = args.grid;
    const Costs costs = args.costs.at(grid, tree);
    coder_.start(costs, grid.depth);
    coder_.load_source(args.source, tree);
    modes_.start(coder_.source(), grid.depth);
    int tried = 0;  // A bit for each size.
    int wanted = 1 << 4;
    FL_NO_UNROLL
    while (wanted != tried) {
      const int log2 = log2_of(wanted ^ tried);
      edges_.locate(grid, tree, [log2](int) { return log2; });
      edges_.load(grid, args.stand_in, tree, log2);
      modes_.weigh(grid, CellCost(costs), coder_.source(), edges_, tree, log2);
      if (tried == 0 && !args.idr && !is_promising(args, tree)) return;
      modes_.choose(grid, tree, log2);
      code_size(args, tree, log2);
      if (tried == 0) wanted |= further_sizes(args, tree);
      tried |= 1 << log2;
    }
    FL_NO_UNROLL
    for (int log2 = log2_cell; log2 <= log2_tree; ++log2) {
      const int cells = Node{0, 0, log2}.cells();
      TreeTeam::each(cells_in_tree / cells, [&](int i) {
        keep_the_best(args, tree.cell(i * cells).resized(log2), (tried >> log2 & 1) != 0);
      });
    }
  }

  /// Whether one of the modes comes near the inter coding in any 16x16.
  FL_CODE bool is_promising(const Args& args, Node tree) {
    return TreeTeam::any(4 * IntraModes::modes_tried, [&](int i) {
      const Node node = tree.quarter(i % 4);
      if (!args.grid.fits(node)) return false;
      int inter = 0;
      FL_NO_UNROLL
      for (int k = 0; k < 4; ++k) {
        // The estimate is of luma alone, and the bits may have gone to chroma.
        const Node cu = node.cell(k).resized(args.cells[node.cell(k)].log2_cu);
        inter += std::max(args.cell_costs[node.cell(k)], inter_[cu.first_cell()].bits / cu.cells());
      }
      return 16 * (modes_.cost_of(node.first_cell(), i / 4) + header_bits) <
             args.parameters.intra_margin * inter;
    });
  }

  /// A bit for each of 8x8 and 32x32 that might beat what the 16x16s came to.
  FL_CODE int further_sizes(const Args& args, Node tree) const {
    if (args.idr) return 1 << log2_cell | 1 << log2_tree;
    constexpr int bits_worth_a_split = 48 * whole_bit;
    const bool is_one_cu = inter_log2s_[0] == log2_tree;
    bool smaller = false;
    int intra = 0;
    int inter = 0;
    FL_NO_UNROLL
    for (int first = 0; first < cells_in_tree; first += 4) {
      if (!args.grid.fits(tree.quarter(first / 4))) continue;
      int rival = is_one_cu ? inter_[0].cost / 4 : 0;
      for (int i = first; i < first + 4; ++i) rival += is_one_cu ? 0 : inter_[i].cost;
      const Standing own = intra_[4 - log2_cell][first];
      smaller |= own.bits > bits_worth_a_split && own.cost < rival + rival / 4;
      intra += own.cost;
      inter += rival;
    }
    const bool larger = args.grid.fits(tree) && intra < inter + inter / 8;
    return (smaller && args.parameters.intra8x8_in_p ? 1 << log2_cell : 0) |
           (larger ? 1 << log2_tree : 0);
  }

  FL_CODE void code_size(const Args& args, Node tree, int log2) {
    const Grid& grid = args.grid;
    const int cells = Node{0, 0, log2}.cells();
    const auto cus = tu_set([&](int slot) { return Group(slot, log2); },
                            [&](int cell) { return grid.fits(tree.cell(cell).resized(log2)); });
    cus.each([&](const Group& group) {
      Tile tile;
      edges_.predict(grid, group, modes_.mode_of(group.first_cell, log2), tile);
      coder_.set_prediction(group, tile);
    });
    coder_.code(cus, grid.depth);
    TreeTeam::each(cells_in_tree / cells, [&](int i) {
      if (!cus.wanted(i * cells)) return;
      const Outcome coded = coder_.outcome(i * cells, log2);
      const int header =
          modes_.bits_of(i * cells) + (args.idr ? header_bits * 9 / 16 : header_bits);
      intra_[log2 - log2_cell][i * cells] = {coded.cost + header, coded.bits + header};
    });
  }

  /// Of a node: an intra CU, the inter CU if one has this size, or the best of its quarters.
  FL_CODE void keep_the_best(const Args& args, Node cu, bool was_tried) {
    const int first = cu.first_cell();
    int best = cu.log2 > log2_cell ? whole_bit : impossible;
    for (int i = 0; i < 4 && cu.log2 > log2_cell; ++i) best += best_[first + i * cu.cells() / 4];
    const auto offer = [&](int cost, IntraOffer::Cu chosen) {
      if (cost >= best) return;
      best = cost;
      FL_NO_UNROLL
      for (int i = 0; i < cu.cells(); ++i) chosen_[first + i] = chosen;
    };
    if (args.grid.fits(cu)) {
      if (was_tried) {
        offer(
            intra_[cu.log2 - log2_cell][first].cost,
            {static_cast<uint8_t>(cu.log2), static_cast<uint8_t>(modes_.mode_of(first, cu.log2))});
      }
      if (inter_log2s_[first] == cu.log2) offer(inter_[first].cost, {});
    }
    best_[first] = args.grid.starts_inside(cu) ? best : 0;
  }

  // These three are kept at the first cell of each node.
  Standing intra_[3][cells_in_tree];  ///< By size.
  int best_[cells_in_tree];
  IntraOffer::Cu chosen_[cells_in_tree];
  Standing inter_[cells_in_tree];       ///< At the first cell of each inter CU, and else 0.
  uint8_t inter_log2s_[cells_in_tree];  ///< Its size, likewise.
  IntraModes modes_;
  IntraEdges edges_;
  ResidualCoder coder_;
};

}  // namespace fl::hevc
