#include <algorithm>
#include <cstring>

#include "base/thread_pool.hpp"
#include "codec/ffv1/libav_planes.hpp"
#include "encode/ffv1/depth_watch.hpp"
#include "encode/ffv1/ffv1_encoders.hpp"
#include "encode/libav_codec.hpp"

namespace fl {
namespace {

/// Its threads share a picture by slices, each of which learns its contexts anew. libavcodec takes
/// only counts that make a grid, and no slice whose samples could take 16 MiB.
int slices_for(const ImageSpec& frames) {
  constexpr int64_t most_bits = 8 << 24;
  constexpr int least_shared_side = 128;
  const auto [width, height] = frames.size;
  const ffv1::StoredPicture picture = ffv1::stored_picture(frames);
  const auto bits_in_slice = [&](int side) {
    return int64_t{width / side + 1} * (height / side + 1) * (picture.bits + 1) *
           picture.component_count;
  };
  const int most_shared = std::min(std::min(width, height) / least_shared_side, 8);
  int side = 2;
  while (bits_in_slice(side) > most_bits ||
         (side + 2 <= most_shared && side * side < available_cores()))
    side += 2;
  return side * side;
}

class LibavFfv1Encoder final : public Encoder {
 public:
  explicit LibavFfv1Encoder(const EncoderConfig& config)
      : codec_("ffv1", config, ffv1::libav_format(ffv1::stored_picture(config.image))),
        inputs_(config.image, Place::host_for(config.gpu), config.input_frames()),
        watch_(config) {
    AVCodecContext& context = codec_.context();
    context.level = 3;
    context.gop_size = 1;
    context.slices = slices_for(config.image);
    context.thread_count = 0;
    codec_.set_option("coder", "range_tab");
    codec_.set_option("slicecrc", "1");
    if (const int result = codec_.open(); result < 0) {
      fail(Fault::argument, "FFmpeg's FFV1 encoder refuses {}: {}", describe(config.image),
           ffmpeg::explain(result));
    }
    picture_ = codec_.empty_frame();
    ffmpeg::check(av_frame_get_buffer(picture_.get(), 0), "make room for a frame");
    if (config.live) encode_zeros();
  }

  const char* name() const override { return "software"; }
  std::string description() const override { return codec_.description(); }
  const Pool& inputs() const override { return inputs_; }
  std::span<const uint8_t> headers() const override { return codec_.headers(); }
  SharedBytes blank() const override { return blank_; }

  void encode(const Frame& frame, const FrameProps& props, Controls /*controls*/,
              const PacketHandler& deliver) override {
    ffmpeg::check(av_frame_make_writable(picture_.get()), "make room for a frame");
    const bool clipped = ffv1::split(Access(frame, Mode::read).image(), ffv1::planes_of(*picture_));
    if (watch_.passes(clipped)) send(props, deliver);
  }

  void flush(const PacketHandler& deliver) override { codec_.send(nullptr, deliver); }

 private:
  void encode_zeros() {
    for (const AVBufferRef* const buffer : picture_->buf) {
      if (buffer) std::memset(buffer->data, 0, buffer->size);
    }
    send({}, [&](const Packet& packet) { blank_ = packet.bytes; });
  }

  void send(const FrameProps& props, const PacketHandler& deliver) {
    codec_.number(*picture_, props);
    codec_.send(picture_.get(), deliver);
  }

  LibavCodec codec_;
  Pool inputs_;
  DepthWatch watch_;
  ffmpeg::Owned<AVFrame> picture_;
  SharedBytes blank_;
};

}  // namespace

std::unique_ptr<Encoder> open_libav_ffv1_encoder(const EncoderConfig& config) {
  // libavcodec 5.1 gives no error, and loses samples, if a picture is too thin for its slices or
  // its chroma does not divide among them.
  constexpr int least_side = 16;
  const Size size = config.image.size;
  if (std::min(size.width, size.height) >= least_side &&
      !ffv1::stored_picture(config.image).has_half_cells(size)) {
    return std::make_unique<LibavFfv1Encoder>(config);
  }
  EncoderConfig on_cpu = config;
  on_cpu.gpu = nullptr;
  return open_own_ffv1_encoder(on_cpu);
}

}  // namespace fl
