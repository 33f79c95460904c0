#pragma once

#include <atomic>

#include "develop/options.hpp"

namespace fl {

/// Tells the log of options that do nothing for the frames that they meet, once for each. They are
/// not refused, as one set of options may serve several cameras or targets.
class UnusedOptions {
 public:
  void examine(const PixelFormat& source, const PixelFormat& target, const DevelopOptions& options,
               bool on_gpu);

 private:
  std::atomic<bool> reported_normalisation_ = false;
  std::atomic<bool> reported_wb_on_mono_ = false;
  std::atomic<bool> reported_overridden_gains_ = false;
  std::atomic<bool> reported_demosaic_ = false;
  std::atomic<bool> reported_threads_ = false;
};

/// For a recording, whose matrix and range are options. Elsewhere they are a frame's labels, which
/// may serve another use of it.
void report_unused_colour(const ImageSpec& source, const ImageSpec& target);

}  // namespace fl
