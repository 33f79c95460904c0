#pragma once

#include "input/source.hpp"
#include "v4l2/queue.hpp"

namespace fl::v4l2 {

/// What a camera is set to send.
struct Setup {
  SourceInfo info;
  Format format;
};

/// Applies the options that are given. With none, nothing is written.
void adjust(const Device& device, Queue& queue, const SourceOptions& options);

/// Applies the options and reads them back. Settings that they leave out stay as the camera has
/// them.
Setup configure(const Device& device, Queue& queue, const SourceOptions& asked);

}  // namespace fl::v4l2
