#include "net/libav_muxer.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "codec/annex_b.hpp"

namespace fl {
namespace {

using ffmpeg::allocated;

#if LIBAVFORMAT_VERSION_MAJOR >= 61
using WrittenBytes = const uint8_t*;
#else
using WrittenBytes = uint8_t*;
#endif

void describe_stream(const Track& track, AVStream& stream) {
  stream.time_base = {1, track.timescale()};
  stream.avg_frame_rate = {track.rate.numerator, track.rate.denominator};

  AVCodecParameters& codec = *stream.codecpar;
  codec.codec_type = AVMEDIA_TYPE_VIDEO;
  codec.codec_id = track.codec == Codec::hevc ? AV_CODEC_ID_HEVC : AV_CODEC_ID_H264;
  codec.format = track.spec.format->samples.bits > 8 ? AV_PIX_FMT_YUV420P10 : AV_PIX_FMT_YUV420P;
  codec.width = track.spec.size.width;
  codec.height = track.spec.size.height;
  codec.field_order = AV_FIELD_PROGRESSIVE;
  const ffmpeg::ColourTags tags(track.spec.colour);
  codec.color_space = tags.matrix;
  codec.color_range = tags.range;
  codec.chroma_location = tags.siting;
  codec.color_primaries = tags.primaries;
  codec.color_trc = tags.transfer;
}

}  // namespace

void LibavMuxer::Deleter::operator()(AVIOContext* io) const {
  av_freep(static_cast<void*>(&io->buffer));
  avio_context_free(&io);
}

/// Exceptions cannot cross libavformat, so they are stored for check() to rethrow. After one,
/// nothing more is written; libavformat is not told, as it would log the error.
template <class Action>
void LibavMuxer::guarded(void* self, Action action) {
  auto& muxer = *static_cast<LibavMuxer*>(self);
  try {
    if (!muxer.failure_) action(muxer.output_);
  } catch (...) {
    muxer.failure_ = std::current_exception();
  }
}

LibavMuxer::LibavMuxer(const char* name, const Track& track, Output output)
    : output_(std::move(output)),
      codec_(track.codec),
      rate_(track.rate),
      packet_(allocated(av_packet_alloc())) {
  if (!av_guess_format(name, nullptr, nullptr))
    fail(Fault::unavailable, "the installed FFmpeg was built without {}", name);
  AVFormatContext* context = nullptr;
  check(avformat_alloc_output_context2(&context, nullptr, name, nullptr));
  context_.reset(context);

  const auto write_bytes = [](void* self, WrittenBytes bytes, int count) {
    guarded(self, [&](const Output& to) { to.write({bytes, static_cast<size_t>(count)}); });
    return count;
  };
  auto* const buffer = static_cast<uint8_t*>(allocated(av_malloc(output_.packet_size)));
  io_.reset(
      avio_alloc_context(buffer, output_.packet_size, 1, this, nullptr, write_bytes, nullptr));
  if (!io_) av_free(buffer);
  allocated(io_.get())->max_packet_size = output_.packet_size;
  context->pb = io_.get();
  stream_ = allocated(avformat_new_stream(context, nullptr));
  describe_stream(track, *stream_);
  if (!track.headers.empty()) set_headers(track.headers);
}

void LibavMuxer::write(const Packet& packet) {
  if (!stream_->codecpar->extradata) set_headers(headers_of(packet, codec_));
  start();
  // Frames closer than the container's tick must still be in order.
  last_pts_ = std::max(last_pts_ + 1, av_rescale_q(packet.props.pts, {1, nanoseconds_per_second},
                                                   stream_->time_base));
  packet_->data = const_cast<uint8_t*>(packet.bytes.data());
  packet_->size = static_cast<int>(packet.bytes.size());
  packet_->pts = packet_->dts = last_pts_;
  packet_->duration = av_rescale_q(1, {rate_.denominator, rate_.numerator}, stream_->time_base);
  packet_->flags = packet.key ? AV_PKT_FLAG_KEY : 0;
  check(av_write_frame(context_.get(), packet_.get()));
}

void LibavMuxer::flush() {
  avio_flush(io_.get());
  check(0);
}

void LibavMuxer::finish() {
  start();
  check(av_write_trailer(context_.get()));
}

void LibavMuxer::set_headers(std::span<const uint8_t> headers) {
  AVCodecParameters& codec = *stream_->codecpar;
  codec.extradata =
      static_cast<uint8_t*>(allocated(av_mallocz(headers.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
  codec.extradata_size = static_cast<int>(headers.size());
  std::ranges::copy(headers, codec.extradata);
}

void LibavMuxer::start() {
  if (!std::exchange(started_, true)) check(avformat_write_header(context_.get(), nullptr));
}

void LibavMuxer::check(int result) const {
  if (failure_) std::rethrow_exception(failure_);
  ffmpeg::check(result, "write the container");
}

}  // namespace fl
