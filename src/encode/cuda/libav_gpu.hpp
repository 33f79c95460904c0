#pragma once

#include "codec/ffmpeg.hpp"
#include "frame/stream.hpp"

namespace fl {

/// libavcodec's handle of the stream's GPU, for NVENC and NVDEC.
ffmpeg::Owned<AVBufferRef> describe_gpu(Stream stream);

}  // namespace fl
