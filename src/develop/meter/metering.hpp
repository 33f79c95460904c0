#pragma once

#include <memory>

#include "develop/meter/ae.hpp"
#include "develop/meter/awb.hpp"
#include "develop/meter/black_level.hpp"

namespace fl {

/// The steps of one MeterJob, written once for the CPU and the GPU: sample a grid of points, scan
/// for peaks if AE needs them, and update the black level, the WB gains and the white level. A GPU
/// runs all of them, so the host never waits for a result.
class Metering {
 public:
  explicit Metering(const MeterJob& job)
      : source_(job.source),
        roi_(area_of(job.source.spec, job.look)),
        scan_(source_, roi_),
        stated_(stated_levels(*job.source.spec.format, job.look)),
        origin_(std::min(stated_.black, 0.0F)),
        span_(stated_.white - origin_),
        automatic_(job.look.automatic),
        state_(job.state),
        reading_(job.reading),
        first_frame_(job.first_frame) {}

  /// Reads point `i` of the grid into the state.
  FL_CODE void sample(int i) const {
    constexpr int columns = MeterState::grid_columns;
    constexpr int rows = MeterState::grid_rows;
    const Rgb point =
        source_.at(roi_.origin.x + (2 * (i % columns) + 1) * roi_.size.width / (2 * columns),
                   roi_.origin.y + (2 * (i / columns) + 1) * roi_.size.height / (2 * rows));
    for (int c = 0; c < 3; ++c) state_->points[i][c] = saturate(normalised(point[c]));
  }

  /// Whether this frame scans that band for peaks. If the previous frame left the peaks up to date,
  /// it refreshes one band in `scan_period`, and otherwise all.
  FL_CODE bool scans(int band) const {
    return may_scan() &&
           (first_frame_ || !state_->scanned || band % scan_period == state_->scan_phase);
  }
  FL_CODE Peaks scan(int band, int part = 0, int parts = 1) const {
    return scan_.of(source_, band, part, parts);
  }
  FL_CODE void store(int band, const Peaks& peaks) const { state_->peaks[band] = peaks; }

  /// Computes the reading once all points are sampled. A whole MeterTeam calls it. With
  /// `ScanOnDemand` it scans for peaks if it turns out to need them. Without, the caller has stored
  /// the bands that scans() names.
  template <bool ScanOnDemand>
  FL_CODE void update(MeterStatistics& stats) const {
    stats.gather(state_->points);
    on_one_thread([&] { stats.describe_background(automatic_.white); });
    if (stats.flatness > 0) gather_peaks<ScanOnDemand>(stats);
    on_one_thread([&] {
      stats.unsmoothed = first_frame_ || state_->blank;
      const black_level::Extremes extremes = black_level::extremes_of(stats);
      state_->blank = stats.unsmoothed && black_level::is_blank(stats, extremes);
      load_levels(stats);
      if (automatic_.black) black_level::update(stats, extremes);
    });
    if (automatic_.gains) awb::update_gains(stats);
    if (automatic_.white) {
      const Rgb sum = ae::measure_points(stats);
      const bool for_headroom = ae::needs_peaks_for_headroom(stats);
      if (stats.flatness == 0 && for_headroom) gather_peaks<ScanOnDemand>(stats);
      on_one_thread([&] { ae::update_white_level(stats, sum, state_->dark_background); });
    }
    on_one_thread([&] {
      const MeterReading reading = reading_of(stats.levels);
      state_->scanned = ScanOnDemand ? stats.has_peaks : may_scan();
      state_->wants_peaks = stats.wants_peaks;
      state_->scan_phase = first_frame_ ? 0 : (state_->scan_phase + 1) % scan_period;
      state_->reading = reading;
      if (reading_) *reading_ = reading;
    });
  }

#ifndef __CUDACC__
  /// All the steps, on the calling thread.
  void run_on_host() const {
    MeterTeam::each(MeterState::grid_points, [&](int i) { sample(i); });
    update<true>(*std::make_unique<MeterStatistics>());
  }
#endif

 private:
  /// Every row is scanned once in this many frames.
  static constexpr int scan_period = 8;

  /// A GPU scans before it has the statistics, so the previous frame's need for peaks decides. The
  /// CPU keeps to the same rule, to give the same result.
  FL_CODE bool may_scan() const {
    return automatic_.white && (first_frame_ || state_->wants_peaks);
  }

  FL_CODE float normalised(float sample) const {
    return quotient(sample - origin_, span_);
  }

  template <bool ScanOnDemand>
  FL_CODE void gather_peaks(MeterStatistics& stats) const {
    static_assert(PeakScan::bands % 32 == 0, "atomic_max() needs whole warps");
    MeterTeam::each_unrolled<PeakScan::bands>([&](int band) {
      if (!may_scan()) return;
      if constexpr (ScanOnDemand) {
        if (scans(band)) store(band, scan(band));
      }
      const Peaks& peaks = state_->peaks[band];
      for (int c = 0; c < 3; ++c) {
        MeterTeam::atomic_max(stats.peaks.highest[c], saturate(normalised(peaks.highest[c])));
        MeterTeam::atomic_max(stats.peaks.paired[c], saturate(normalised(peaks.paired[c])));
      }
    });
    on_one_thread([&] {
      stats.wants_peaks = true;
      stats.has_peaks = may_scan();
    });
  }

  /// Automatic values start from the previous frame's, and the others are the look's.
  FL_CODE void load_levels(MeterStatistics& stats) const {
    Levels& levels = stats.levels;
    levels = stats.unsmoothed ? stated_ : state_->reading.levels;
    levels.black = normalised(automatic_.black ? levels.black : stated_.black);
    levels.white = automatic_.white ? normalised(levels.white) : 1;
    if (!automatic_.gains) levels.gains = stated_.gains;
  }

  FL_CODE MeterReading reading_of(Levels levels) const {
    levels.black = origin_ + levels.black * span_;
    levels.white = origin_ + levels.white * span_;
    return {levels, Balance::of(levels)};
  }

  Sampler source_;
  Rectangle roi_;
  PeakScan scan_;
  Levels stated_;
  float origin_;  ///< The sample value that is normalised to 0.
  float span_;    ///< From there to the stated white level.
  Automatic automatic_;
  MeterState* state_;
  MeterReading* reading_;
  bool first_frame_;
};

}  // namespace fl
