#pragma once

#include <atomic>
#include <optional>
#include <string>

#include "base/immovable.hpp"
#include "frame/stream.hpp"
#include "input/video/damage.hpp"
#include "input/video/demuxer.hpp"

namespace fl::video {

struct DecoderOptions {
  /// Several frames at once. That is quicker, but holds frames back, and a failure no longer comes
  /// with the packet that caused it.
  bool frame_threads = false;
  bool reorders = false;     ///< The stream is known to have B-frames, or may have.
  int dpb_size = 0;          ///< The most pictures that it keeps for reference and reordering.
  bool low_latency = false;  ///< For a live pipe.
  Stream nvdec{};            ///< Decodes on that stream's GPU, unless it is the host.
};

/// A picture as it leaves the decoder.
struct Decoded {
  int64_t packet;  ///< Its number.
  ffmpeg::Owned<AVFrame> picture;
  bool is_damaged;
};

/// One of libavcodec's decoders.
class Decoder : Immovable {
 public:
  Decoder(Demuxer& demuxer, const DecoderOptions& options);

  const AVCodecContext& context() const { return *context_; }
  const DecoderOptions& options() const { return options_; }

  /// Appends the pictures that the packet completes; null ends the stream. Returns false if
  /// something could not be decoded.
  bool decode(const Packet* packet, std::vector<Decoded>& pictures);

  /// Forgets all pictures, for a seek.
  void flush() { avcodec_flush_buffers(context_.get()); }

 private:
  bool accepts(const AVPacket& packet);
  bool succeeded(int result) const;
  void watch_allocations();
  void refuse_size(Size size) const;

  std::string name_;
  DecoderOptions options_;
  int64_t most_pixels_;
  std::atomic<int> refused_width_ = 0;
  std::atomic<int> refused_height_ = 0;
  bool has_marks_ = false;
  Ffv1Checksums checksums_;
  ffmpeg::Owned<AVCodecContext> context_;  ///< Its threads use the members above.
};

/// H.264, HEVC, VP9 and AV1. They have a packet for each frame, and every right decoder gives the
/// same samples.
bool is_exact_codec(AVCodecID codec);

bool is_interlaced(const AVFrame& picture);

}  // namespace fl::video
