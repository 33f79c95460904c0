#pragma once

#include <vector>

#include "frame/stream.hpp"
#include "input/video/importer.hpp"
#include "input/video/video.hpp"

namespace fl::video {

/// Has NVDEC decode a video, and stores its frames in device memory.
class DeviceDelivery : Immovable {
 public:
  explicit DeviceDelivery(Gpu& gpu) : work_(gpu) {}

  Stream stream() const { return work_.get(); }

  /// Changes the video's decoder. Throws the reason if NVDEC cannot take it, or if its first frame
  /// is not exactly that of the software decoder; the decoder must then be changed back.
  void start(Video& video, Importer& importer, DecoderOptions options) const;

  /// From NVDEC, or from software after a fallback. The work has run on return.
  void store(const AVFrame& picture, Importer& importer, const Image& image);

 private:
  WorkStream work_;
  std::vector<uint8_t> staging_;
};

}  // namespace fl::video
