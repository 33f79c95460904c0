#include "input/video/parser.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace fl::video {

ffmpeg::Owned<AVCodecContext> quiet_context(const AVCodecParameters& stream, const AVCodec* codec) {
  ffmpeg::Owned<AVCodecContext> context(ffmpeg::allocated(avcodec_alloc_context3(codec)));
  context->log_level_offset = AV_LOG_TRACE;
  ffmpeg::check(avcodec_parameters_to_context(context.get(), &stream), "describe the stream");
  return context;
}

Parser::Parser(const AVCodecParameters& codec, bool whole_frames)
    : parser_(av_parser_init(codec.codec_id)), context_(quiet_context(codec, nullptr)) {
  if (parser_ && whole_frames) parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
}

void Parser::split(const AVPacket* piece, std::deque<ffmpeg::Owned<AVPacket>>& frames) {
  std::span<const uint8_t> rest;
  int64_t pts = AV_NOPTS_VALUE;
  int64_t dts = AV_NOPTS_VALUE;
  int64_t position = -1;
  if (piece) {
    rest = {piece->data, static_cast<size_t>(piece->size)};
    std::tie(pts, dts, position) = std::tuple(piece->pts, piece->dts, piece->pos);
    is_timed_ |= pts != AV_NOPTS_VALUE || dts != AV_NOPTS_VALUE;
  }
  int size = 0;
  do {
    uint8_t* data = nullptr;
    // The timestamps and the position belong to the first frame that starts in the piece.
    rest = rest.subspan(
        av_parser_parse2(parser_.get(), context_.get(), &data, &size, rest.data(),
                         static_cast<int>(rest.size()), std::exchange(pts, AV_NOPTS_VALUE),
                         std::exchange(dts, AV_NOPTS_VALUE), std::exchange(position, -1)));
    if (size == 0) continue;

    ffmpeg::Owned<AVPacket> frame(ffmpeg::allocated(av_packet_alloc()));
    ffmpeg::check(av_new_packet(frame.get(), size), "hold a frame");
    std::copy_n(data, size, frame->data);
    frame->pts = parser_->pts;
    frame->dts = parser_->dts;
    frame->pos = is_timed_ ? parser_->pos : parser_->frame_offset;
    const bool is_key =
        parser_->key_frame < 0 ? parser_->pict_type == AV_PICTURE_TYPE_I : parser_->key_frame == 1;
    if (is_key) frame->flags |= AV_PKT_FLAG_KEY;
    frames.push_back(std::move(frame));
  } while (piece ? !rest.empty() : size > 0);
}

}  // namespace fl::video
