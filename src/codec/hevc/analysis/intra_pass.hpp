#pragma once

#include <algorithm>

#include "codec/hevc/analysis/intra_offer.hpp"
#include "codec/hevc/parameters.hpp"
#include "codec/hevc/reconstruction/intra_prediction.hpp"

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
    const int rows_in_slice = grid.ctb_rows_in_slice();
    while (true) {
      // Tickets go along diagonals of CTBs, each two to the left of that above it in its slice.
      TreeTeam::once([&] { ticket_ = atomic_add(args.totals->next_ticket, 1); });
      const int diagonal = small_quotient(ticket_ / 4, rows);
      if (diagonal >= grid.across(log2_ctb) + 2 * (std::min(rows, rows_in_slice) - 1)) return;
      const int row = ticket_ / 4 - diagonal * rows;
      const int column = diagonal - 2 * (row & (rows_in_slice - 1));
      const Node tree = Node{column * 64, row * 64, log2_ctb}.quarter(ticket_ % 4);
      if (grid.holds(tree.x, tree.y)) code_tree(args, tree);
    }
  }

 private:
  /// Of a CU, with its mode, for rate control.
  static constexpr int header_bits = 6 * whole_bit;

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
                                                : Cell::inter({0, 0}, log2_cell, false);
      if (log2 > 0 && cells_[i].is_inter()) raise_flag(args.reconstructed[at]);
      return !cells_[i].is_inter();
    });
    if (!any) return;
    coder_.start(args.costs.at(args.grid, tree), args.grid.depth);
    coder_.load_source(args.source, tree);
    edges_.locate(args.grid, tree, [&](int i) { return cells_[i].log2_cu; });
    Node done{};
    FL_NO_UNROLL
    for (int i = 0; i < cells_in_tree; i += Node{0, 0, cells_[i].log2_cu}.cells()) {
      const Cell cell = cells_[i];
      if (cell.is_inter()) continue;
      const Node cu = tree.cell(i).resized(cell.log2_cu);
      TreeTeam::each_warp([&](int warp) {
        if (warp == 0) await_neighbours(args, tree, cu);
        if (warp == 1 && done.log2 > 0) announce_border(args, tree, done);
      });
      if (cell.mode == PredMode::pcm || !code_cu(args, tree, cu, cell.intra_mode))
        code_pcm(args, tree, cu);
      done = cu;
    }
    TreeTeam::each_warp([&](int warp) {
      if (warp == 0) announce_border(args, tree, done);
    });
    TreeTeam::each(slots_in_tree, [&](int slot) {
      const Cell cell = cells_[slot / slots_in_cell];
      if (cell.mode == PredMode::intra)
        coder_.levels().publish(Group(slot, cell.log2_cu, cell.intra_mode), args.levels[tree]);
      if (!cell.is_inter() && slot % slots_in_cell == 0)
        args.cells[tree.cell(slot / slots_in_cell)] = cell;
    });
  }

  /// Returns false if the CU would be larger than its samples.
  FL_CODE bool code_cu(const Args& args, Node tree, Node cu, int mode) {
    const Grid& grid = args.grid;
    edges_.load(grid, args.unfiltered, cu, cu.log2);
    const auto tu = tu_set([&](int slot) { return Group(slot, cu.log2, mode); },
                           [&](int cell) { return (cell & -cu.cells()) == cu.first_cell(); });
    tu.each([&](const Group& group) {
      Tile tile;
      edges_.predict(grid, group, mode, tile);
      coder_.set_prediction(group, tile);
    });
    coder_.code(tu, grid.depth);
    const Outcome coded = coder_.outcome(cu.first_cell(), cu.log2);
    if (coded.bits > pcm_bits(grid, cu)) return false;

    coder_.reconstruct(
        tu, coder_.levels(), [&](int) { return coded.cbf; }, grid, tree, args.unfiltered);
    commit(args, cu, PredMode::intra, mode, coded.cbf, coded.bits + header_bits);
    return true;
  }

  /// The cells of other trees along the column to the left, the corner, and the row above.
  FL_CODE void await_neighbours(const Args& args, Node tree, Node cu) const {
    if (cu.x > tree.x && cu.y > tree.y) return;
    const IntraEdges::Reach reach = edges_.reach_of(cu);
    await(17, [&](int i) -> const uint8_t* {
      const int along = 8 * (i % 8);
      const int x = i < 8 || i == 16 ? cu.x - 1 : cu.x + along;
      const int y = i < 8 ? cu.y + along : cu.y - 1;
      const bool is_read = i < 8    ? along < reach.left
                           : i < 16 ? along < reach.top
                                    : reach.left > 0 && reach.top > 0;
      return is_read && !tree.holds(x, y) ? &args.reconstructed.at(x, y) : nullptr;
    });
  }

  /// Other trees read only the cells to the right and at the bottom.
  static FL_CODE void announce_border(const Args& args, Node tree, Node cu) {
    Warp::each(cu.cells(), [&](int i) {
      const Node cell = cu.cell(i);
      if (!tree.holds(cell.x + 8, cell.y + 8)) raise_flag(args.reconstructed[cell]);
    });
  }

  /// 7.3.8.7: the rows of luma, of Cb and of Cr.
  FL_CODE void code_pcm(const Args& args, Node tree, Node cu) {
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

  FL_CODE void commit(const Args& args, Node cu, PredMode mode, int intra_mode, int cbf, int bits) {
    TreeTeam::each(cu.cells(), [&](int i) {
      cells_[cu.first_cell() + i] = Cell::intra(mode, cu.log2, intra_mode, cbf);
      if (i == 0) args.standings[cu].bits = bits;
    });
  }

  int ticket_;
  Cell cells_[cells_in_tree];
  IntraEdges edges_;
  ResidualCoder coder_;
};

}  // namespace fl::hevc
