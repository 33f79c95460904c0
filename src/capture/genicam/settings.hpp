#pragma once

#include "capture/genicam/aravis.hpp"
#include "input/source.hpp"

namespace fl::genicam {

/// What a camera is set to send.
struct Setup {
  SourceInfo info;
  ArvPixelFormat code;
  size_t pitch;    ///< As the camera announces it; a frame may arrive with other padding.
  size_t payload;  ///< The bytes of a frame, with any chunks of metadata.
};

/// Applies the options and reads them back. Settings that they leave out stay as the camera has
/// them. So do its triggers, unless a rate is asked for.
Setup configure(const Device& device, const SourceOptions& options);

}  // namespace fl::genicam
