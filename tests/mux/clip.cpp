#include "mux/clip.hpp"

extern "C" {
#include <libavformat/avformat.h>
}

#include <gtest/gtest.h>

#include <random>

#include "codec/ffmpeg.hpp"
#include "frame/access.hpp"

namespace testing_support {

using namespace fl;

namespace {

/// A ramp under fresh grain, so that each frame costs some bytes.
void draw(const Image& image, std::minstd_rand& random) {
  for (int plane = 0; plane < max_planes && image.planes[plane].data; ++plane) {
    const auto [row_bytes, rows] = image.spec.extent(plane);
    for (int y = 0; y < rows; ++y) {
      std::generate_n(image.planes[plane].row(y), row_bytes, [&] { return 4 * y + random() % 32; });
    }
  }
}

}  // namespace

const Clip& Clip::of(Codec codec) {
  if (codec == Codec::hevc) {
    static const Clip hevc(codec);
    return hevc;
  }
  static const Clip h264(codec);
  return h264;
}

Clip::Clip(Codec codec) : codec_(codec) {
  const auto encoder = open_encoder({.codec = codec,
                                     .image = {&find_format("nv12"), {64, 48}},
                                     .rate = {100, 1},
                                     .options = {.encoder = "software", .qp = 30, .gop = gop}});
  spec_ = encoder->inputs().spec();
  headers_.assign(encoder->headers().begin(), encoder->headers().end());
  const PacketHandler keep = [&](const Packet& packet) { packets_.push_back(packet.bytes); };
  std::minstd_rand random;
  for (int i = 0; i < gop; ++i) {
    const Frame frame = encoder->inputs().acquire();
    draw(Access(frame, Mode::write).image(), random);
    encoder->encode(frame, {}, {}, keep);
  }
  encoder->flush(keep);
}

void Clip::write(Sink& sink, int first, int end) const {
  for (int frame = first; frame < end; ++frame) sink.write(at(frame, frame * 10 * millisecond));
}

std::unique_ptr<Sink> open_file(const std::string& path, const FileOptions& options,
                                const Track& track) {
  return open_sink(path, options, choose_container(path, "", {}), track);
}

Played play(const std::string& path, int64_t from) {
  using ffmpeg::check;
  AVFormatContext* file = nullptr;
  check(avformat_open_input(&file, path.c_str(), nullptr, nullptr), "open the file");
  const std::shared_ptr<void> closer(nullptr, [&](void*) { avformat_close_input(&file); });
  check(avformat_find_stream_info(file, nullptr), "find the stream");
  const AVStream& stream = *file->streams[0];
  if (from > 0) check(av_seek_frame(file, -1, from / 1000, AVSEEK_FLAG_BACKWARD), "seek");

  const ffmpeg::Owned<AVCodecContext> decoder(
      avcodec_alloc_context3(avcodec_find_decoder(stream.codecpar->codec_id)));
  check(avcodec_parameters_to_context(decoder.get(), stream.codecpar), "set up a decoder");
  decoder->err_recognition = AV_EF_EXPLODE;
  check(avcodec_open2(decoder.get(), nullptr, nullptr), "open a decoder");

  Played played{file->duration > 0 ? file->duration * 1000 : 0, {}};
  const ffmpeg::Owned<AVPacket> packet(av_packet_alloc());
  const ffmpeg::Owned<AVFrame> frame(av_frame_alloc());
  for (int result = 0; result != AVERROR_EOF; av_packet_unref(packet.get())) {
    result = av_read_frame(file, packet.get());
    if (result != AVERROR_EOF) check(result, "read");
    EXPECT_EQ(packet->flags & AV_PKT_FLAG_CORRUPT, 0);
    check(avcodec_send_packet(decoder.get(), packet.get()), "decode");  // An empty one drains.
    while (avcodec_receive_frame(decoder.get(), frame.get()) == 0) {
      EXPECT_EQ(frame->decode_error_flags, 0);
      played.times.push_back(av_rescale_q(frame->pts, stream.time_base, {1, 1000 * millisecond}));
    }
  }
  return played;
}

}  // namespace testing_support
