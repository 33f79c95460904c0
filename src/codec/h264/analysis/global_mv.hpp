#pragma once

#include "codec/common/distortion.hpp"
#include "codec/h264/job.hpp"
#include "codec/h264/namespace.hpp"

namespace fl::h264 {

/// Finds the vector that the search gave most often, by a poll. In a pan it is the camera's.
template <int Threads>
class GlobalMv {
 public:
  FL_CODE void find(const Job& job) {
    Team<Threads>::each(voters, [&](int i) {
      // This stride spreads the voters evenly both ways.
      const int x = i * 79 % voters * job.mb_width / voters;
      votes_[i] = job.at(x, i * job.mb_height / voters).mvs[0];
      if (i == 0) winner_ = impossible;
    });
    Team<Threads>::each(voters, [&](int i) {
      int against = 0;
      for (const Mv vote : votes_) against += vote != votes_[i];
      atomic_min(winner_, against * voters + i);
    });
    Team<Threads>::once([&] { *job.global_mv = votes_[winner_ % voters]; });
  }

 private:
  static constexpr int voters = 128;

  Mv votes_[voters];
  int winner_;
};

}  // namespace fl::h264
