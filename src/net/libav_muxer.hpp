#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include <exception>
#include <functional>

#include "codec/ffmpeg.hpp"
#include "mux/sink.hpp"

namespace fl {

/// One of libavformat's muxers, with one video stream. It hands its bytes to a callback and never
/// sees a path or an address, with which it could be made to open any of its protocols.
class LibavMuxer : Immovable {
 public:
  struct Output {
    std::function<void(std::span<const uint8_t>)> write;
    int packet_size;  ///< Each write is one packet of at most this size.
  };

  LibavMuxer(const char* name, const Track& track, Output output);

  /// For settings, until the first packet.
  AVFormatContext& context() { return *context_; }

  /// These throw what the callback threw.
  void write(const Packet& packet);
  void flush();
  void finish();

 private:
  struct Deleter {
    void operator()(AVFormatContext* context) const { avformat_free_context(context); }
    void operator()(AVIOContext* io) const;
  };

  void set_headers(std::span<const uint8_t> headers);
  void start();
  void check(int result) const;

  template <class Action>
  static void guarded(void* self, Action action);

  Output output_;
  Codec codec_;
  FrameRate rate_;
  std::unique_ptr<AVIOContext, Deleter> io_;
  std::unique_ptr<AVFormatContext, Deleter> context_;
  AVStream* stream_ = nullptr;
  ffmpeg::Owned<AVPacket> packet_;
  std::exception_ptr failure_;
  int64_t last_pts_ = -1;
  bool started_ = false;
};

}  // namespace fl
