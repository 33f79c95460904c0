#pragma once

#include <deque>

#include "codec/ffmpeg.hpp"

namespace fl::video {

/// Its pts, or else its dts, or AV_NOPTS_VALUE.
inline int64_t timestamp_of(const AVPacket& packet) {
  return packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts;
}

/// One of libavcodec's parsers. libavformat would run it by itself, but with a context whose
/// messages cannot be silenced.
class Parser {
 public:
  /// With `whole_frames`, packets are only inspected, and not split or joined.
  Parser(const AVCodecParameters& codec, bool whole_frames);

  /// False if the codec has no parser.
  explicit operator bool() const { return parser_ != nullptr; }

  /// Appends the frames that `piece` completes. Null ends the stream.
  void split(const AVPacket* piece, std::deque<ffmpeg::Owned<AVPacket>>& frames);

  /// Of H.264 or HEVC. Between key frames, pictures are shown in the order of this number (POC).
  int picture_order_count() const { return parser_->output_picture_number; }

 private:
  struct Deleter {
    void operator()(AVCodecParserContext* parser) const { av_parser_close(parser); }
  };

  std::unique_ptr<AVCodecParserContext, Deleter> parser_;
  ffmpeg::Owned<AVCodecContext> context_;
  bool is_timed_ = false;
};

/// A context for the stream, whose messages are silenced. `codec` may be null.
ffmpeg::Owned<AVCodecContext> quiet_context(const AVCodecParameters& stream, const AVCodec* codec);

}  // namespace fl::video
