#pragma once

#include "capture/genicam/aravis.hpp"
#include "input/source.hpp"

namespace fl::genicam {

/// What a camera is set to send.
struct Setup {
  SourceInfo info;
  ArvPixelFormat code;
  size_t pitch;    ///< As far as the camera says beforehand; each frame has the last word.
  size_t payload;  ///< The bytes of a frame, with any chunks of metadata.
};

/// Applies the options and reads them back. What they leave out stays as the camera has it, its
/// triggers too unless a rate is asked for.
Setup configure(const Device& device, const SourceOptions& options);

}  // namespace fl::genicam
