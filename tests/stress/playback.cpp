#include "stress/playback.hpp"

extern "C" {
#include <libavformat/avformat.h>
}

#include <numeric>

#include "base/immovable.hpp"
#include "codec/ffmpeg.hpp"

namespace stress {
namespace {

using fl::ffmpeg::check;
using fl::ffmpeg::Owned;

/// Demuxers only log a file that ends too soon, so their log is listened to.
class Complaints : fl::Immovable {
 public:
  explicit Complaints(std::string& first) {
    first_ = &first;
    av_log_set_callback([](void*, int level, const char* format, va_list) {
      if (level <= AV_LOG_ERROR && first_->empty()) *first_ = format;
    });
  }
  ~Complaints() { av_log_set_callback(av_log_default_callback); }

 private:
  static inline std::string* first_ = nullptr;
};

int corner_luma(const AVFrame& frame) {
  constexpr int side = 8;
  int sum = 0;
  for (int y = 0; y < side; ++y) {
    const uint8_t* const row = frame.data[0] + y * frame.linesize[0];
    sum = std::accumulate(row, row + side, sum);
  }
  return (sum + side * side / 2) / (side * side);
}

void play_into(Playback& played, const std::string& path, int64_t first) {
  // A few small frames are too little for FFmpeg to recognise a bare stream by.
  auto* const format = path.ends_with(".h264") ? av_find_input_format("h264") : nullptr;
  AVFormatContext* file = nullptr;
  check(avformat_open_input(&file, path.c_str(), format, nullptr), "open the file");
  const std::shared_ptr<void> closer(nullptr, [&](void*) { avformat_close_input(&file); });
  check(file->nb_streams == 1 ? 0 : AVERROR_STREAM_NOT_FOUND, "find the video");

  const AVCodecParameters* const video = file->streams[0]->codecpar;
  const Owned<AVCodecContext> decoder(
      avcodec_alloc_context3(avcodec_find_decoder(video->codec_id)));
  check(avcodec_parameters_to_context(decoder.get(), video), "set up a decoder");
  decoder->err_recognition = AV_EF_EXPLODE;
  check(avcodec_open2(decoder.get(), nullptr, nullptr), "open a decoder");

  const Owned<AVPacket> packet(av_packet_alloc());
  const Owned<AVFrame> frame(av_frame_alloc());
  const auto decode = [&](const AVPacket* next) {
    check(avcodec_send_packet(decoder.get(), next), "decode");
    while (avcodec_receive_frame(decoder.get(), frame.get()) == 0) {
      check(frame->decode_error_flags == 0 ? 0 : AVERROR_INVALIDDATA, "decode a whole frame");
      played.levels.push_back(corner_luma(*frame));
    }
  };
  bool decoding = first == 0;
  int64_t end = 0;
  for (int result = 0; (result = av_read_frame(file, packet.get())) != AVERROR_EOF;) {
    check((packet->flags & AV_PKT_FLAG_CORRUPT) != 0 ? AVERROR_INVALIDDATA : result, "read");
    decoding |= played.packets++ >= first && (packet->flags & AV_PKT_FLAG_KEY) != 0;
    if (decoding) decode(packet.get());
    end = avio_tell(file->pb);
    av_packet_unref(packet.get());
  }
  decode(nullptr);
  if (path.ends_with(".y4m") && end != avio_size(file->pb)) played.flaw = "a frame is torn";
}

}  // namespace

Playback play(const std::string& path, int64_t first) {
  Playback played;
  try {
    const Complaints listener(played.flaw);
    play_into(played, path, first);
  } catch (const std::exception& failure) {
    played.flaw += failure.what();
  }
  return played;
}

}  // namespace stress
