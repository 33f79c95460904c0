#pragma once

#include <map>
#include <optional>

#include "codec/ffmpeg.hpp"
#include "encode/encoder.hpp"
#include "encode/level.hpp"
#include "frame/access.hpp"

namespace fl {

/// One of libavcodec's encoders, set up to give one packet a frame, in order.
class LibavCodec {
 public:
  /// Throws Fault::unavailable if this FFmpeg has no encoder of that name.
  LibavCodec(const char* name, const EncoderConfig& config, AVPixelFormat format);

  AVCodecContext& context() const { return *context_; }

  /// Call this before open().
  void set_option(const char* key, const std::string& value);

  /// Sets the mean and the peak bitrate, with a VBV buffer of one second.
  void set_bitrate(int64_t bitrate);

  /// Sets the peak bitrate and the VBV buffer, but no mean bitrate.
  void set_vbv(const Vbv& vbv);

  /// The watch will see every packet, and every change of the bitrate.
  void set_watch(const LevelWatch& watch) { watch_ = watch; }

  /// Call this before open(), if this codec's packets will follow those of `earlier`.
  void continue_stream_of(const LibavCodec& earlier);

  /// Two IDR pictures in a row must differ in idr_pic_id (7.4.3 of H.264), which x264 alternates
  /// from 0. If this is true, send the first frame twice, as key frames: one packet is left out.
  bool needs_spare_idr() const { return frames_ == 0 && skip_a_packet_; }

  int64_t frames() const { return frames_; }

  /// Returns libavcodec's result, as each encoder has its own reasons to refuse.
  int open();

  /// Call this after open(), if the encoder could not be told the level.
  void raise_level(const VideoLevel& level);

  std::string description() const;
  std::span<const uint8_t> headers() const;

  /// With the codec's format and size, and no memory.
  ffmpeg::Owned<AVFrame> empty_frame() const;

  /// Makes the frame the next to be sent. `props` come back in its packet.
  void number(AVFrame& frame, const FrameProps& props);

  /// Both of those, for pixels that are read in place. The access lasts until the encoder has read
  /// the pixels.
  ffmpeg::Owned<AVFrame> next_frame(Access pixels, const FrameProps& props, Controls controls);

  /// Null ends the stream.
  void send(const AVFrame* frame, const PacketHandler& deliver);

 private:
  SharedBytes take_bytes(bool key);

  ffmpeg::Owned<AVCodecContext> context_;
  bool is_video_;
  ffmpeg::Owned<AVPacket> packet_;
  std::optional<LevelWatch> watch_;
  /// By the frame's pts, as libavcodec before 60.0 passes nothing else on to the packet.
  std::map<int64_t, FrameProps> props_;
  /// An exception left `packet_` undelivered. Later packets refer to it, so it is delivered first.
  bool undelivered_ = false;
  int64_t frames_ = 0;
  int64_t key_packets_ = 0;
  bool ends_with_idr_pic_id_0_ = false;
  bool skip_a_packet_ = false;
};

}  // namespace fl
