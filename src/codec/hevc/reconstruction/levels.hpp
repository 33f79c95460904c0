#pragma once

#include "codec/hevc/entropy/residual_contexts.hpp"
#include "codec/hevc/reconstruction/group.hpp"
#include "compute/packed.hpp"

namespace fl::hevc {

/// The levels of a tree's groups as they are chosen: in the order of the diagonal scan.
struct ChosenLevels {
  alignas(16) int16_t values[slots_in_tree][16];
  int8_t lasts[slots_in_tree];  ///< The values after it stand for 0. It is -1 if all do.

  FL_CODE void copy_slot(const ChosenLevels& from, int slot) {
    lasts[slot] = from.lasts[slot];
    if (lasts[slot] < 0) return;
    FL_UNROLL
    for (int n = 0; n < 16; n += 4) copy_four(&from.values[slot][n], &values[slot][n]);
  }

  FL_CODE void load(int slot, int (&levels)[16]) const {
    FL_UNROLL
    for (int n = 0; n < 16; n += 4) load_quad(&values[slot][n], levels + n);
    FL_UNROLL
    for (int n = 0; n < 16; ++n) levels[n] = n <= lasts[slot] ? levels[n] : 0;
  }

  /// Hands a group's levels on for writing.
  FL_CODE void publish(const Group& group, TreeLevels& to) const {
    to.peaks[group.slot] = TreeLevels::empty;
    if (lasts[group.slot] < 0) return;
    int diagonal[16];
    load(group.slot, diagonal);
    int levels[16];
    FL_UNROLL
    for (int n = 0; n < 16; ++n) {
      using Index = ImmediateTable<4, 0, 2, 5, 9, 1, 4, 8, 12, 3, 7, 11, 14, 6, 10, 13, 15>;
      levels[n] = group.scan == Scan::diagonal     ? diagonal[n]
                  : group.scan == Scan::horizontal ? diagonal[Index::at(n)]
                                                   : diagonal[Index::at(n % 4 * 4 + n / 4)];
    }
    bool greater = false;
    FL_UNROLL
    for (int n = 15, passed = 0; n >= 0; --n) {
      greater |= passed < flagged_levels && absolute(levels[n]) > 1;
      passed += levels[n] != 0 ? 1 : 0;
    }
    to.peaks[group.slot] = greater ? TreeLevels::greater : TreeLevels::ones;
    FL_UNROLL
    for (int n = 0; n < 16; n += 4) store_quad(levels + n, &to.levels[group.slot][n]);
  }
};

}  // namespace fl::hevc
