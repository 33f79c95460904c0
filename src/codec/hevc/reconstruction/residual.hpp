#pragma once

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
  /// For a task of the team: a group's prediction, and where the group starts in the source.
  FL_CODE void set_prediction(const Group& group, const Tile& prediction, ConstSamplePlane source,
                              Point at) {
    store_tile(prediction, prediction_.own_tile(group));
    int16_t* const residual = residual_.own_tile(group);
    FL_UNROLL
    for (int i = 0; i < 16; ++i) {
      residual[i / 4 * Sheet::pitch + i % 4] =
          static_cast<int16_t>(*source.at(at.x + i % 4, at.y + i / 4) - prediction[i / 4][i % 4]);
    }
  }

  /// It leaves the prediction as it is, so that TUs of another size can be tried.
  template <class Tus>
  FL_CODE void code(const Tus& tus, const Costs& costs, const BinRates& rates, int depth) {
    const auto rdoq_of = [&](const Group& group) {
      return GroupRdoq(group, costs, depth, coefficients_[group.slot]);
    };
    tus.each([&](const Group& group) {
      Tile tile;
      transform_tile(dct_matrices.forward, group, group.at.x, residual_, group.at.y,
                     group.log2 + depth - 9, tile);
      store_tile(tile, halfway_.tile(group, group.at.y, group.at.x));
      if (group.index() == 0) block_of(group) = {0, group.end_slot(), {}};
    });
    tus.each([&](const Group& group) {
      Tile tile;
      transform_tile(dct_matrices.forward, group, group.at.y, halfway_, group.at.x, group.log2 + 6,
                     tile);
      store_tile(tile, coefficients_[group.slot], 4);
      const GroupRdoq::Survey survey = rdoq_of(group).survey();
      atomic_add(block_of(group).bare, survey.distortion);
      if (survey.hopeful) atomic_min(block_of(group).last_slot, group.slot);
      hopeful_[group.slot] = survey.hopeful;
      levels_.peaks[group.slot] = survey.likely;
    });
    tus.each([&](const Group& group) {
      if (group.slot < block_of(group).last_slot) return;
      const int neighbours =
          group.neighbours([&](int slot) { return levels_.peaks[slot] != TreeLevels::empty; });
      const bool after_greater =
          group.slot > group.first_slot && levels_.peaks[group.slot - 1] == TreeLevels::greater;
      gains_[group.slot] = rdoq_of(group).choose_levels(rates, hopeful_[group.slot], neighbours,
                                                        after_greater, levels_.levels[group.slot]);
    });
    tus.each([&](const Group& group) {
      if (group.index() == 0) choose_last(group);
    });
    tus.each([&](const Group& group) {
      const int last_slot = block_of(group).last_slot;
      const bool coded =
          group.slot == last_slot || (group.slot > last_slot && gains_[group.slot].coded);
      levels_.peaks[group.slot] =
          coded ? GroupRdoq::finish(group.slot == last_slot ? gains_[last_slot].last : 15,
                                    levels_.levels[group.slot])
                : TreeLevels::empty;
    });
  }

  /// These two are of the latest code().
  FL_CODE const TreeLevels& levels() const { return levels_; }

  FL_CODE Outcome outcome(int first_cell) const {
    Outcome sum{};
    FL_UNROLL
    for (int plane = 0; plane < 3; ++plane) {
      const Block& block = blocks_[first_cell][plane];
      const int flag = tenths_of_a_bit(plane == 0 ? 6 : 2);  // A cbf of 0.
      sum = sum + Outcome{block.bare - block.gain.net + flag, block.gain.bits + flag, block.bare,
                          block.gain.bits > 0 ? 1 << plane : 0};
    }
    return sum;
  }

  /// 8.6.2 and 8.6.7. `cbf_of(first_cell)` tells which planes of a TU have levels.
  template <class Tus, class Cbf>
  FL_CODE void reconstruct(const Tus& tus, const TreeLevels& levels, Cbf cbf_of, int qp,
                           const Grid& grid, Node tree, const Picture& out) {
    const auto is_coded = [&](const Group& group) {
      return (cbf_of(group.first_cell) >> group.plane & 1) != 0;
    };
    tus.each([&](const Group& group) {
      if (!is_coded(group)) return;
      const Quantiser quantiser(group, qp, grid.depth);
      const bool empty = levels.peaks[group.slot] == TreeLevels::empty;
      int16_t* const transposed = residual_.tile(group, group.at.y, group.at.x);
      FL_NO_UNROLL
      for (int n = 0; n < 16; ++n) {
        const Point at = group.coefficient(n);
        transposed[at.x * Sheet::pitch + at.y] =
            static_cast<int16_t>(empty ? 0 : quantiser.scaled(levels.levels[group.slot][n]));
      }
    });
    tus.each([&](const Group& group) {
      if (!is_coded(group)) return;
      Tile tile;
      transform_tile(dct_matrices.inverse, group, group.at.y, residual_, group.at.x, 7, tile);
      store_tile(tile, halfway_.own_tile(group));
    });
    tus.each([&](const Group& group) {
      Tile transposed{};
      if (is_coded(group))
        transform_tile(dct_matrices.inverse, group, group.at.x, halfway_, group.at.y,
                       20 - grid.depth, transposed);
      const int16_t* const prediction = prediction_.own_tile(group);
      const Point at = group.samples_in(tree);
      FL_UNROLL
      for (int i = 0; i < 16; ++i) {
        const int sum = prediction[i / 4 * Sheet::pitch + i % 4] + transposed[i % 4][i / 4];
        *out[group.plane].at(at.x + i % 4, at.y + i / 4) =
            static_cast<Sample>(clamp(sum, 0, grid.max_sample()));
      }
    });
  }

 private:
  /// Of a TB.
  struct Block {
    int bare;
    int last_slot;  ///< Of its last level, and until that is chosen, the last that might have one.
    Gain gain;
  };

  FL_CODE Block& block_of(const Group& group) { return blocks_[group.first_cell][group.plane]; }

  /// Ends the TB where that gains most, which may be before its first coefficient.
  FL_CODE void choose_last(const Group& group) {
    Block& block = block_of(group);
    const int hoped = block.last_slot;
    block.last_slot = group.end_slot();
    Gain before =
        Gain::of_bits(tenths_of_a_bit(group.plane == 0 ? 5 : 10));  // A cbf of 1 takes more.
    FL_NO_UNROLL
    for (int slot = group.slot; slot >= hoped; --slot) {
      const GroupGains& gains = gains_[slot];
      if (gains.last >= 0 && (before + gains.as_last).net > block.gain.net) {
        block.gain = before + gains.as_last;
        block.last_slot = slot;
      }
      before = before + gains.inner;
    }
  }

  Sheet prediction_;
  Sheet residual_;
  Sheet halfway_;  ///< Between a transform's two stages.
  alignas(16) int16_t coefficients_[slots_in_tree][16];
  TreeLevels levels_;
  GroupGains gains_[slots_in_tree];
  bool hopeful_[slots_in_tree];
  Block blocks_[cells_in_tree][3];
};

}  // namespace fl::hevc
