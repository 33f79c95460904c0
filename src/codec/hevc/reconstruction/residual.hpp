#pragma once

#include <array>

#include "codec/hevc/reconstruction/levels.hpp"
#include "codec/hevc/reconstruction/rdoq.hpp"

namespace fl::hevc {

/// A thread for each slot.
using TreeTeam = Team<slots_in_tree>;

/// What coding the residual of some TUs came to.
struct Outcome {
  int cost;
  int bits;
  int bare;  ///< The cost without any residual.
  int cbf;   ///< A bit for each plane.

  constexpr Outcome operator+(Outcome other) const {
    return {cost + other.cost, bits + other.bits, bare + other.bare, cbf | other.cbf};
  }
};

/// The TUs that one step works on. `group_at(slot)` gives the Group, and `wanted(first_cell)`
/// whether its TU is among them.
template <class GroupAt, class Wanted>
struct TuSet {
  GroupAt group_at;
  Wanted wanted;

  template <class Task>
  FL_CODE void each(Task task) const {
    TreeTeam::each(slots_in_tree, [&](int slot) {
      if (wanted(slot / slots_in_cell)) task(group_at(slot));
    });
  }
};

template <class GroupAt, class Wanted>
FL_CODE TuSet<GroupAt, Wanted> tu_set(GroupAt group_at, Wanted wanted) {
  return {group_at, wanted};
}

/// Takes any TUs of a tree, all at once, from their prediction to their levels, and back to
/// samples.
class ResidualCoder {
 public:
  FL_CODE void start(const Costs& costs, int depth) {
    TreeTeam::each(2, [&](int chroma) {
      quantisers_[chroma] = Quantiser(chroma == 1, costs.qp(), depth);
      if (chroma == 0) rdoq_ = Rdoq(costs);
    });
  }

  /// These two are for a task of the team. The source stays for all later predictions.
  FL_CODE void set_source(const Group& group, ConstSamplePlane source, Point at) {
    int16_t* const own = source_.own_tile(group);
    FL_UNROLL
    for (int y = 0; y < 4; ++y)
      copy_four(reinterpret_cast<const int16_t*>(source.at(at.x, at.y + y)),
                own + y * Sheet::pitch);
  }

  FL_CODE void set_prediction(const Group& group, const Tile& prediction) {
    store_tile(prediction, prediction_.own_tile(group));
    Tile tile;
    load_tile(source_.own_tile(group), tile);
    FL_UNROLL
    for (int i = 0; i < 16; ++i) tile[i / 4][i % 4] -= prediction[i / 4][i % 4];
    store_tile(tile, residual_.own_tile(group));
  }

  FL_CODE void load_source(const ConstPicture& source, Node tree) {
    TreeTeam::each(slots_in_tree, [&](int slot) {
      const Group group(slot, log2_tree);
      set_source(group, source[group.plane], group.samples_in(tree));
    });
  }

  FL_CODE const Sheet& source() const { return source_; }

  /// It leaves the prediction as it is, so that TUs of another size can be tried.
  template <class Tus>
  FL_CODE void code(const Tus& tus, int depth) {
    tus.each([&](const Group& group) {
      Tile tile;
      transform_tile(dct_matrices.forward, group, group.at.x, residual_, group.at.y,
                     group.log2 + depth - 9, tile);
      store_tile(tile, halfway_.tile(group, group.at.y, group.at.x));
    });
    TreeTeam::each(slots_in_tree, [&](int slot) {
      GroupWorth worth{};
      if (tus.wanted(slot / slots_in_cell)) {
        const Group group = tus.group_at(slot);
        Tile tile;
        transform_tile(dct_matrices.forward, group, group.at.y, halfway_, group.at.x,
                       group.log2 + 6, tile);
        worth = rdoq_.quantise(group, quantiser_of(group), tile, levels_.values[slot]);
        endings_[slot] = {worth.as_last, worth.last, worth.is_coded};
        if (group.index() == 0) ending_of(group) = 0;
      }
      sums_[bare][slot] = worth.bare;
      sums_[net][slot] = worth.inner.net;
      sums_[bits][slot] = worth.inner.bits;
    });
    TreeTeam::each_warp([&](int warp) { Warp::prefix_sum(sums_[warp]); });
    // A TB ends where that gains most, which may be before its first coefficient.
    tus.each([&](const Group& group) {
      if (endings_[group.slot].last < 0) return;
      const int gain = gain_up_to(group.slot, group.end_slot(), group.plane).net;
      if (gain > 0) atomic_max(ending_of(group), gain * 64 + group.end_slot() - 1 - group.slot);
    });
    tus.each([&](const Group& group) {
      const Ending& own = endings_[group.slot];
      const int last_index = ending_of(group) > 0 ? ending_of(group) % 64 : -1;
      levels_.lasts[group.slot] = group.index() == last_index                  ? own.last
                                  : group.index() < last_index && own.is_coded ? 15
                                                                               : -1;
    });
  }

  /// Each slot's are of the latest code() that had its TU.
  FL_CODE const ChosenLevels& levels() const { return levels_; }

  /// Of a TU of the latest code().
  FL_CODE Outcome outcome(int first_cell, int log2_tu) const {
    const int cells = Node{0, 0, log2_tu}.cells();
    const int first_slot = slots_in_cell * first_cell;
    const int distortion = sum_of(bare, first_slot, first_slot + slots_in_cell * cells);
    Gain gain = Gain::of_bits(tenths_of_a_bit(10));  // Three cbfs of 0.
    int cbf = 0;
    FL_UNROLL
    for (int plane = 0; plane < 3; ++plane) {
      const int ending = best_endings_[first_cell][plane];
      const int end_slot = first_slot + (4 + plane) * cells;
      if (ending == 0) continue;
      gain = gain + gain_up_to(end_slot - 1 - ending % 64, end_slot, plane);
      cbf |= 1 << plane;
    }
    return {distortion - gain.net, gain.bits, distortion, cbf};
  }

  /// 8.6.2 and 8.6.7. `cbf_of(first_cell)` tells which planes of a TU have levels.
  template <class Tus, class Cbf>
  FL_CODE void reconstruct(const Tus& tus, const ChosenLevels& levels, Cbf cbf_of, const Grid& grid,
                           Node tree, const Picture& out) {
    const auto is_coded = [&](const Group& group) {
      return (cbf_of(group.first_cell) >> group.plane & 1) != 0;
    };
    tus.each([&](const Group& group) {
      if (!is_coded(group)) return;
      const Quantiser quantiser = quantiser_of(group);
      int values[16];
      levels.load(group.slot, values);
      Tile transposed;
      FL_UNROLL
      for (int n = 0; n < 16; ++n) {
        const Point at = diagonal_coefficient(n);
        transposed[at.x][at.y] = quantiser.scaled(values[n], group.log2);
      }
      store_tile(transposed, residual_.tile(group, group.at.y, group.at.x));
    });
    tus.each([&](const Group& group) {
      if (!is_coded(group)) return;
      Tile tile;
      transform_tile(dct_matrices.inverse, group, group.at.y, residual_, group.at.x, 7, tile);
      store_tile(tile, halfway_.own_tile(group));
    });
    tus.each([&](const Group& group) {
      Tile tile;
      load_tile(prediction_.own_tile(group), tile);
      if (is_coded(group)) {
        Tile transposed;
        transform_tile(dct_matrices.inverse, group, group.at.x, halfway_, group.at.y,
                       20 - grid.depth, transposed);
        FL_UNROLL
        for (int i = 0; i < 16; ++i) {
          int& sample = tile[i / 4][i % 4];
          sample = clamp(sample + transposed[i % 4][i / 4], 0, grid.max_sample());
        }
      }
      const Point at = group.samples_in(tree);
      store_tile(tile, out[group.plane].at(at.x, at.y), out[group.plane].pitch);
    });
  }

 private:
  /// What is summed over the slots.
  enum Sum : uint8_t { bare, net, bits };

  /// See GroupWorth.
  struct Ending {
    Gain as_last;
    int8_t last;
    bool is_coded;
  };

  FL_CODE const Quantiser& quantiser_of(const Group& group) const {
    return quantisers_[subsampling(group.plane)];
  }

  FL_CODE int& ending_of(const Group& group) {
    return best_endings_[group.first_cell][group.plane];
  }

  FL_CODE int sum_of(Sum sum, int first_slot, int end_slot) const {
    return sums_[sum][end_slot - 1] - (first_slot > 0 ? sums_[sum][first_slot - 1] : 0);
  }

  /// Of a TB whose last level is in that slot.
  FL_CODE Gain gain_up_to(int slot, int end_slot, int plane) const {
    const Gain cbf =
        Gain::of_bits(plane == 0 ? whole_bit / 2 : whole_bit);  // A 1 takes more than a 0.
    return cbf + endings_[slot].as_last +
           Gain{sum_of(net, slot + 1, end_slot), sum_of(bits, slot + 1, end_slot)};
  }

  Sheet source_;
  Sheet prediction_;
  Sheet residual_;
  Sheet halfway_;  ///< Between a transform's two stages.
  ChosenLevels levels_;
  Quantiser quantisers_[2];  ///< Of luma and of chroma.
  Rdoq rdoq_;
  Ending endings_[slots_in_tree];
  std::array<int, slots_in_tree> sums_[3];  ///< Up to each slot, of its worth as an inner group.
  /// For each TB: its gain, and below that the index of its last group. It is 0 without levels.
  int best_endings_[cells_in_tree][3];
};

}  // namespace fl::hevc
