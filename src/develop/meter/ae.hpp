#pragma once

#include "develop/meter/statistics.hpp"

/// Auto exposure (AE), as a digital gain: it chooses the white level, and leaves the camera alone.
/// It clips no more than small highlights of what the sensor did not clip, and keeps the mean at or
/// below half of white.
namespace fl::ae {

/// AE brightens by no more than this.
constexpr float max_gain = 16;
/// From here up, a sample is taken to have been clipped by the sensor.
constexpr float saturation = 0.99F;

/// The range from black to white that clips a hundredth of the lit points. If those are over twice
/// as bright as nine tenths of the picture, they are the subject rather than its highlights, and
/// the range grows until it clips hardly any.
FL_CODE float range_of_points(const Histogram& points) {
  constexpr int count = MeterStatistics::count;
  const float floor = points.above_lowest(0.1F * count);
  const float lit = points.count_above(floor + (points.below_highest(0.01F * count) - floor) / 8);
  const float scene = points.below_highest(std::max(0.01F * lit, 1.0F));
  const float subject = std::max(points.below_highest(0.0008F * count), scene);
  const float rest = std::min(points.below_highest(0.1F * count), scene);
  return MeterStatistics::max_awb_gain *
         (scene + (subject - scene) * saturate(quotient(subject, rest + 1e-9F) - 2));
}

/// Sets `stats.range`, and returns the sum of the points after the black level and WB gains.
FL_CODE Rgb measure_points(MeterStatistics& stats) {
  const Rgb sum = MeterTeam::sum_floats<MeterStatistics::count>([&](int i) {
    const Rgb point = stats.balanced(i, stats.levels.gains);
    // What the sensor has clipped is white at any exposure, so it does not count as a highlight.
    const bool unclipped = max_channel(stats.points[i]) < saturation;
    stats.of_balanced.add(unclipped ? max_channel(point) / MeterStatistics::max_awb_gain : 0);
    return point;
  });
  stats.of_balanced.accumulate<MeterTeam>();
  on_one_thread([&] { stats.range = range_of_points(stats.of_balanced); });
  return sum;
}

/// Whether the WB gains call for a white level above the brightest point. That is allowed only if
/// the sensor clips nowhere, which takes the peaks of every pixel unless the points show clipping.
FL_CODE bool needs_peaks_for_headroom(const MeterStatistics& stats) {
  const bool beyond_peak = stats.range > stats.peak - stats.levels.black;
  const bool plainly_clipped = stats.of_min_channel.count_above(saturation) >= 1;
  return beyond_peak && !plainly_clipped;
}

/// If so, the white level must not go above the sensor's peak, or the WB gains would tint the
/// clipped pixels. A sensor that saturates below full scale has the same peak in every channel.
FL_CODE bool sensor_may_clip(const MeterStatistics& stats) {
  const Rgb& peaks = stats.peaks.paired;
  const Rgb& gains = stats.levels.gains;
  bool clips = !stats.has_peaks || min_channel(peaks) > 0.97F * max_channel(peaks);
  for (int c = 0; c < 3; ++c) clips = clips || (gains[c] == min_channel(gains) && peaks[c] > 0.9F);
  return clips;
}

/// Moves the white level towards what this frame calls for. `sum` is from measure_points().
/// `dark_background` is the previous frame's MeterState::dark_background, and is replaced with this
/// frame's.
FL_CODE void update_white_level(MeterStatistics& stats, const Rgb& sum, float& dark_background) {
  const float mean = (sum[0] + 2 * sum[1] + sum[2]) / (4 * MeterStatistics::count);
  constexpr float lowest_saturation = 0.8F;
  Levels& levels = stats.levels;
  const float black = levels.black;
  float peak = stats.peak;
  float subject = stats.range;
  for (int c = 0; c < 3; ++c) {
    // The centre of a small spot may be up to twice its neighbours. Anything more is a hot pixel.
    const float top = std::min(stats.peaks.highest[c] - black, 2 * (stats.peaks.paired[c] - black));
    peak = std::max(peak, black + top);
    subject = std::max(subject, top * levels.gains[c]);
  }
  // On a flat background the brightest thing is the subject, however small. If the sensor has
  // clipped it, it is more likely a lamp in a dim scene, so the background must be flatter still.
  const bool lamp = max_channel(stats.peaks.paired) >= saturation;
  const float flatness = lamp ? softly_below(stats.background_spread, 1.0F / 32) : stats.flatness;
  float range = stats.range + (subject - stats.range) * flatness;
  float ceiling = peak > lowest_saturation ? peak : 1;
  if (sensor_may_clip(stats)) {
    range = std::min(range, peak - black);
  } else {
    ceiling = std::max(ceiling, black + range);
  }
  const float measured = std::min(black + std::max(range, 2 * mean), ceiling);

  // A subject that appears on a dark background would be clipped for as long as the temporal filter
  // takes, so there the white level rises almost all the way at once.
  const float dark = flatness * softly_below(stats.background_top - black, 1.0F / 6);
  const float at_once = 0.97F * (stats.unsmoothed ? 0 : std::max(dark, dark_background));
  dark_background = dark;
  const float min_range = std::max((1 - black) / max_gain, at_once * (measured - black));
  levels.white = std::max(stats.smoothed(levels.white, measured), black + min_range);
}

}  // namespace fl::ae
