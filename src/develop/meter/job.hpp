#pragma once

#include <array>

#include "develop/levels.hpp"
#include "develop/meter/peaks.hpp"

namespace fl {

/// What AE and AWB carry from one frame to the next. It lives where the work runs.
struct MeterState {
  /// The statistics come from a grid of points, spread evenly over the ROI.
  static constexpr int grid_columns = 64;
  static constexpr int grid_rows = 48;
  static constexpr int grid_points = grid_columns * grid_rows;

  MeterReading reading;  ///< The latest frame's.
  /// Every frame so far was flat, as when a camera starts, so the next is not smoothed with them.
  bool blank;
  bool wants_peaks;  ///< AE needed `peaks` for the latest frame, so the next one scans for them.
  bool scanned;      ///< The latest frame brought `peaks` up to date.
  int scan_phase;    ///< Which bands of `peaks` the next frame scans.
  float dark_background;  ///< How dark and flat the latest frame's background was, from 0 to 1.
  std::array<Rgb, grid_points> points;  ///< The latest frame's, normalised as in MeterStatistics.
  std::array<Peaks, PeakScan::bands> peaks;  ///< In sample values.
};

/// The measurement of one frame, as the CPU and CUDA implementations take it.
struct MeterJob {
  Image source;
  Look look;
  MeterState* state;
  bool first_frame = true;          ///< Then the content of `state` is undefined, and is not read.
  MeterReading* reading = nullptr;  ///< If given, it gets a copy of the new `state->reading`.
};

/// Runs a job whose source and state are in host memory.
void measure_on_host(const MeterJob& job);

}  // namespace fl
