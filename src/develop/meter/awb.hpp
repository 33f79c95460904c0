#pragma once

#include "develop/meter/statistics.hpp"

/// Auto white balance (AWB), by a weighted and iterated grey world.
namespace fl::awb {

/// Finds the WB gains that make a weighted mean of the points grey. Points that are bright in every
/// channel weigh the most, and clipped ones nothing. Later rounds also favour the points that the
/// gains so far make nearly grey, so that a large coloured object biases the result little.
FL_CODE void update_gains(MeterStatistics& stats) {
  constexpr int rounds = 4;
  /// With a weighted sum below this, the frame is too dark for full confidence.
  constexpr float enough_light = 1e-3F;
  Rgb gains{1, 1, 1};
  float light = 0;
  const float to_peak = 1 / std::max(stats.peak - stats.levels.black, 1e-3F);
  for (int round = 0; round < rounds; ++round) {
    const Rgb sum = MeterTeam::sum_floats<MeterStatistics::count>([&](int i) {
      const Rgb point = stats.balanced(i, gains);
      const float tint =
          quotient(max_channel(point) - min_channel(point), max_channel(point) + 1e-6F);
      const float tint_penalty = 1 + 4 * round * tint * tint;
      const float unclipped = saturate(20 * (0.94F - max_channel(stats.points[i])));
      const float whiteness = (min_channel(point) + 0.01F * max_channel(point)) * to_peak;
      const float weight = quotient(unclipped * whiteness * whiteness, tint_penalty * tint_penalty);
      return Rgb{point[0] * weight, point[1] * weight, point[2] * weight};
    });
    if (round == 0) light = max_channel(sum);
    for (int c = 0; c < 3; ++c) gains[c] *= quotient(sum[1] + 1e-9F, sum[c] + 1e-9F);
    const float smallest = min_channel(gains);
    for (float& gain : gains)
      gain = std::min(quotient(gain, smallest), float{MeterStatistics::max_awb_gain});
  }
  on_one_thread([&] {
    Rgb& result = stats.levels.gains;
    for (int c = 0; c < 3; ++c) {
      result[c] = stats.smoothed(result[c], gains[c], saturate(light / enough_light));
    }
    const float smallest = min_channel(result);
    for (float& gain : result) gain /= smallest;
  });
}

}  // namespace fl::awb
