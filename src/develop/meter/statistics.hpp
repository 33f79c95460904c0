#pragma once

#include "compute/team.hpp"
#include "develop/meter/histogram.hpp"
#include "develop/meter/job.hpp"

namespace fl {

/// The threads that turn one frame's grid of points into a reading.
inline constexpr int meter_threads = 512;
using MeterTeam = compute::Team<meter_threads>;

/// Team::once() without its barrier in front, which makes a measurable difference to a kernel this
/// short. See Team::each_unrolled() for what the task may write.
template <class Task>
FL_CODE void on_one_thread(Task task) {
  MeterTeam::each_unrolled<1>([&](int) { task(); });
}

// fminf() and fmaxf() are one instruction on a GPU, and std::min() and std::max() on the CPU.
#ifdef __CUDACC__
FL_CODE float min_channel(const Rgb& v) {
  return fminf(fminf(v[0], v[1]), v[2]);
}
FL_CODE float max_channel(const Rgb& v) {
  return fmaxf(fmaxf(v[0], v[1]), v[2]);
}
#else
FL_CODE float min_channel(const Rgb& v) {
  return std::min(std::min(v[0], v[1]), v[2]);
}
FL_CODE float max_channel(const Rgb& v) {
  return std::max(std::max(v[0], v[1]), v[2]);
}
#endif

/// A soft test of `value < limit`: 1 up to half of the limit, falling to 0 at the limit.
FL_CODE float softly_below(float value, float limit) {
  return saturate(2 - value * (2 / limit));
}

/// The AE and AWB statistics of one frame, which the team shares.
///
/// Values are normalised: 1 is the white level that the look states, and 0 is a sample of 0, or the
/// stated black level if that is negative.
struct MeterStatistics {
  static constexpr int count = MeterState::grid_points;
  /// The coefficient of the temporal IIR filter: each frame goes this far towards its measurement.
  static constexpr float adaptation_rate = 1.0F / 32;
  /// AWB sets no gain above this, with the smallest of the three at 1.
  static constexpr float max_awb_gain = 8;

  std::array<Rgb, count> points;
  Histogram of_min_channel;
  Histogram of_max_channel;
  /// Of the largest channel after the black level and the WB gains, divided by `max_awb_gain`.
  Histogram of_balanced;
  Levels levels;  ///< The previous frame's at first, and updated step by step.
  float peak;     ///< Of the points.
  float range;    ///< From black to white after the WB gains, as the points alone would set it.
  /// The 90th percentile. A subject that fills less than a tenth of the picture is above it.
  float background_top;
  float background_spread;  ///< From the 10th percentile to the 90th.
  float
      flatness;  ///< How nearly the picture is a featureless background, from 0 to 1. 0 without AE.
  Peaks peaks;   ///< Of every pixel if `has_peaks`, and otherwise 0.
  bool wants_peaks;
  bool has_peaks;
  bool unsmoothed;  ///< No earlier frame counts, so measurements apply in full.

  /// Loads the points, and makes the histograms of their smallest and largest channels.
  FL_CODE void gather(const std::array<Rgb, count>& sampled) {
    MeterTeam::each_unrolled<Histogram::size>([&](int i) {
      of_min_channel.clear(i);
      of_max_channel.clear(i);
      of_balanced.clear(i);
    });
    MeterTeam::each_unrolled<count>([&](int i) { points[i] = sampled[i]; });
    MeterTeam::each_unrolled<count>([&](int i) {
      of_min_channel.add(min_channel(points[i]));
      of_max_channel.add(max_channel(points[i]));
    });
    of_min_channel.accumulate<MeterTeam>();
    of_max_channel.accumulate<MeterTeam>();
  }

  /// A background counts as flat if even AE's highest gain would bring out no picture in it. It is
  /// then not what is being filmed.
  FL_CODE void describe_background(bool has_ae) {
    peak = of_max_channel.below_highest(1);
    background_top = of_max_channel.below_highest(0.1F * count);
    background_spread = background_top - of_max_channel.above_lowest(0.1F * count);
    flatness = has_ae ? softly_below(background_spread, 1.0F / 12) : 0;
    peaks = {};
    wants_peaks = has_peaks = false;
  }

  /// Point `i` after the black level and these WB gains.
  FL_CODE Rgb balanced(int i, const Rgb& gains) const {
    const Rgb& point = points[i];
    const float black = levels.black;
    return {saturate(point[0] - black) * gains[0], saturate(point[1] - black) * gains[1],
            saturate(point[2] - black) * gains[2]};
  }

  /// One step of the temporal filter. A `confidence` of 0 keeps the previous value.
  FL_CODE float smoothed(float previous, float measured, float confidence = 1) const {
    return previous + (measured - previous) * confidence * (unsmoothed ? 1 : adaptation_rate);
  }
};

}  // namespace fl
