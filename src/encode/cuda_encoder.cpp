#include "encode/cuda_encoder.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "codec/h264/encoder.hpp"
#include "encode/level.hpp"
#include "frame/slab.hpp"

namespace fl {
namespace {

/// At 100 frames a second this is close to the software encoder's default quality.
constexpr int default_qp = 22;

h264::Settings settings_for(const EncoderConfig& config) {
  h264::Settings settings{config.image.size, config.image.colour, config.rate};
  settings.qp = config.options.qp.value_or(default_qp);
  settings.default_quality = !config.options.qp;
  settings.bitrate = config.options.bitrate;
  settings.gop = config.gop();
  settings.parameters = h264::parameters_of(config.options.preset);
  return settings;
}

ImageSpec input_spec(const EncoderConfig& config) {
  return {&find_format("nv12"), config.image.size, config.image.colour};
}

class CudaEncoder final : public Encoder {
 public:
  explicit CudaEncoder(const EncoderConfig& config)
      : h264_(settings_for(config), config.gpu),
        watch_(config, h264_.annex_a_level(), h264_.annex_a_level().needs_cap,
               h264_.annex_a_level().vbv.bitrate),
        inputs_(input_spec(config), carve_slab(input_spec(config), {Memory::device, config.gpu},
                                               config.input_frames())) {}

  const char* name() const override { return "cuda"; }
  std::string description() const override { return "framelane's own encoder, High profile"; }
  const Pool& inputs() const override { return inputs_; }
  StreamChoice input_stream() const override { return h264_.input_stream().handle; }
  std::span<const uint8_t> headers() const override { return h264_.headers(); }

  void encode(const Frame& frame, const FrameProps& props, Controls controls,
              const PacketHandler& deliver) override {
    if (controls.bitrate > 0) h264_.set_bitrate(watch_.allow(controls.bitrate));
    while (h264_.full()) deliver_oldest(deliver);
    h264_.submit(frame, props, controls.key_frame);
    if (h264_.blurs() && !std::exchange(told_of_blur_, true)) {
      warn(
          "the bitrate is too low for this scene, so what moves is blurred while that lasts; raise "
          "the bitrate, or lower the size or the frame rate");
    }
  }

  bool poll(const PacketHandler& deliver) override {
    while (h264_.ready()) deliver_oldest(deliver);
    return !h264_.empty();
  }

  void flush(const PacketHandler& deliver) override {
    while (!h264_.empty()) deliver_oldest(deliver);
  }

 private:
  void deliver_oldest(const PacketHandler& deliver) {
    const Packet packet = h264_.collect();
    watch_.add(packet);
    deliver(packet);
  }

  h264::Encoder h264_;
  LevelWatch watch_;
  Pool inputs_;
  bool told_of_blur_ = false;
};

}  // namespace

std::unique_ptr<Encoder> open_cuda_encoder(const EncoderConfig& config) {
  if (config.codec != Codec::h264) {
    fail(Fault::argument, "the cuda encoder makes H.264, not {}", name_of(config.codec));
  }
  return std::make_unique<CudaEncoder>(config);
}

}  // namespace fl
