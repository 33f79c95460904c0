#pragma once

#include <algorithm>

#include "codec/hevc/analysis/intra_modes.hpp"
#include "codec/hevc/analysis/intra_offer.hpp"
#include "codec/hevc/parameters.hpp"

namespace fl::hevc {

/// Codes the intra and PCM CUs, each once its neighbours are reconstructed. Each block takes
/// tickets for trees until none is left. It waits only for trees with earlier tickets, which are
/// held by blocks that are running, so it cannot hang on a small or busy GPU.
class CodeIntra {
 public:
  struct Args {
    Grid grid;
    Parameters parameters;
    bool idr;
    PictureCosts costs;
    const BinRates* rates;
    ConstPicture source;
    IntraTotals* totals;
    TreeMap<IntraOffer> offers;
    CellMap<Cell> cells;
    CellMap<Standing> standings;
    TreeMap<TreeLevels> levels;
    Picture unfiltered;  ///< It also predicts from it.
    CellMap<uint8_t> reconstructed;
  };

  static constexpr int threads = slots_in_tree;

  /// In an IDR picture, blocks beyond a few diagonals would only wait, and keep other encoders off
  /// the GPU.
  static int count(const Args& args) {
    return std::min((args.idr ? 12 : 32) * args.grid.down(log2_ctb), 1024);
  }

  FL_CODE void run(const Args& args, int /*item*/) {
    const Grid& grid = args.grid;
    const int rows = grid.down(log2_ctb);
    while (true) {
      // Tickets go along diagonals of CTBs, each two to the left of that in the row above.
      TreeTeam::once([&] { ticket_ = atomic_add(args.totals->next_ticket, 1); });
      const int diagonal = ticket_ / 4 / rows;
      if (diagonal >= grid.across(log2_ctb) + 2 * (rows - 1)) return;
      const int row = ticket_ / 4 % rows;
      const Node tree = Node{(diagonal - 2 * row) * 64, row * 64, log2_ctb}.quarter(ticket_ % 4);
      if (grid.holds(tree.x, tree.y)) code_tree(args, tree);
    }
  }

 private:
  static constexpr int rivals = slots_in_tree / cells_in_tree;

  FL_CODE void code_tree(const Args& args, Node tree) {
    const IntraOffer& offer = args.offers[tree];
    const bool weighs = !args.idr && offer.count > 0 && !args.totals->is_cut();
    TreeTeam::each_warp([&](int warp) {
      if (warp == 0 && weighs)
        weigh_offer(args.grid, args.offers, tree, args.parameters.free_intra_depth);
    });
    const bool any = TreeTeam::any(cells_in_tree, [&](int i) {
      const Node at = tree.cell(i);
      const auto [log2, mode] = offer.cus[i];
      const bool taken = log2 > 0 && (!weighs || offer.depth > 0);
      cells_[i] = taken                         ? Cell::intra(PredMode::intra, log2, mode, 0)
                  : args.grid.starts_inside(at) ? args.cells[at]
                                                : Cell{};
      if (log2 > 0 && cells_[i].is_inter()) raise_flag(args.reconstructed[at]);
      return !cells_[i].is_inter();
    });
    if (!any) return;
    if (args.parameters.recheck_intra_modes)
      mode_costs_.load(args.source[0], tree, args.grid.depth);
    FL_NO_UNROLL
    for (int i = 0; i < cells_in_tree; ++i) {
      const Cell cell = cells_[i];
      if (cell.is_inter() || !tree.cell(i).starts(cell.log2_cu)) continue;
      const Node cu = tree.cell(i).resized(cell.log2_cu);
      if (cell.mode == PredMode::pcm || !code_cu(args, tree, cu, cell.intra_mode))
        code_pcm(args, tree, cu);
      TreeTeam::each(cu.cells(), [&](int k) { raise_flag(args.reconstructed[cu.cell(k)]); });
    }
  }

  /// Returns false if the CU would be larger than its samples.
  FL_CODE bool code_cu(const Args& args, Node tree, Node cu, int first_choice) {
    const Grid& grid = args.grid;
    const Costs costs = args.costs.at(grid, tree);
    TreeTeam::each_warp([&](int warp) {
      if (warp == 0) await_neighbours(args, cu);
    });
    edges_.load(grid, args.unfiltered, cu, cu.log2);
    const MostProbableModes likely = MostProbableModes::of(args.cells, cu);
    const int mode = args.parameters.recheck_intra_modes
                         ? recheck(grid, CellCost(costs), cu, likely, first_choice)
                         : first_choice;
    const auto tu = tu_set([&](int slot) { return Group(slot, cu.log2, mode); },
                           [&](int cell) { return (cell & -cu.cells()) == cu.first_cell(); });
    tu.each([&](const Group& group) {
      Tile tile;
      edges_.predict(grid, group, mode, tile);
      coder_.set_prediction(group, tile, args.source[group.plane], group.samples_in(tree));
    });
    coder_.code(tu, costs, *args.rates, grid.depth);
    const Outcome coded = coder_.outcome(cu.first_cell());
    if (coded.bits > pcm_bits(grid, cu)) return false;

    coder_.reconstruct(
        tu, coder_.levels(), [&](int) { return coded.cbf; }, costs.qp(), grid, tree,
        args.unfiltered);
    tu.each([&](const Group& group) { args.levels[tree].copy_slot(coder_.levels(), group.slot); });
    commit(args, cu, PredMode::intra, mode, coded.cbf,
           coded.bits + likely.bits_of(mode) + 2 * whole_bit);
    return true;
  }

  /// The cells along the column to the left, the corner, and those along the row above.
  static FL_CODE void await_neighbours(const Args& args, Node cu) {
    const IntraEdges::Reach reach = IntraEdges::reach_of(args.grid, cu);
    await(17, [&](int i) -> const uint8_t* {
      const int along = 8 * (i % 8);
      if (i < 8)
        return along < reach.left ? &args.reconstructed.at(cu.x - 1, cu.y + along) : nullptr;
      if (i < 16)
        return along < reach.top ? &args.reconstructed.at(cu.x + along, cu.y - 1) : nullptr;
      return reach.left > 0 && reach.top > 0 ? &args.reconstructed.at(cu.x - 1, cu.y - 1) : nullptr;
    });
  }

  /// The rivals are the mode, the angles beside it and the most probable modes.
  FL_CODE int recheck(const Grid& grid, const CellCost& measure, Node cu,
                      const MostProbableModes& likely, int mode) {
    const auto rival = [&](int i) {
      if (i >= 3) return i == 3 ? likely.modes[0] : i == 4 ? likely.modes[1] : likely.modes[2];
      return mode > intra_dc ? 2 + (mode + 30 + i) % 33 : i < 2 ? i : intra_horizontal;
    };
    TreeTeam::each(rivals, [&](int i) { rival_costs_[i] = likely.bits_of(rival(i)); });
    TreeTeam::each(rivals * cu.cells(), [&](int task) {
      atomic_add(rival_costs_[task % rivals],
                 mode_costs_.of(grid, measure, edges_, cu.first_cell() + task / rivals, cu.log2,
                                rival(task % rivals)));
    });
    int best = 0;
    for (int i = 1; i < rivals; ++i) best = rival_costs_[i] < rival_costs_[best] ? i : best;
    return rival(best);
  }

  /// 7.3.8.7: the rows of luma, of Cb and of Cr.
  static FL_CODE void code_pcm(const Args& args, Node tree, Node cu) {
    const int luma = 64 * cu.cells();
    TreeTeam::each(luma * 3 / 2, [&](int i) {
      const int plane = i < luma ? 0 : 4 * i / luma - 3;
      const int shift = subsampling(plane);
      const int side = cu.size() >> shift;
      const int x = (cu.x >> shift) + i % side;
      const int y = (cu.y >> shift) + i / side % side;
      const Sample sample = *args.unfiltered[plane].at(x, y) = *args.source[plane].at(x, y);
      args.levels[tree].levels[slots_in_cell * cu.first_cell() + i / 16][i % 16] =
          static_cast<int16_t>(sample);
    });
    commit(args, cu, PredMode::pcm, intra_dc, 0, pcm_bits(args.grid, cu));
  }

  static FL_CODE void commit(const Args& args, Node cu, PredMode mode, int intra_mode, int cbf,
                             int bits) {
    TreeTeam::each(cu.cells(), [&](int i) {
      args.cells[cu.cell(i)] = Cell::intra(mode, cu.log2, intra_mode, cbf);
      if (i == 0) args.standings[cu].bits = bits;
    });
  }

  int ticket_;
  Cell cells_[cells_in_tree];
  int rival_costs_[rivals];
  IntraModeCosts mode_costs_;
  IntraEdges edges_;
  ResidualCoder coder_;
};

}  // namespace fl::hevc
