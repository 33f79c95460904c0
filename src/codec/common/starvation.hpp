#pragma once

#include <algorithm>

#include "codec/common/rate.hpp"

namespace fl::codec {

/// What is done, beside raising lambda, for a bitrate that only the highest QPs keep to, or none.
struct Relief {
  static constexpr int highest_fed_qp = 44;
  static constexpr int max_blur = 48;

  /// Most bits then go to mvs, so it pays to work harder at making those agree.
  bool starved = false;
  int blur = 0;  ///< See BlurSource. It is 0 unless `starved`.
};

/// Chooses the Relief on the host, from the rc_qps of earlier pictures.
class Starvation {
 public:
  /// The blur grows for as long as pictures need more than `highest_sharp`, and so settles where
  /// they need just that. It moves gradually, or the picture would pulse.
  void add(int rc_qp) {
    constexpr int highest_sharp = 57;
    constexpr int quickest_fall = 4;
    pressure_ = std::clamp(pressure_ + std::max(rc_qp - highest_sharp, -quickest_fall), 0,
                           Relief::max_blur * pressure_per_blur);
    starved_ = rc_qp > Relief::highest_fed_qp || pressure_ > 0;
  }

  Relief relief() const { return {starved_, pressure_ / pressure_per_blur}; }

 private:
  static constexpr int pressure_per_blur = 2;

  int pressure_ = 0;
  bool starved_ = false;
};

}  // namespace fl::codec
