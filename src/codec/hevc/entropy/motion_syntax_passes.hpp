#pragma once

#include "codec/hevc/reconstruction/mv_prediction.hpp"

namespace fl::hevc {

/// Once every mv is final, finds how each of a CTB's is sent, and which CUs are skipped. Four trees
/// that have one mv and no residual become one CU.
class DeriveMotionSyntax {
 public:
  struct Args {
    Grid grid;
    Collocated<const Mv> collocated;
    CellMap<const Standing> standings;
    CellMap<Cell> cells;
    int* estimated_bits;  ///< Of each CTB, in whole bits, for rate control.
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return args.grid.count(log2_ctb); }

  FL_CODE void run(const Args& args, int item) {
    const Grid& grid = args.grid;
    const Node ctb = grid.node(item, log2_ctb);
    const bool joins = grid.fits(ctb) && is_uniform(args, ctb);
    const int bits = static_cast<int>(Warp::sum(ctb.cells(), [&](int i) {
      const Node at = ctb.cell(i);
      if (!grid.starts_inside(at)) return 0;
      Cell& cell = args.cells[at];
      if (joins) cell.log2_cu = log2_ctb;
      const Node cu = at.resized(cell.log2_cu);
      if (cell.is_inter()) derive(args, cu, cell);
      return at.starts(cu.log2) ? args.standings[cu].bits : 0;
    }));
    Warp::once([&] { args.estimated_bits[item] = (bits + whole_bit / 2) / whole_bit; });
  }

 private:
  static FL_CODE MvSyntax syntax_of(const Args& args, Node cu, Mv mv) {
    const auto motion_at = [&](Point at) { return args.cells.at(at.x, at.y).motion(); };
    return MvCandidates(cu, MvSources::of(args.grid, cu, args.collocated), motion_at).syntax_of(mv);
  }

  static FL_CODE bool is_uniform(const Args& args, Node ctb) {
    const Mv mv = args.cells[ctb].motion();
    const auto differs = [&](int i) {
      const Cell& cell = args.cells[ctb.cell(i)];
      return cell.motion() != mv || cell.cbf != 0 || cell.log2_cu != log2_tree;
    };
    if (mv == no_mv() || Warp::sum(ctb.cells(), differs) > 0) return false;
    // The whole has other candidates than its first quarter.
    const auto merges = [&](int i) {
      return syntax_of(args, ctb.resized(log2_ctb - i), mv).merged ? 1 << i : 0;
    };
    return Warp::sum(2, merges) != 2;
  }

  static FL_CODE void derive(const Args& args, Node cu, Cell& cell) {
    const MvSyntax syntax = syntax_of(args, cu, cell.mv);
    cell.merged = syntax.merged;
    cell.skipped = syntax.merged && !cell.has_residual();
    cell.candidate = static_cast<uint8_t>(syntax.candidate);
    cell.mvd = syntax.mvd;
  }
};

/// Keeps a picture's motion for the next one.
struct KeepMotion {
  struct Args {
    Grid grid;
    CellMap<const Cell> cells;
    Collocated<Mv> collocated;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return args.grid.count(4); }

  static FL_CODE void run(const Args& args, int item) {
    const Node node = args.grid.node(item, 4);
    args.collocated[node] = args.cells[node].motion();
  }
};

/// After a repeat, that is the collocated picture, and all its mvs are 0.
struct AllowForRepeats {
  struct Args {
    Grid grid;
    bool repeated;
    Collocated<Mv> collocated;
  };

  static constexpr int threads = 1;
  static int count(const Args& args) { return args.grid.count(4); }

  static FL_CODE void run(const Args& args, int item) {
    if (args.repeated) args.collocated.values[item] = {0, 0};
  }
};

}  // namespace fl::hevc
