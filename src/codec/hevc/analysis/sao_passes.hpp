#pragma once

#include <algorithm>

#include "codec/hevc/costs.hpp"
#include "codec/hevc/reconstruction/sao.hpp"

namespace fl::hevc {

/// The errors of a CTB's deblocked samples, by plane and bin, from which the worth of any offsets
/// follows.
struct SaoStatistics {
  struct Bin {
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
    Block::each(
        2, [&](int chroma) { costs_[chroma] = choose_type(chroma, 1 + 2 * chroma, found.own); });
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
    int errors[16];
    FL_UNROLL
    for (int i = 0; i < 16; ++i)
      errors[i] = *args.source[plane].at(at.x + i % 4, at.y + i / 4) - window.sample(i);
    const auto add = [&](int bin, int count, int sum) {
      if (count == 0) return;
      atomic_add(bins_[plane][bin].count, count);
      atomic_add(bins_[plane][bin].sum, sum);
    };
    FL_UNROLL
    for (int edge_class = 0; edge_class < 4; ++edge_class) {
      // Each category has a quarter of these two. The bias keeps its sum above 0.
      constexpr int bias = 1024;
      uint32_t counts = 0;
      uint64_t sums = 0;
      FL_UNROLL
      for (int i = 0; i < 16; ++i) {
        const int category = window.category(i, edge_class);
        const uint32_t counted = category < 0 ? 0 : 1;
        counts += counted << 8 * (category & 3);
        sums += uint64_t{counted * (errors[i] + bias)} << 16 * (category & 3);
      }
      FL_UNROLL
      for (int k = 0; k < 4; ++k) {
        const int count = sample_of(counts, k);
        add(4 * edge_class + k, count, static_cast<int>(sums >> 16 * k & 0xffff) - bias * count);
      }
    }
    SaoStatistics::Bin run{};  // Of samples in one band.
    FL_UNROLL
    for (int i = 0; i < 16; ++i) {
      run = {run.count + 1, run.sum + errors[i]};
      if (i < 15 && window.band_bin(i + 1) == window.band_bin(i)) continue;
      add(window.band_bin(i), run.count, run.sum);
      run = {};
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

  /// For planes that share a type. Returns the cost.
  FL_CODE int choose_type(int first_plane, int end_plane, Sao& sao) const {
    const auto cost_from = [&](int plane, int bin) {
      return offers_[plane][bin].cost + offers_[plane][bin + 1].cost +
             offers_[plane][bin + 2].cost + offers_[plane][bin + 3].cost;
    };
    const auto best_band = [&](int plane) {
      int best = sao_edge_bins;
      for (int bin = best + 1; bin + 4 <= sao_bins; ++bin)
        best = cost_from(plane, bin) < cost_from(plane, best) ? bin : best;
      return best;
    };
    int least = whole_bit;
    for (int plane = first_plane; plane < end_plane; ++plane) sao.planes[plane] = {};
    for (int type = 0; type < 5; ++type) {  // The edge classes, and then bands.
      const auto first_bin = [&](int plane) { return type < 4 ? 4 * type : best_band(plane); };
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

  static constexpr int threads = 32;
  static int count(const Args& args) { return (args.grid.down(log2_ctb) + 1) / 2; }

  FL_CODE void run(const Args& args, int item) {
    const int y = (2 * item + args.parity) << log2_ctb;
    const SaoCosts costs{Costs(args.decision->rc_qp), args.grid.depth};
    for (int x = 0; args.grid.holds(x, y); x += 1 << log2_ctb) {
      const SaoStatistics& statistics = args.statistics.at(x, y);
      const auto cost_of = [&](const Sao& sao) {
        return static_cast<int>(Warp::sum(12, [&](int i) {
          const SaoOffsets& plane = sao.planes[i / 4];
          return costs.of(
              i / 4, statistics.bins[i / 4][plane.first_bin + i % 4].change(plane.offsets[i % 4]));
        }));
      };
      const int left = x > 0 ? cost_of(latest_) : impossible;
      const int up =
          args.parity == 1 ? cost_of(args.saos.at(x, y - 1)) + 2 * whole_bit : impossible;
      const int own = statistics.cost + whole_bit;
      Warp::once([&] {
        const SaoMerge merge = left <= std::min(up, own) ? SaoMerge::left
                               : up <= own               ? SaoMerge::up
                                                         : SaoMerge::none;
        if (merge != SaoMerge::left)
          latest_ = merge == SaoMerge::up ? args.saos.at(x, y - 1) : statistics.own;
        latest_.merge = merge;
        args.saos.at(x, y) = latest_;
      });
    }
  }

 private:
  Sao latest_;
};

}  // namespace fl::hevc
