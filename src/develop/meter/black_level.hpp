#pragma once

#include "develop/meter/statistics.hpp"

/// The automatic black level, which estimates the sensor's pedestal from the darkest points.
namespace fl::black_level {

/// This many points at either end of a histogram are taken for outliers.
constexpr float outliers = 0.004F * MeterStatistics::count;

/// Both ends of a frame's brightness, by each pixel's largest channel.
struct Extremes {
  float small_subject;  ///< The peak on a flat background, or 0 if the background is not flat.
  float darkest;        ///< Of the points, outliers aside.
};

FL_CODE Extremes extremes_of(const MeterStatistics& stats) {
  return {stats.flatness * max_channel(stats.peaks.paired),
          stats.of_max_channel.above_lowest(outliers)};
}

/// Whether the frame shows nothing but noise, as when a camera starts.
FL_CODE bool is_blank(const MeterStatistics& stats, Extremes extremes) {
  constexpr float noise = 0.01F;
  // The peaks are of all pixels, among which noise goes further than among the points.
  return stats.of_max_channel.below_highest(outliers) - extremes.darkest < noise &&
         extremes.small_subject - extremes.darkest < 2 * noise;
}

/// The darkest points show the pedestal if they are low enough to be one, and if they are nearly
/// neutral compared with the contrast of the scene.
FL_CODE void update(MeterStatistics& stats, Extremes extremes) {
  constexpr float highest_pedestal = 0.14F;
  const float floor = stats.of_min_channel.above_lowest(outliers);
  const float tint = extremes.darkest - floor;
  const float contrast =
      std::max(stats.of_max_channel.below_highest(outliers), extremes.small_subject) - floor;
  const float confidence = saturate(2 - floor / highest_pedestal) *
                           saturate(2 - 8 * (tint + 0.002F) / (contrast + 0.002F));
  stats.levels.black = stats.smoothed(stats.levels.black, floor, confidence);
}

}  // namespace fl::black_level
