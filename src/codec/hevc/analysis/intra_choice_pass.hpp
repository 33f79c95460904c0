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
    const BinRates* rates;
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
             (starts_cu && inter_[i].bits >= (8 + cell.resized(log2).cells()) * whole_bit);
    });
    if (is_dear) mode_costs_.load(args.source[0], tree, grid.depth);
    if (is_dear && (args.idr || is_promising(args, tree))) {
      const int smallest = args.idr || args.parameters.intra8x8_in_p ? log2_cell : 4;
      FL_NO_UNROLL
      for (int log2 = smallest; log2 <= log2_tree; ++log2) try_size(args, tree, log2);
    }
    TreeTeam::once([&] { make_offer(args, tree); });
    TreeTeam::each(cells_in_tree, [&](int i) {
      const Node cell = tree.cell(i);
      if (grid.starts_inside(cell))
        args.reconstructed[cell] = chosen_[i].log2 == 0 && args.cells[cell].is_inter() ? 1 : 0;
    });
  }

 private:
  /// As many as a team tries for all cells at once.
  static constexpr int modes_in_round = slots_in_tree / cells_in_tree;
  static constexpr int rounds = 3;
  /// Of a CU in a P picture, beside those of its mode. It is more than the flags take, as the
  /// stand-ins flatter small CUs most.
  static constexpr int header_bits = 8 * whole_bit;

  FL_CODE void make_offer(const Args& args, Node tree) {
    IntraOffer& offer = args.offers[tree];
    int cells = 0;
    int count = 0;
    int inter_cost = 0;
    int inter_bits = 0;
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

  /// Whether one of a few modes comes near the inter coding in any 16x16.
  FL_CODE bool is_promising(const Args& args, Node tree) {
    edges_.load(args.grid, args.stand_in, tree, 4);
    weigh_modes(args.grid, CellCost(args.costs.at(args.grid, tree)), tree, 4, 1);
    return TreeTeam::any(4 * modes_in_round, [&](int i) {
      const Node node = tree.quarter(i % 4);
      if (!args.grid.fits(node)) return false;
      int inter = 0;
      for (int k = 0; k < 4; ++k) {
        // The estimate is of luma alone, and the bits may have gone to chroma.
        const Node cu = node.cell(k).resized(args.cells[node.cell(k)].log2_cu);
        inter += std::max(args.cell_costs[node.cell(k)], inter_[cu.first_cell()].bits / cu.cells());
      }
      return 16 * (trials_[node.first_cell()][i / 4].cost + header_bits) <
             args.parameters.intra_margin * inter;
    });
  }

  FL_CODE void try_size(const Args& args, Node tree, int log2) {
    const Grid& grid = args.grid;
    const Costs costs = args.costs.at(grid, tree);
    const int cells = Node{0, 0, log2}.cells();
    const auto group_at = [&](int slot) {
      return Group(slot, log2, modes_[slot / slots_in_cell & -cells]);
    };
    const auto cus =
        tu_set(group_at, [&](int cell) { return grid.fits(tree.cell(cell).resized(log2)); });
    edges_.load(grid, args.stand_in, tree, log2);
    weigh_modes(grid, CellCost(costs), tree, log2, rounds);
    choose_modes(grid, tree, log2);
    cus.each([&](const Group& group) {
      Tile tile;
      edges_.predict(grid, group, modes_[group.first_cell], tile);
      coder_.set_prediction(group, tile, args.source[group.plane], group.samples_in(tree));
    });
    coder_.code(cus, costs, *args.rates, grid.depth);
    TreeTeam::each(cells_in_tree / cells,
                   [&](int i) { keep_the_best(args, tree.cell(i * cells).resized(log2)); });
  }

  /// Planar, DC and every fourth angle, the likeliest first, and then the six angles around the
  /// best.
  FL_CODE void weigh_modes(const Grid& grid, const CellCost& measure, Node tree, int log2,
                           int wanted_rounds) {
    using Coarse = ImmediateTable<5, 0, 1, 10, 26, 18, 2, 6, 14, 22, 30>;
    const int cells = Node{0, 0, log2}.cells();
    FL_NO_UNROLL
    for (int round = 0; round < wanted_rounds; ++round) {
      TreeTeam::each(slots_in_tree / cells, [&](int task) {
        Trial* const trials = trials_[task / modes_in_round * cells];
        const int i = round * modes_in_round + task % modes_in_round;
        int mode = i < 10 ? Coarse::at(i) : i == 10 ? 34 : intra_vertical + 1;
        if (round == rounds - 1) {
          Trial best = trials[2];
          for (int k = 3; k < 11; ++k) best = trials[k].cost < best.cost ? trials[k] : best;
          const int step = task % modes_in_round - 3;
          mode = 2 + (best.mode + 31 + step + (step >= 0 ? 1 : 0)) % 33;
        }
        trials[i] = {0, mode};
      });
      TreeTeam::each(slots_in_tree, [&](int task) {
        const int cell = task % cells_in_tree;
        if (!grid.fits(tree.cell(cell).resized(log2))) return;
        Trial& trial = trials_[cell & -cells][round * modes_in_round + task / cells_in_tree];
        atomic_add(trial.cost, mode_costs_.of(grid, measure, edges_, cell, log2, trial.mode));
      });
    }
  }

  /// One after the other, as a mode is cheaper if a neighbour has it too.
  FL_CODE void choose_modes(const Grid& grid, Node tree, int log2) {
    TreeTeam::each_warp([&](int warp) {
      FL_NO_UNROLL
      for (int first = 0; first < cells_in_tree && warp == 0; first += Node{0, 0, log2}.cells()) {
        const Node cu = tree.cell(first).resized(log2);
        if (!grid.fits(cu)) continue;
        const auto mode_at = [&](int x, int y) {
          return tree.holds(x, y) ? modes_[Node{x, y, log2}.resized(log2).first_cell()] : intra_dc;
        };
        const MostProbableModes likely(mode_at(cu.x - 1, cu.y), mode_at(cu.x, cu.y - 1));
        const Trial* const trials = trials_[first];
        const auto cost = [&](int i) { return trials[i].cost + likely.bits_of(trials[i].mode); };
        const int mode = trials[Warp::best(rounds * modes_in_round, cost).index].mode;
        Warp::once([&] {
          modes_[first] = static_cast<uint8_t>(mode);
          mode_bits_[first] = likely.bits_of(mode);
        });
      }
    });
  }

  /// Of a node: an intra CU, the inter CU if one has this size, or the best of its quarters.
  FL_CODE void keep_the_best(const Args& args, Node cu) {
    const int first = cu.first_cell();
    int best = cu.log2 > log2_cell ? whole_bit : impossible;
    for (int i = 0; i < 4 && cu.log2 > log2_cell; ++i) best += best_[first + i * cu.cells() / 4];
    const auto offer = [&](int cost, IntraOffer::Cu chosen) {
      if (cost >= best) return;
      best = cost;
      for (int i = 0; i < cu.cells(); ++i) chosen_[first + i] = chosen;
    };
    if (args.grid.fits(cu)) {
      const int header = mode_bits_[first] + (args.idr ? header_bits * 9 / 16 : header_bits);
      offer(coder_.outcome(first).cost + header, {static_cast<uint8_t>(cu.log2), modes_[first]});
      if (inter_log2s_[first] == cu.log2) offer(inter_[first].cost, {});
    }
    best_[first] = args.grid.starts_inside(cu) ? best : 0;
  }

  struct Trial {
    int cost;
    int mode;
  };

  // These four are kept at the first cell of each node.
  Trial trials_[cells_in_tree][rounds * modes_in_round];
  uint8_t modes_[cells_in_tree];
  int mode_bits_[cells_in_tree];
  int best_[cells_in_tree];
  IntraOffer::Cu chosen_[cells_in_tree];
  Standing inter_[cells_in_tree];       ///< At the first cell of each inter CU, and else 0.
  uint8_t inter_log2s_[cells_in_tree];  ///< Its size, likewise.
  IntraModeCosts mode_costs_;
  IntraEdges edges_;
  ResidualCoder coder_;
};

}  // namespace fl::hevc
