#pragma once

#include <algorithm>

#include "codec/hevc/costs.hpp"
#include "codec/hevc/reconstruction/sao.hpp"

namespace fl::hevc {

/// The errors of a CTB's deblocked samples, by plane and bin, from which the worth of any offsets
/// follows.
struct SaoStatistics {
  struct alignas(8) Bin {
    int count;
    int sum;  ///< Of the source less the samples.

    /// How an offset changes the SSD.
    constexpr int change(int offset) const { return offset * (count * offset - 2 * sum); }
  };

  Bin bins[3][sao_bins];
  Sao own;   ///< The best for this CTB alone,
  int cost;  ///< and its cost, against that of no offsets and no bits.
};

/// Turns a change of the SSD into a cost.
struct SaoCosts {
  Costs costs;
  int depth;

  FL_CODE int of(int plane, int change) const {
    // In 1/64. Later pictures inherit the gain, and chroma has a finer quantiser.
    const int weight = plane == 0 ? 90 : 220;
    return clamp(costs.of_ssd(int64_t{change} * weight >> 2 * (depth - 8)), -impossible / 16,
                 impossible / 16);
  }
};

/// When FFmpeg 5.1 takes wavefronts on several threads, its SAO ignores that it may look into
/// another slice. So CTBs that touch one keep to offsets that do not cross rows.
constexpr bool touches_another_slice(const Grid& grid, int ctb_y) {
  const int below = ctb_y + (1 << log2_ctb);
  return (ctb_y > 0 && grid.starts_slice(ctb_y)) ||
         (below < grid.height && grid.starts_slice(below));
}

/// Gathers a CTB's SaoStatistics.
class MeasureSao {
 public:
  struct Args {
    Grid grid;
    const RateDecision* decision;
    ConstPicture source;
    ConstPicture deblocked;
    CtbMap<SaoStatistics> statistics;
  };

  static constexpr int threads = 128;
  static int count(const Args& args) { return args.grid.count(log2_ctb); }

  FL_CODE void run(const Args& args, int item) {
    const Node ctb = args.grid.node(item, log2_ctb);
    const SaoCosts costs{Costs(args.decision->rc_qp), args.grid.depth};
    SaoStatistics& found = args.statistics[ctb];
    Block::each(3 * sao_bins, [&](int i) { bins_[i / sao_bins][i % sao_bins] = {}; });
    Block::each(slots_in_cell * ctb.cells(), [&](int i) {
      const int plane = std::max(i / 64 - 3, 0);
      const int shift = subsampling(plane);
      const Point offset =
          plane == 0 ? Point{i % 16 * 4, i / 16 * 4} : Point{i % 8 * 4, i % 64 / 8 * 4};
      if (args.grid.holds(ctb.x + (offset.x << shift), ctb.y + (offset.y << shift)))
        gather(args, plane, {(ctb.x >> shift) + offset.x, (ctb.y >> shift) + offset.y});
    });
    Block::each(3 * sao_bins, [&](int i) {
      found.bins[i / sao_bins][i % sao_bins] = bins_[i / sao_bins][i % sao_bins];
      choose_offset(costs, i / sao_bins, i % sao_bins);
    });
    Block::each_warp([&](int warp) {
      if (warp < 3) choose_bands(warp);
    });
    Block::each(2, [&](int chroma) {
      costs_[chroma] =
          choose_type(chroma, 1 + 2 * chroma, !touches_another_slice(args.grid, ctb.y), found.own);
    });
    Block::once([&] {
      found.own.merge = SaoMerge::none;
      found.cost = costs_[0] + costs_[1];
    });
  }

 private:
  using Block = Team<threads>;

  struct Offer {
    int offset;
    int cost;
  };

  FL_CODE void gather(const Args& args, int plane, Point at) {
    const SaoWindow window(args.grid, args.deblocked, plane, at);
    // A *tally* has a sum of errors, and below it their count.
    constexpr int count_bits = 5;
    Tile source;
    load_tile(args.source[plane].at(at.x, at.y), source, args.source[plane].pitch);
    const auto tally_of = [&](int i) {
      return (source[i / 4][i % 4] - window.sample(i)) * (1 << count_bits) + 1;
    };
    const auto add = [&](int bin, int tally) {
      if (tally == 0) return;
      atomic_add(bins_[plane][bin].count, tally & ((1 << count_bits) - 1));
      atomic_add(bins_[plane][bin].sum, tally >> count_bits);
    };
    FL_UNROLL
    for (int edge_class = 0; edge_class < 4; ++edge_class) {
      // The sums of each tally times its shape, to the powers 1 to 4, tell those of each shape.
      int moments[4] = {};
      FL_UNROLL
      for (int i = 0; i < 16; ++i) {
        const int shape = window.shape(i, edge_class);
        const int square = shape * shape;
        const int odd = shape * tally_of(i);
        const int even = square * tally_of(i);
        moments[0] += odd;
        moments[1] += even;
        moments[2] += square * odd;
        moments[3] += square * even;
      }
      const int outer_difference = (moments[2] - moments[0]) / 6;
      const int outer_sum = (moments[3] - moments[1]) / 12;
      const int inner_difference = moments[0] - 2 * outer_difference;
      const int inner_sum = moments[1] - 4 * outer_sum;
      add(4 * edge_class, (outer_sum - outer_difference) / 2);
      add(4 * edge_class + 1, (inner_sum - inner_difference) / 2);
      add(4 * edge_class + 2, (inner_sum + inner_difference) / 2);
      add(4 * edge_class + 3, (outer_sum + outer_difference) / 2);
    }
    int run = 0;  // Of samples in one band.
    FL_UNROLL
    for (int i = 0; i < 16; ++i) {
      run += tally_of(i);
      if (i < 15 && window.band_bin(i + 1) == window.band_bin(i)) continue;
      add(window.band_bin(i), run);
      run = 0;
    }
  }

  /// An edge's offset may only smooth.
  FL_CODE void choose_offset(const SaoCosts& costs, int plane, int bin) {
    const SaoStatistics::Bin errors = bins_[plane][bin];
    const bool is_band = bin >= sao_edge_bins;
    const int sign = (is_band ? errors.sum < 0 : bin % 4 >= 2) ? -1 : 1;
    Offer best{0, whole_bit};
    for (int size = 1; size <= max_sao_offset(costs.depth) &&
                       errors.change(sign * size) < errors.change(sign * (size - 1));
         ++size) {
      const int cost =
          costs.of(plane, errors.change(sign * size)) + whole_bit * (size + (is_band ? 2 : 1));
      if (cost < best.cost) best = {sign * size, cost};
    }
    offers_[plane][bin] = best;
  }

  /// Of the four bins from that one.
  FL_CODE int cost_from(int plane, int bin) const {
    return offers_[plane][bin].cost + offers_[plane][bin + 1].cost + offers_[plane][bin + 2].cost +
           offers_[plane][bin + 3].cost;
  }

  FL_CODE void choose_bands(int plane) {
    const auto cost = [&](int i) { return impossible + cost_from(plane, sao_edge_bins + i); };
    const int best = Warp::best(sao_bins - sao_edge_bins - 3, cost).index;
    Warp::once([&] { best_bands_[plane] = sao_edge_bins + best; });
  }

  /// For planes that share a type. Returns the cost.
  FL_CODE int choose_type(int first_plane, int end_plane, bool may_cross_rows, Sao& sao) const {
    int least = whole_bit;
    for (int plane = first_plane; plane < end_plane; ++plane) sao.planes[plane] = {};
    for (int type = 0; type < 5; ++type) {  // The edge classes, and then bands.
      if (type > 0 && type < 4 && !may_cross_rows) continue;
      const auto first_bin = [&](int plane) { return type < 4 ? 4 * type : best_bands_[plane]; };
      int cost = whole_bit * (type < 4 ? 4 : 2 + 5 * (end_plane - first_plane));
      for (int plane = first_plane; plane < end_plane; ++plane)
        cost += cost_from(plane, first_bin(plane));
      if (cost >= least) continue;
      least = cost;
      for (int plane = first_plane; plane < end_plane; ++plane) {
        SaoOffsets& chosen = sao.planes[plane] = {true, static_cast<uint8_t>(first_bin(plane)), {}};
        for (int k = 0; k < 4; ++k)
          chosen.offsets[k] = static_cast<int8_t>(offers_[plane][chosen.first_bin + k].offset);
      }
    }
    return least;
  }

  SaoStatistics::Bin bins_[3][sao_bins];
  Offer offers_[3][sao_bins];
  int best_bands_[3];
  int costs_[2];
};

/// Goes along a row of CTBs, and gives each its own offsets or a neighbour's. It is run for the
/// even rows and then for the odd ones, which can also merge upwards.
class MergeSao {
 public:
  struct Args {
    Grid grid;
    int parity;
    const RateDecision* decision;
    CtbMap<const SaoStatistics> statistics;
    CtbMap<Sao> saos;
  };

  static constexpr int threads = 256;
  static int count(const Args& args) { return (args.grid.down(log2_ctb) + 1) / 2; }

  FL_CODE void run(const Args& args, int item) {
    const int y = (2 * item + args.parity) << log2_ctb;
    const SaoCosts costs{Costs(args.decision->rc_qp), args.grid.depth};
    for (int x = 0; args.grid.holds(x, y); x += most_ctbs << log2_ctb) {
      const int ctbs = std::min(args.grid.across(log2_ctb) - (x >> log2_ctb), int{most_ctbs});
      const SaoStatistics* const statistics = &args.statistics.at(x, y);
      Block::each_unrolled<most_ctbs * 3 * sao_bins>([&](int i) {
        const int ctb = i / (3 * sao_bins);
        const int plane = i / sao_bins % 3;
        bins_[ctb][plane][i % sao_bins] =
            statistics[std::min(ctb, ctbs - 1)].bins[plane][i % sao_bins];
      });
      Block::each(ctbs, [&](int ctb) {
        chosen_[ctb] = statistics[ctb].own;
        costs_[ctb] = statistics[ctb].cost + whole_bit;
        if (args.parity == 0) return;
        Sao above = (&args.saos.at(x, y - 1))[ctb];
        const bool crosses_rows = above.planes[0].crosses_rows() || above.planes[1].crosses_rows();
        if (crosses_rows && touches_another_slice(args.grid, y)) return;
        above.merge = SaoMerge::up;
        int cost = 2 * whole_bit;
        FL_UNROLL
        for (int i = 0; i < offsets; ++i) cost += cost_of(costs, ctb, above, i);
        if (cost > costs_[ctb]) return;
        chosen_[ctb] = above;
        costs_[ctb] = cost;
      });
      Block::each_warp([&](int warp) {
        if (warp == 0) merge_leftwards(costs, ctbs, x == 0);
      });
      Block::each(ctbs, [&](int ctb) { (&args.saos.at(x, y))[ctb] = chosen_[ctb]; });
    }
  }

 private:
  using Block = Team<threads>;
  /// So many are in shared memory at once, as the walk along them should not wait for loads.
  static constexpr int most_ctbs = 17;
  static constexpr int offsets = 3 * 4;

  /// Of one of the offsets, if a CTB had them.
  FL_CODE int cost_of(const SaoCosts& costs, int ctb, const Sao& sao, int i) const {
    const SaoOffsets& plane = sao.planes[i / 4];
    return costs.of(i / 4, bins_[ctb][i / 4][plane.first_bin + i % 4].change(plane.offsets[i % 4]));
  }

  FL_CODE void merge_leftwards(const SaoCosts& costs, int ctbs, bool at_start) {
    for (int ctb = 0; ctb < ctbs; ++ctb) {
      const auto cost = [&](int i) { return cost_of(costs, ctb, latest_, i); };
      const bool merges =
          (ctb > 0 || !at_start) && static_cast<int>(Warp::sum(offsets, cost)) <= costs_[ctb];
      Warp::once([&] {
        if (merges) latest_.merge = SaoMerge::left;
        merges ? chosen_[ctb] = latest_ : latest_ = chosen_[ctb];
      });
    }
  }

  SaoStatistics::Bin bins_[most_ctbs][3][sao_bins];
  Sao chosen_[most_ctbs];
  int costs_[most_ctbs];
  Sao latest_;
};

}  // namespace fl::hevc
