#pragma once

#include <cmath>

#include "develop/meter/job.hpp"

/// Automatic levels and white balance. They are measured on a grid of points by code that is
/// written once. A GPU runs all of it, so the host never waits for a result.
namespace fl {

/// A GPU's exact division has a branch, which keeps it from working on several at once.
FL_HOST_DEVICE float quotient(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fdividef(a, b);
#else
  return a / b;
#endif
}

/// Counts values from 0 to 1, in bins that are finest near 0.
struct Histogram {
  static constexpr int size = 256;
  using Bins = std::array<int, size>;
  Bins bins;

  FL_HOST_DEVICE int& bin_of(float value) {
    return bins[std::min(static_cast<int>(std::sqrt(saturate(value)) * size), size - 1)];
  }

  /// The value that this many of those counted are below, or above. The bins must have been
  /// accumulated.
  FL_HOST_DEVICE float above_lowest(float count) const {
    return squared(search(count, [&](int n) { return in_lowest(n); }));
  }
  FL_HOST_DEVICE float below_highest(float count) const {
    return squared(1 - search(count, [&](int n) { return in_lowest(size) - in_lowest(size - n); }));
  }

  /// How many of those counted are above a value.
  FL_HOST_DEVICE float count_above(float value) const {
    const float place = std::sqrt(saturate(value)) * size;
    const int n = std::min(static_cast<int>(place), size - 1);
    return in_lowest(size) - in_lowest(n) - (place - n) * (in_lowest(n + 1) - in_lowest(n));
  }

 private:
  FL_HOST_DEVICE static float squared(float value) { return value * value; }
  FL_HOST_DEVICE int in_lowest(int n) const { return n > 0 ? bins[n - 1] : 0; }

  /// The share of the bins that holds `count` values, if the first n hold `in_first(n)`.
  template <class InFirst>
  FL_HOST_DEVICE static float search(float count, InFirst in_first) {
    int n = 0;
    for (int step = size / 2; step > 0; step /= 2) n += in_first(n + step) < count ? step : 0;
    return (n + quotient(count - in_first(n), in_first(n + 1) - in_first(n))) / size;
  }
};

/// Measures one frame, and moves the meter towards what it shows.
///
/// A `Team` is one thread or a block of them. It has each(count, f), sum(count, f), once(f) and
/// accumulate(bins), which end when all its threads have, and increment(counter) and raise(peak,
/// value). Its `scans_on_demand` is false if the bands have been scanned before settle().
class Metering {
 public:
  static constexpr int count = MeterState::columns * MeterState::rows;

  /// Shared by the team. Values are shares of the stated range.
  struct Workspace {
    std::array<Rgb, count> points;
    Histogram weakest;    ///< Of each point's channels.
    Histogram strongest;  ///< Likewise.
    Histogram balanced;   ///< The strongest after black level and gains, over `most_gain`.
    Levels levels;
    float peak;
    float range;          ///< From black to white, after the gains.
    float ground_top;     ///< A subject that fills less than a tenth of the picture is above it.
    float ground_spread;  ///< What the middle four fifths of the points span.
    float emptiness;      ///< How far the picture is a featureless ground, from 0 to 1.
    Peaks peaks;          ///< Of every pixel, if `has_peaks`.
    bool wants_peaks;
    bool has_peaks;
    bool fresh;
  };

  explicit Metering(const MeterJob& job)
      : source_(job.source),
        roi_(area_of(job.source.spec, job.look)),
        scan_(source_, roi_),
        stated_(stated_levels(*job.source.spec.format, job.look)),
        origin_(std::min(stated_.black, 0.0F)),
        span_(stated_.white - origin_),
        automatic_(job.look.automatic),
        meter_(job.state),
        reading_(job.reading),
        is_new_(job.first_frame) {}

  template <class Team>
  FL_HOST_DEVICE void run(const Team& team, Workspace& work) const {
    team.each(count, [&](int i) { sample(i); });
    settle(team, work);
  }

  /// The first half of run(), for one point.
  FL_HOST_DEVICE void sample(int i) const {
    constexpr int columns = MeterState::columns;
    constexpr int rows = MeterState::rows;
    const Rgb point =
        source_.at(roi_.origin.x + (2 * (i % columns) + 1) * roi_.size.width / (2 * columns),
                   roi_.origin.y + (2 * (i / columns) + 1) * roi_.size.height / (2 * rows));
    for (int c = 0; c < 3; ++c) meter_->points[i][c] = saturate(share_of(point[c]));
  }

  /// Whether this frame scans that band. All are, unless the frame before has left them current.
  FL_HOST_DEVICE bool scans(int band) const {
    return may_scan() && (is_new_ || !meter_->scanned || band % turns == meter_->turn);
  }
  FL_HOST_DEVICE Peaks scan(int band, int share = 0, int shares = 1) const {
    return scan_.of(source_, band, share, shares);
  }
  FL_HOST_DEVICE void store(int band, const Peaks& peaks) const { meter_->peaks[band] = peaks; }

  /// The second half.
  template <class Team>
  FL_HOST_DEVICE void settle(const Team& team, Workspace& work) const {
    tally(team, work);
    team.once([&] { judge_ground(work); });
    if (work.emptiness > 0) find_peaks(team, work);
    team.once([&] { settle_black(work); });
    if (automatic_.gains) settle_gains(team, work);
    if (automatic_.white) settle_white(team, work);
    team.once([&] {
      Levels levels = work.levels;
      levels.black = origin_ + levels.black * span_;
      levels.white = origin_ + levels.white * span_;
      meter_->scanned = Team::scans_on_demand ? work.has_peaks : may_scan();
      meter_->wants_peaks = work.wants_peaks;
      meter_->turn = is_new_ ? 0 : (meter_->turn + 1) % turns;
      const MeterReading reading{levels, Balance::of(levels)};
      meter_->reading = reading;
      if (reading_) *reading_ = reading;
    });
  }

 private:
  /// The share of the way to a new measurement that each frame goes.
  static constexpr float pace = 1.0F / 32;
  static constexpr float most_gain = 8;
  static constexpr float most_exposure = 16;
  /// Every row is scanned once in this many frames.
  static constexpr int turns = 8;
  /// From here up, a sample is taken to have been clipped by the sensor.
  static constexpr float saturation = 0.99F;

  // Each side takes the form that is one instruction there.
#ifdef __CUDA_ARCH__
  FL_HOST_DEVICE static float least(const Rgb& v) {
    return fminf(fminf(v[0], v[1]), v[2]);
  }
  FL_HOST_DEVICE static float most(const Rgb& v) {
    return fmaxf(fmaxf(v[0], v[1]), v[2]);
  }
#else
  FL_HOST_DEVICE static float least(const Rgb& v) {
    return std::min(std::min(v[0], v[1]), v[2]);
  }
  FL_HOST_DEVICE static float most(const Rgb& v) {
    return std::max(std::max(v[0], v[1]), v[2]);
  }
#endif

  /// A GPU scans before it knows the points, so the frame before decides.
  FL_HOST_DEVICE bool may_scan() const {
    return automatic_.white && (is_new_ || meter_->wants_peaks);
  }

  FL_HOST_DEVICE float share_of(float sample) const {
    return quotient(sample - origin_, span_);
  }

  /// 1 up to half of `limit`, and 0 from there.
  FL_HOST_DEVICE static float below(float value, float limit) {
    return saturate(2 - value * (2 / limit));
  }

  /// `trust` runs from 0, which keeps the value so far, to 1.
  FL_HOST_DEVICE static float follow(const Workspace& work, float so_far, float measured,
                                     float trust = 1) {
    return so_far + (measured - so_far) * trust * (work.fresh ? 1 : pace);
  }

  FL_HOST_DEVICE static Rgb balanced(const Rgb& point, float black, const Rgb& gains) {
    return {saturate(point[0] - black) * gains[0], saturate(point[1] - black) * gains[1],
            saturate(point[2] - black) * gains[2]};
  }

  template <class Team>
  FL_HOST_DEVICE void tally(const Team& team, Workspace& work) const {
    team.each(Histogram::size, [&](int i) {
      work.weakest.bins[i] = work.strongest.bins[i] = work.balanced.bins[i] = 0;
    });
    team.each(count, [&](int i) { work.points[i] = meter_->points[i]; });
    team.each(count, [&](int i) {
      team.increment(work.weakest.bin_of(least(work.points[i])));
      team.increment(work.strongest.bin_of(most(work.points[i])));
    });
    team.accumulate(work.weakest.bins);
    team.accumulate(work.strongest.bins);
  }

  /// A ground that even the most exposure would not make a picture of is not what is being filmed.
  FL_HOST_DEVICE void judge_ground(Workspace& work) const {
    work.peak = work.strongest.below_highest(1);
    work.ground_top = work.strongest.below_highest(0.1F * count);
    work.ground_spread = work.ground_top - work.strongest.above_lowest(0.1F * count);
    work.emptiness = automatic_.white ? below(work.ground_spread, 1.0F / 12) : 0;
    work.peaks = {};
    work.wants_peaks = work.has_peaks = false;
  }

  /// The host reads every pixel only when that can change the result.
  template <class Team>
  FL_HOST_DEVICE void find_peaks(const Team& team, Workspace& work) const {
    team.each(PeakScan::bands, [&](int band) {
      if (!may_scan()) return;
      if constexpr (Team::scans_on_demand) {
        if (scans(band)) store(band, scan(band));
      }
      const Peaks& peaks = meter_->peaks[band];
      for (int c = 0; c < 3; ++c) {
        team.raise(work.peaks.highest[c], saturate(share_of(peaks.highest[c])));
        team.raise(work.peaks.paired[c], saturate(share_of(peaks.paired[c])));
      }
    });
    team.once([&] {
      work.wants_peaks = true;
      work.has_peaks = may_scan();
    });
  }

  /// The darkest points show the sensor's pedestal, if they are low enough to be one, and dark in
  /// every channel compared with the rest of the scene.
  FL_HOST_DEVICE void settle_black(Workspace& work) const {
    constexpr float highest_pedestal = 0.14F;
    constexpr float flat = 0.01F;
    constexpr float darkest = 0.004F * count;
    Levels& levels = work.levels;
    work.fresh = is_new_ || meter_->blank;
    // The noise reaches further among all the pixels than among the points.
    const float subject = work.emptiness * most(work.peaks.paired);
    const float ground = work.strongest.above_lowest(darkest);
    meter_->blank = work.fresh && work.strongest.below_highest(darkest) - ground < flat &&
                    subject - ground < 2 * flat;
    levels = work.fresh ? stated_ : meter_->reading.levels;
    levels.black = share_of(automatic_.black ? levels.black : stated_.black);
    levels.white = automatic_.white ? share_of(levels.white) : 1;
    if (!automatic_.gains) levels.gains = stated_.gains;
    if (!automatic_.black) return;

    const float floor = work.weakest.above_lowest(darkest);
    const float tint = ground - floor;
    const float contrast = std::max(work.strongest.below_highest(darkest), subject) - floor;
    const float trust = saturate(2 - floor / highest_pedestal) *
                        saturate(2 - 8 * (tint + 0.002F) / (contrast + 0.002F));
    levels.black = follow(work, levels.black, floor, trust);
  }

  /// Makes a weighted mean grey. Points that are bright in every channel count the most, and in
  /// later rounds those that are already nearly grey, so a large coloured object tilts it little.
  /// Clipped points have no say.
  template <class Team>
  FL_HOST_DEVICE void settle_gains(const Team& team, Workspace& work) const {
    constexpr float dimmest = 1e-3F;
    Rgb gains{1, 1, 1};
    float light = 0;
    const float to_peak = 1 / std::max(work.peak - work.levels.black, 1e-3F);
    for (int round = 0; round < 4; ++round) {
      const Rgb sum = team.sum(count, [&](int i) {
        const Rgb point = balanced(work.points[i], work.levels.black, gains);
        const float tint = quotient(most(point) - least(point), most(point) + 1e-6F);
        const float doubt = 1 + 4 * round * tint * tint;
        const float unclipped = saturate(20 * (0.94F - most(work.points[i])));
        const float whiteness = (least(point) + 0.01F * most(point)) * to_peak;
        const float weight = quotient(unclipped * whiteness * whiteness, doubt * doubt);
        return Rgb{point[0] * weight, point[1] * weight, point[2] * weight};
      });
      if (round == 0) light = most(sum);
      for (int c = 0; c < 3; ++c) gains[c] *= quotient(sum[1] + 1e-9F, sum[c] + 1e-9F);
      const float weakest = least(gains);
      for (float& gain : gains) gain = std::min(quotient(gain, weakest), float{most_gain});
    }
    team.once([&] {
      Rgb& smooth = work.levels.gains;
      for (int c = 0; c < 3; ++c)
        smooth[c] = follow(work, smooth[c], gains[c], saturate(light / dimmest));
      const float weakest = least(smooth);
      for (float& gain : smooth) gain /= weakest;
    });
  }

  /// Clips no more than small highlights of what the sensor kept, and keeps the mean at most
  /// half-way up.
  template <class Team>
  FL_HOST_DEVICE void settle_white(const Team& team, Workspace& work) const {
    const Levels& levels = work.levels;
    const Rgb sum = team.sum(count, [&](int i) {
      const Rgb point = balanced(work.points[i], levels.black, levels.gains);
      // What the sensor has clipped is white at any exposure.
      const bool kept = most(work.points[i]) < saturation;
      team.increment(work.balanced.bin_of(kept ? most(point) / most_gain : 0));
      return point;
    });
    team.accumulate(work.balanced.bins);
    team.once([&] { work.range = range_of_points(work); });
    const bool beyond_peak = work.range > work.peak - levels.black;
    const bool plainly_clipped = work.weakest.count_above(saturation) >= 1;
    if (work.emptiness == 0 && beyond_peak && !plainly_clipped) find_peaks(team, work);
    team.once([&] { move_white(work, (sum[0] + 2 * sum[1] + sum[2]) / (4 * count)); });
  }

  /// Clips a hundredth of the lit points, and hardly any if they are over twice as bright as nine
  /// tenths of the picture: they are then the subject, and not its highlights.
  FL_HOST_DEVICE static float range_of_points(const Workspace& work) {
    const Histogram& points = work.balanced;
    const float floor = points.above_lowest(0.1F * count);
    const float lit = points.count_above(floor + (points.below_highest(0.01F * count) - floor) / 8);
    const float scene = points.below_highest(std::max(0.01F * lit, 1.0F));
    const float subject = std::max(points.below_highest(0.0008F * count), scene);
    const float rest = std::min(points.below_highest(0.1F * count), scene);
    return most_gain * (scene + (subject - scene) * saturate(quotient(subject, rest + 1e-9F) - 2));
  }

  /// Whether white must stay at the sensor's peak. With a higher one, the gains would tint what
  /// the sensor has clipped. One that saturates early shows it by the same peak in every channel.
  FL_HOST_DEVICE static bool sensor_may_clip(const Workspace& work) {
    const Rgb& peaks = work.peaks.paired;
    const Rgb& gains = work.levels.gains;
    bool clips = !work.has_peaks || least(peaks) > 0.97F * most(peaks);
    for (int c = 0; c < 3; ++c) clips = clips || (gains[c] == least(gains) && peaks[c] > 0.9F);
    return clips;
  }

  FL_HOST_DEVICE void move_white(Workspace& work, float mean) const {
    constexpr float lowest_saturation = 0.8F;
    Levels& levels = work.levels;
    const float black = levels.black;
    float peak = work.peak;
    float subject = work.range;
    for (int c = 0; c < 3; ++c) {
      // The middle of a small spot is above its neighbours, but not as far as a hot pixel is.
      const float top = std::min(work.peaks.highest[c] - black, 2 * (work.peaks.paired[c] - black));
      peak = std::max(peak, black + top);
      subject = std::max(subject, top * levels.gains[c]);
    }
    // On an empty ground the brightest thing is the subject, however small. If the sensor has
    // clipped it, it is more likely a lamp in a dim scene.
    const bool lamp = most(work.peaks.paired) >= saturation;
    const float emptiness = lamp ? below(work.ground_spread, 1.0F / 32) : work.emptiness;
    float range = work.range + (subject - work.range) * emptiness;
    float ceiling = peak > lowest_saturation ? peak : 1;
    if (sensor_may_clip(work)) {
      range = std::min(range, peak - black);
    } else {
      ceiling = std::max(ceiling, black + range);
    }
    const float measured = std::min(black + std::max(range, 2 * mean), ceiling);

    // A subject that appears on a dark ground would stay white for as long as following takes.
    const float unlit = emptiness * below(work.ground_top - black, 1.0F / 6);
    const float at_once = 0.97F * (work.fresh ? 0 : std::max(unlit, meter_->unlit));
    meter_->unlit = unlit;
    const float least_range = std::max((1 - black) / most_exposure, at_once * (measured - black));
    levels.white = std::max(follow(work, levels.white, measured), black + least_range);
  }

  Sampler source_;
  Rectangle roi_;
  PeakScan scan_;
  Levels stated_;
  float origin_;  ///< Of the stated range: 0, unless floats have a black level below that.
  float span_;
  Automatic automatic_;
  MeterState* meter_;
  MeterReading* reading_;
  bool is_new_;
};

}  // namespace fl
