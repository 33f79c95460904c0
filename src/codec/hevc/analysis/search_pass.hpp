#pragma once

#include <algorithm>

#include "codec/common/lowres.hpp"
#include "codec/hevc/analysis/cell_cost.hpp"
#include "codec/hevc/analysis/mv_table.hpp"
#include "codec/hevc/analysis/qpel_planes.hpp"
#include "codec/hevc/parameters.hpp"

namespace fl::hevc {

/// Motion estimation (ME): finds an mv for a tree, for its quarters and for their cells, and starts
/// its MvTable with them. All trees are searched at once, so none knows its neighbours' mvs.
class SearchMotion {
 public:
  struct Args {
    Grid grid;
    Parameters parameters;
    RateInput rate;
    const RateState* rate_state;
    ConstSamplePlane source;
    ConstQpelPlanes reference;
    const Mv* lowres_mvs;
    Collocated<const Mv> collocated;
    TreeMap<MvTable> tables;
    TreeMap<uint8_t> noisy;
    CellMap<Cell> cells;  ///< Each gets the mv of its 16x16.
  };

  static constexpr int threads = 32;
  static int count(const Args& args) { return args.grid.count(log2_tree); }

  FL_CODE void run(const Args& args, int item) {
    const Node tree = args.grid.node(item, log2_tree);
    // This picture's QP is not chosen yet. With a bitrate, that of the picture before is near it.
    const Costs costs(args.rate.bitrate > 0 ? args.rate_state->inter_rc_qp : args.rate.qp);
    const CellCost measure(costs);
    source_.load<Warp>(args.source, tree, args.grid.depth);
    const int smallest = args.parameters.search_cells ? log2_cell : 4;
    FL_NO_UNROLL
    for (int log2 = log2_tree; log2 >= smallest; --log2) search({args, tree, measure, log2});

    MvTable& table = args.tables[tree];
    const bool noisy = is_noisy(args, tree, costs);
    Warp::once([&] {
      table.count = 0;
      args.noisy[tree] = noisy ? 1 : 0;
    });
    offers_.add(table, most_found, [&](int i) {
      const int log2 = i == 0 ? 5 : i < 5 ? 4 : 3;
      const int node = i == 0 ? 0 : i < 5 ? i - 1 : i - 5;
      const bool found = log2 >= smallest && node < cells_in_tree;
      return found ? mv_of(log2, node) : no_mv();
    });
    Warp::each(cells_in_tree, [&](int i) {
      if (args.grid.starts_inside(tree.cell(i)))
        args.cells[tree.cell(i)] = Cell::inter(mv_of(4, i / 4), 4, false);
    });
  }

 private:
  static constexpr int tries = 8;
  /// The rest of the table is for the neighbours' mvs.
  static constexpr int most_found = 12;

  /// All nodes of one size are searched together.
  struct Level {
    const Args& args;
    Node tree;
    const CellCost& measure;
    int log2;

    constexpr int cells() const { return Node{0, 0, log2}.cells(); }
    constexpr int nodes() const { return cells_in_tree / cells(); }
  };

  FL_CODE Mv& mv_of(int log2, int node) { return mvs_[log2 - log2_cell][node]; }

  FL_CODE int& least_of(int log2, int node) { return least_[log2 - log2_cell][node]; }

  FL_CODE bool is_noisy(const Args& args, Node tree, const Costs& costs) {
    const auto sum = [&](auto term) {
      return static_cast<int>(Warp::sum(cells_in_tree, [&](int i) {
        return args.grid.starts_inside(tree.cell(i)) ? term(i) : 0;
      }));
    };
    const int inter_sad = sum([&](int i) {
      return cell_sad(source_.cell(i),
                      args.reference.prediction(args.grid, tree.cell(i), mv_of(4, i / 4)));
    });
    const int intra_sad = sum([&](int i) { return cell_roughness(source_.cell(i)); });
    return costs.is_noise(intra_sad, inter_sad, sum([](int) { return 1; }));
  }

  /// The mv that a node's is likely to be sent against.
  FL_CODE Mv anchor(const Level& level, int node) {
    if (level.log2 < log2_tree) return mv_of(level.log2 + 1, node / 4);
    return before(level.args, level.tree.x, level.tree.y);
  }

  static FL_CODE Mv before(const Args& args, int x, int y) {
    const Mv mv =
        args.collocated.at(clamp(x, 0, args.grid.width - 1), clamp(y, 0, args.grid.height - 1));
    return mv == no_mv() ? Mv(0, 0) : mv;
  }

  /// The anchor, no motion, the nearest three lowres mvs, and three of the picture before. A cell
  /// has those of the nearest 16x16s instead, now and before.
  FL_CODE Mv seed(const Level& level, int node, int i) {
    const Node at = level.tree.cell(node * level.cells()).resized(level.log2);
    const auto towards = [&](int own) {
      return (own & 16) != 0 || level.log2 == log2_tree ? 1 : -1;
    };
    if (i == 0) return anchor(level, node);
    if (level.log2 == log2_cell) {
      const Node other{at.x + (i & 1) * ((at.x & 8) * 2 - 8),
                       at.y + (i >> 1 & 1) * ((at.y & 8) * 2 - 8), log2_cell};
      return i < 4 && level.tree.holds(other.x, other.y) ? mv_of(4, other.first_cell() / 4)
                                                         : before(level.args, other.x, other.y);
    }
    if (i == 1) return {0, 0};
    if (i >= 5) {
      return before(level.args, at.x + (i == 6) * towards(at.x) * at.size(),
                    at.y + (i == 7) * towards(at.y) * at.size());
    }
    const LowresGrid lowres(level.args.grid.mbs());
    const int x = clamp((at.x >> log2_tree) + (i == 3) * towards(at.x), 0, lowres.width - 1);
    const int y = clamp((at.y >> log2_tree) + (i == 4) * towards(at.y), 0, lowres.height - 1);
    return level.args.lowres_mvs[y * lowres.width + x];
  }

  /// From the best seed, squares that shrink from two samples to a quarter. The widest is repeated
  /// while it helps, as the seeds may be several samples off.
  FL_CODE void search(const Level& level) {
    const auto start = [&](int node) {
      // A part of a node that was predicted well keeps its mv.
      const bool is_root = level.log2 == log2_tree;
      const int parent = is_root ? 0 : least_of(level.log2 + 1, node / 4);
      const int good_enough = (level.log2 == 4 ? 150 : 60) * whole_bit;
      const bool wanted = is_root || parent > good_enough;
      least_of(level.log2, node) = wanted ? INT32_MAX : -1;
      if (!wanted) mv_of(level.log2, node) = mv_of(level.log2 + 1, node / 4);
      return wanted;
    };
    if (Warp::sum(level.nodes(), start) == 0) return;
    improve(level, [&](int node, int i) { return seed(level, node, i); });
    FL_NO_UNROLL
    for (int distance = level.log2 == log2_cell ? fpel : 2 * fpel, repeats = 2; distance >= qpel;) {
      const bool moved = improve(
          level, [&](int node, int i) { return step_from(mv_of(level.log2, node), i, distance); });
      if (!moved || distance < 2 * fpel || repeats-- <= 0) distance /= 2;
    }
  }

  /// Tries `trial(node, 0)` to `trial(node, 7)` for each node. Returns whether any did better.
  template <class Trial>
  FL_CODE bool improve(const Level& level, Trial trial) {
    constexpr int farthest = 2048 * fpel;
    const Grid& grid = level.args.grid;
    Warp::each(tries * level.nodes(), [&](int task) {
      const int node = task / tries;
      const Mv mv =
          max_mv(min_mv(trial(node, task % tries), {farthest, farthest}), {-farthest, -farthest});
      const Mv mvp = anchor(level, node);
      trials_[node][task % tries] = mv;
      costs_[node][task % tries] = mv == mvp ? 0 : mvd_bits(mv, mvp) / 2;
    });
    Warp::each(tries * cells_in_tree, [&](int task) {
      const int cell = task % cells_in_tree;
      const int node = cell / level.cells();
      const Mv mv = trials_[node][task / cells_in_tree];
      if (!grid.starts_inside(level.tree.cell(cell)) || least_of(level.log2, node) < 0) return;
      const auto prediction = level.args.reference.prediction(grid, level.tree.cell(cell), mv);
      atomic_add(costs_[node][task / cells_in_tree],
                 level.measure.by_sad(source_.cell(cell), prediction));
    });
    const auto improves = [&](int node) {
      int& least = least_of(level.log2, node);
      const int former = least;
      for (int i = 0; i < tries; ++i) {
        if (costs_[node][i] >= least) continue;
        least = costs_[node][i];
        mv_of(level.log2, node) = trials_[node][i];
      }
      return least < former;
    };
    return Warp::sum(level.nodes(), improves) > 0;
  }

  TreeLuma source_;
  Mv mvs_[3][cells_in_tree];         ///< By the size of the nodes.
  int least_[3][cells_in_tree];      ///< Their costs, or -1 for a node that is not searched.
  Mv trials_[cells_in_tree][tries];  ///< These two are by the nodes of the present level.
  int costs_[cells_in_tree][tries];
  MvOffers offers_;
};

}  // namespace fl::hevc
