#include "encode/libav_codec.hpp"

extern "C" {
#include <libavutil/opt.h>
}

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/error.hpp"

namespace fl {

using ffmpeg::allocated;
using ffmpeg::check;

LibavCodec::LibavCodec(const char* name, const EncoderConfig& config, AVPixelFormat format)
    : is_video_(is_video(config.codec)), packet_(allocated(av_packet_alloc())) {
  const AVCodec* const codec = avcodec_find_encoder_by_name(name);
  if (!codec) fail(Fault::unavailable, "the installed FFmpeg was built without {}", name);
  context_.reset(allocated(avcodec_alloc_context3(codec)));

  AVCodecContext& context = *context_;
  // Silences this encoder, and not the host's use of FFmpeg.
  context.log_level_offset = AV_LOG_TRACE;
  context.width = config.image.size.width;
  context.height = config.image.size.height;
  context.pix_fmt = format;
  context.sample_aspect_ratio = {1, 1};
  // The encoder counts frames, which puts the nominal rate in the stream. Real timestamps are the
  // container's business.
  context.framerate = {config.rate.numerator, config.rate.denominator};
  context.time_base = av_inv_q(context.framerate);
  if (!is_video_) return;

  context.gop_size = config.gop();
  context.max_b_frames = 0;
  context.bit_rate = 0;  // Not libavcodec's default, which would choose a bitrate mode.
  context.flags |= AV_CODEC_FLAG_GLOBAL_HEADER | static_cast<int>(AV_CODEC_FLAG_CLOSED_GOP);
  const ffmpeg::ColourTags tags(config.image.colour);
  context.colorspace = tags.matrix;
  context.color_range = tags.range;
  context.chroma_sample_location = tags.siting;
  context.color_primaries = tags.primaries;
  context.color_trc = tags.transfer;
}

void LibavCodec::set_option(const char* key, const std::string& value) {
  check(av_opt_set(context_->priv_data, key, value.c_str(), 0),
        fmt::format("set the option {} of {}", key, context_->codec->name).c_str());
}

void LibavCodec::set_bitrate(int64_t bitrate) {
  context_->bit_rate = context_->rc_max_rate = bitrate;
  context_->rc_buffer_size = static_cast<int>(bitrate);
}

void LibavCodec::set_vbv(const Vbv& vbv) {
  context_->rc_max_rate = vbv.bitrate;
  context_->rc_buffer_size = static_cast<int>(vbv.buffer_bits);
}

void LibavCodec::continue_stream_of(const LibavCodec& earlier) {
  watch_ = earlier.watch_;
  skip_a_packet_ = earlier.ends_with_idr_pic_id_0_ && context_->codec_id == AV_CODEC_ID_H264;
  if (watch_ && watch_->vbv_room() < context_->rc_buffer_size / 10 * 9) {
    context_->rc_initial_buffer_occupancy = static_cast<int>(watch_->vbv_room());
  }
}

int LibavCodec::open() {
  return avcodec_open2(context_.get(), nullptr, nullptr);
}

void LibavCodec::raise_level(const VideoLevel& level) {
  fl::raise_level({context_->extradata, static_cast<size_t>(context_->extradata_size)}, level);
}

std::string LibavCodec::description() const {
  return fmt::format("{} in FFmpeg {}", context_->codec->name, av_version_info());
}

std::span<const uint8_t> LibavCodec::headers() const {
  return {context_->extradata, static_cast<size_t>(context_->extradata_size)};
}

ffmpeg::Owned<AVFrame> LibavCodec::empty_frame() const {
  ffmpeg::Owned<AVFrame> frame(allocated(av_frame_alloc()));
  frame->format = context_->pix_fmt;
  frame->width = context_->width;
  frame->height = context_->height;
  return frame;
}

void LibavCodec::number(AVFrame& frame, const FrameProps& props) {
  props_[frames_] = props;
  frame.pts = frames_++;
}

ffmpeg::Owned<AVFrame> LibavCodec::next_frame(Access pixels, const FrameProps& props,
                                              Controls controls) {
  if (controls.bitrate > 0 && watch_) set_bitrate(watch_->allow(controls.bitrate));
  ffmpeg::Owned<AVFrame> frame = empty_frame();
  frame->pict_type = controls.key_frame ? AV_PICTURE_TYPE_I : AV_PICTURE_TYPE_NONE;
  number(*frame, props);
  const Planes planes = pixels.image().planes;
  for (int i = 0; i < max_planes; ++i) {
    frame->data[i] = planes[i].data;
    frame->linesize[i] = static_cast<int>(planes[i].pitch);
  }
  frame->buf[0] =
      ffmpeg::buffer_owning(std::make_unique<Access>(std::move(pixels)), planes[0].data);
  if (context_->hw_frames_ctx) {
    frame->hw_frames_ctx = allocated(av_buffer_ref(context_->hw_frames_ctx));
  }
  return frame;
}

/// If it throws, `packet_` is as it was.
SharedBytes LibavCodec::take_bytes(bool key) {
  const std::span<const uint8_t> coded(packet_->data, packet_->size);
  if (const auto sets = headers(); is_video_ && key && !sets.empty()) {
    std::vector<uint8_t> bytes(sets.size() + coded.size());
    std::ranges::copy(coded, std::ranges::copy(sets, bytes.begin()).out);
    return SharedBytes(std::move(bytes));
  }
  const std::shared_ptr<AVPacket> owner(allocated(av_packet_alloc()), ffmpeg::Deleter());
  av_packet_move_ref(owner.get(), packet_.get());
  return {coded, owner};
}

void LibavCodec::send(const AVFrame* frame, const PacketHandler& deliver) {
  check(avcodec_send_frame(context_.get(), frame), "encode a frame");
  while (true) {
    const int result = undelivered_ ? 0 : avcodec_receive_packet(context_.get(), packet_.get());
    if (result == AVERROR(EAGAIN) || result == AVERROR_EOF) return;
    check(result, "encode a frame");
    undelivered_ = true;

    const bool key = (packet_->flags & AV_PKT_FLAG_KEY) != 0;
    const int64_t pts = packet_->pts;
    const Packet packet{take_bytes(key), key, props_.at(pts)};
    props_.erase(pts);
    undelivered_ = false;
    ends_with_idr_pic_id_0_ = packet.key && key_packets_++ % 2 == 0;
    if (std::exchange(skip_a_packet_, false)) continue;
    if (watch_) watch_->add(packet);
    deliver(packet);
  }
}

}  // namespace fl
