#pragma once

#include "input/source.hpp"
#include "v4l2/queue.hpp"

namespace fl::v4l2 {

/// What a camera is set to send.
struct Setup {
  SourceInfo info;
  Format format;
};

/// Applies the options and reads them back. What they leave out stays as the camera has it.
Setup configure(const Device& device, Queue& queue, const SourceOptions& options);

}  // namespace fl::v4l2
