#pragma once

#include <algorithm>

#include "codec/hevc/costs.hpp"

namespace fl::hevc {

/// The intra CUs that ChooseIntra would give a tree.
struct IntraOffer {
  struct Cu {
    uint8_t log2;  ///< 0 where the inter coding stays.
    uint8_t mode;
  };

  Cu cus[cells_in_tree];  ///< For each cell.
  uint16_t cells;         ///< A bit for each that is intra.
  uint16_t count;         ///< Of the CUs.
  int gain;               ///< Over the inter coding.
  int depth;              ///< These two are weigh_offer()'s.
  uint8_t decided;
};

/// Of a picture. PlanPicture clears it.
struct IntraTotals {
  int inter_bits;  ///< These two are in whole bits.
  int gain;
  int next_ticket;  ///< CodeIntra's.

  /// Then chains are left to grow, and the picture takes as long as an IDR picture.
  FL_CODE bool is_cut() const { return gain > inter_bits / 4; }
};

/// An intra CU waits for its intra neighbours, and the longest such chain sets the time that a
/// picture takes. So a chain in a P picture grows to `free_depth` CUs for any gain, and further
/// only for ever more.
///
/// A warp decides whether a tree's offer is taken, once the trees before it have. If it is not,
/// its depth is 0.
FL_CODE void weigh_offer(const Grid& grid, const TreeMap<IntraOffer>& offers, Node tree,
                         int free_depth) {
  // To the left, above left, above, above right and below left.
  using XPlusOne = ImmediateTable<2, 0, 0, 1, 2, 0>;
  using YPlusOne = ImmediateTable<2, 1, 0, 0, 0, 2>;
  IntraOffer& own = offers[tree];
  const auto touched = [&](int i) -> const IntraOffer* {
    constexpr int left = 0x0505;  // The cells along each side.
    constexpr int right = 0xa0a0;
    constexpr int top = 0x0033;
    constexpr int bottom = 0xcc00;
    const int dx = XPlusOne::at(i) - 1;
    const int dy = YPlusOne::at(i) - 1;
    const auto facing = [](int x, int y) {
      return (x < 0 ? left : x > 0 ? right : ~0) & (y < 0 ? top : y > 0 ? bottom : ~0);
    };
    const int x = tree.x + dx * tree.size();
    const int y = tree.y + dy * tree.size();
    if (!grid.is_available(x, y, tree) || (own.cells & facing(dx, dy)) == 0) return nullptr;
    return (offers.at(x, y).cells & facing(-dx, -dy)) != 0 ? &offers.at(x, y) : nullptr;
  };
  await(5, [&](int i) { return touched(i) ? &touched(i)->decided : nullptr; });
  const int before = static_cast<int>(
      ~Warp::least(5, [&](int i) { return ~(touched(i) ? touched(i)->depth : 0); }));
  constexpr int gain_for_a_step = 20 * whole_bit;
  const int excess = before + own.count - free_depth;
  Warp::once([&] { own.depth = own.gain > excess * gain_for_a_step ? before + own.count : 0; });
  announce(own.decided);
}

}  // namespace fl::hevc
