#pragma once

#include <span>
#include <vector>

#include "codec/codec.hpp"
#include "codec/ffmpeg.hpp"

namespace testing_support {

/// FFmpeg's decoder, for which every error is fatal.
class StrictDecoder {
 public:
  /// With several threads, it finds the rows of an HEVC picture by their entry points.
  explicit StrictDecoder(fl::Codec codec, int slice_threads = 1);

  /// For FFV1, whose frames say neither their size nor their parameters.
  StrictDecoder(fl::Size size, std::span<const uint8_t> configuration_record);

  /// A picture must come out for each that goes in. It lasts until the next call.
  const AVFrame& decode(std::span<const uint8_t> bytes);

 private:
  void open(int slice_threads);

  fl::ffmpeg::Owned<AVCodecContext> context_;
  fl::ffmpeg::Owned<AVFrame> frame_{av_frame_alloc()};
};

fl::ffmpeg::Owned<AVPacket> av_packet_of(std::span<const uint8_t> bytes);

inline AVCodecID av_codec_id_of(fl::Codec codec) {
  return codec == fl::Codec::hevc ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264;
}

}  // namespace testing_support
