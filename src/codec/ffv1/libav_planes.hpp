#pragma once

#include "codec/ffmpeg.hpp"
#include "codec/ffv1/stored_picture.hpp"

namespace fl::ffv1 {

/// What libavcodec's FFV1 encoder takes for such pictures, and its decoder gives.
AVPixelFormat libav_format(const StoredPicture& picture);

/// Of a frame in such a format.
StoredPlanes planes_of(const AVFrame& frame);

}  // namespace fl::ffv1
