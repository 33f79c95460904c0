#include "codec/repeats/encoded_streams.hpp"

#include "codec/coders.hpp"
#include "codec/common/encoder.hpp"
#include "codec/common/scenes.hpp"
#include "encode/libav_codec.hpp"

namespace testing_support {
namespace {

using namespace fl;

/// In any 4:2:0 format. The fading makes an encoder use weighted prediction.
const Frame& paint(const Frame& frame, int number) {
  static const Frame tile = draw({256, 256}, pan(0, 0), 0);
  const Access source(tile, Mode::read);
  const Access access(frame, Mode::write);
  const Image& image = access.image();
  const size_t sample_bytes = image.spec.format->samples.bits > 8 ? 2 : 1;
  for (int plane = 0; plane < max_planes && image.planes[plane].data; ++plane) {
    const auto [row_bytes, rows] = image.spec.extent(plane);
    std::vector<uint8_t> line(256 * sample_bytes, 1);
    for (int y = 0; y < rows; ++y) {
      uint8_t* const row = image.planes[plane].row(y);
      const uint8_t* const from = source.image().planes[0].row((y + number + 64 * plane) % 256);
      for (int x = 0; x < 256; ++x)
        line[x * sample_bytes] = from[(x + 2 * number) % 256] * 30 / (30 + number);
      for (size_t x = 0; x < row_bytes; x += line.size())
        std::copy_n(line.data(), std::min(line.size(), row_bytes - x), row + x);
    }
  }
  return frame;
}

}  // namespace

std::vector<Packet> encode_as_recorder(const Footage& footage, Codec codec,
                                       const EncodeOptions& options, bool live) {
  EncoderConfig config{.codec = codec,
                       .image = {&find_format(options.depth > 8 ? "p010" : "nv12"), footage.size},
                       .rate = {100, 1},
                       .options = options,
                       .live = live};
  config.options.encoder = "software";
  const auto encoder = open_encoder(config);
  std::vector<Packet> packets;
  const PacketHandler keep = [&](const Packet& packet) { packets.push_back(packet); };
  for (int i = 0; i < footage.frames; ++i) {
    encoder->encode(paint(encoder->inputs().acquire(), i), {},
                    {.key_frame = footage.keys.contains(i)}, keep);
  }
  encoder->flush(keep);
  return packets;
}

std::vector<Packet> encode_with_own(const Footage& footage, Preset preset) {
  codec::Encoder encoder(codec::coder_for({.size = footage.size, .preset = preset}), nullptr);
  const Frame frame = Frame::allocate({&find_format("nv12"), footage.size}, {});
  std::vector<Packet> packets;
  for (int i = 0; i < footage.frames; ++i) {
    encoder.submit(paint(frame, i), {}, footage.keys.contains(i));
    packets.push_back(encoder.collect());
  }
  return packets;
}

std::vector<Packet> encode_with_settings(const Footage& footage, Codec codec,
                                         const std::string& settings) {
  const bool hevc = codec == Codec::hevc;
  const ImageSpec spec{&find_format("i420"), footage.size};
  LibavCodec encoder(hevc ? "libx265" : "libx264",
                     {.codec = codec, .image = spec, .rate = {100, 1}}, AV_PIX_FMT_YUV420P);
  encoder.set_option("preset", "superfast");
  encoder.set_option("tune", "zerolatency");
  encoder.set_option(hevc ? "x265-params" : "x264-params",
                     (hevc ? "log-level=none:info=0:min-keyint=1:open-gop=0:" : "") + settings);
  ffmpeg::check(encoder.open(), "open an encoder");
  std::vector<Packet> packets;
  const PacketHandler keep = [&](const Packet& packet) { packets.push_back(packet); };
  for (int i = 0; i < footage.frames; ++i) {
    Access pixels(paint(Frame::allocate(spec, {}), i), Mode::read);
    const Controls controls{.key_frame = footage.keys.contains(i)};
    encoder.send(encoder.next_frame(std::move(pixels), {}, controls).get(), keep);
  }
  encoder.send(nullptr, keep);
  return packets;
}

}  // namespace testing_support
