#pragma once

#include <algorithm>
#include <array>

#include "codec/hevc/cell.hpp"

namespace fl::hevc {

/// The mvs that a tree chooses from, and what each costs in each of its cells. Any CU's cost is
/// then a sum, so CUs can be decided one by one, and again when the neighbours have changed.
struct MvTable {
  static constexpr int capacity = 32;

  int count;
  Mv mvs[capacity];
  int costs[capacity][cells_in_tree + 1];  ///< The odd one keeps the mvs in different banks.
};

/// Adds mvs to a table, for a warp.
class MvOffers {
 public:
  /// Those of `offer(0)` to `offer(31)` that are new and not no_mv(), until it has `most`.
  template <class Offer>
  FL_CODE void add(MvTable& table, int most, Offer offer) {
    Warp::each(32, [&](int i) { offers_[i] = offer(i); });
    const int known = table.count;
    Warp::each(32, [&](int i) {
      bool is_new = offers_[i] != no_mv();
      for (int k = 0; k < known; ++k) is_new &= table.mvs[k] != offers_[i];
      for (int k = 0; k < i; ++k) is_new &= offers_[k] != offers_[i];
      ends_[i] = is_new ? 1 : 0;
    });
    Warp::prefix_sum(ends_);
    Warp::each(32, [&](int i) {
      const int place = known + (i > 0 ? ends_[i - 1] : 0);
      if (place < known + ends_[i] && place < most) table.mvs[place] = offers_[i];
      if (i == 31) table.count = std::min(known + ends_[i], most);
    });
  }

 private:
  Mv offers_[32];
  std::array<int, 32> ends_;
};

}  // namespace fl::hevc
