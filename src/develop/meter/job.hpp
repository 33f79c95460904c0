#pragma once

#include <array>

#include "develop/levels.hpp"
#include "develop/meter/peaks.hpp"

namespace fl {

/// What AE and AWB carry from one frame to the next. It lives where the work runs.
struct MeterState {
  static constexpr int columns = 64;
  static constexpr int rows = 48;

  MeterReading reading;  ///< The latest frame's.
  bool blank;  ///< They were all flat, as when a camera starts, so the next one sets the levels.
  bool wants_peaks;  ///< The latest frame's result depended on `peaks`, so the next one scans.
  bool scanned;      ///< The latest frame brought `peaks` up to date.
  int turn;          ///< Which bands of `peaks` the next frame scans.
  float unlit;       ///< How far the latest frame's ground was dark and empty, from 0 to 1.
  std::array<Rgb, columns * rows> points;    ///< The latest frame's, as shares of the stated range.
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
