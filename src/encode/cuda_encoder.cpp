#include "encode/cuda_encoder.hpp"

#include <utility>

#include "base/log.hpp"
#include "codec/coders.hpp"
#include "codec/common/encoder.hpp"
#include "encode/level.hpp"
#include "frame/slab.hpp"

namespace fl {
namespace {

/// At 100 frames a second this is close to the software encoder's default quality.
constexpr int default_qp = 22;

codec::Settings settings_for(const EncoderConfig& config) {
  codec::Settings settings{config.image.size, config.image.colour, config.rate};
  settings.qp = config.options.qp.value_or(default_qp);
  settings.default_quality = !config.options.qp;
  settings.bitrate = config.options.bitrate;
  settings.gop = config.gop();
  settings.preset = config.options.preset;
  settings.codec = config.codec;
  settings.depth = config.deep() ? 10 : 8;
  return settings;
}

class CudaEncoder final : public Encoder {
 public:
  CudaEncoder(const EncoderConfig& config, const codec::Settings& settings)
      : profile_(config.codec == Codec::h264 ? "High"
                 : config.deep()             ? "Main 10"
                                             : "Main"),
        own_(codec::coder_for(settings), config.gpu),
        watch_(config, own_.annex_a_level(), own_.annex_a_level().needs_cap,
               own_.annex_a_level().vbv.bitrate),
        inputs_(settings.input(),
                carve_slab(settings.input(), {Memory::device, config.gpu}, config.input_frames())) {
  }

  const char* name() const override { return "cuda"; }
  std::string description() const override {
    return fmt::format("framelane's own encoder, {} profile", profile_);
  }
  const Pool& inputs() const override { return inputs_; }
  StreamChoice input_stream() const override { return own_.input_stream().handle; }
  std::span<const uint8_t> headers() const override { return own_.headers(); }

  bool allows_for_repeats() const override { return true; }

  void encode(const Frame& frame, const FrameProps& props, Controls controls,
              const PacketHandler& deliver) override {
    if (controls.bitrate > 0) own_.set_bitrate(watch_.allow(controls.bitrate));
    while (own_.full()) deliver_oldest(deliver);
    own_.submit(frame, props, controls.key_frame, controls.repeats_before);
    if (own_.blurs() && !std::exchange(told_of_blur_, true)) {
      warn(
          "the bitrate is too low for this scene, so what moves is blurred while that lasts; raise "
          "the bitrate, or lower the size or the frame rate");
    }
  }

  bool poll(const PacketHandler& deliver) override {
    while (own_.ready()) deliver_oldest(deliver);
    return !own_.empty();
  }

  void flush(const PacketHandler& deliver) override {
    while (!own_.empty()) deliver_oldest(deliver);
  }

 private:
  void deliver_oldest(const PacketHandler& deliver) {
    const Packet packet = own_.collect();
    watch_.add(packet);
    deliver(packet);
  }

  const char* profile_;
  codec::Encoder own_;
  LevelWatch watch_;
  Pool inputs_;
  bool told_of_blur_ = false;
};

}  // namespace

std::unique_ptr<Encoder> open_cuda_encoder(const EncoderConfig& config) {
  return std::make_unique<CudaEncoder>(config, settings_for(config));
}

}  // namespace fl
