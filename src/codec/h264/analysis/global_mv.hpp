#pragma once

#include "codec/common/distortion.hpp"
#include "codec/common/picture.hpp"
#include "codec/h264/macroblock.hpp"

namespace fl::h264 {

/// Finds the mv that motion estimation gave most often, among a sample of the macroblocks. In a pan
/// it is the camera's motion.
template <int Threads>
class GlobalMv {
 public:
  FL_CODE void find(const MbGrid& grid, const Macroblock* mbs, Mv& global_mv) {
    Team<Threads>::each(voters, [&](int i) {
      // A stride of 79 in 128 is near the golden ratio, which spreads the voters evenly both ways.
      const int mb_x = i * 79 % voters * grid.mb_width / voters;
      votes_[i] = mbs[grid.index(mb_x, i * grid.mb_height / voters)].mvs[0];
      if (i == 0) winner_ = impossible;
    });
    Team<Threads>::each(voters, [&](int i) {
      int against = 0;
      for (const Mv vote : votes_) against += vote != votes_[i];
      atomic_min(winner_, against * voters + i);
    });
    Team<Threads>::once([&] { global_mv = votes_[winner_ % voters]; });
  }

 private:
  static constexpr int voters = 128;

  alignas(16) Mv votes_[voters];
  int winner_;
};

}  // namespace fl::h264
