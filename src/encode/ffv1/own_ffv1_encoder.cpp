#include <cstring>

#include "base/text.hpp"
#include "codec/ffv1/encoder.hpp"
#include "encode/ffv1/depth_watch.hpp"
#include "encode/ffv1/ffv1_encoders.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"
#include "frame/slab.hpp"

namespace fl {
namespace {

/// A picture fills only a little of a GPU, for a millisecond or two. A camera seldom has a second
/// one ready by then.
int pictures_in_flight(const EncoderConfig& config) {
  constexpr double slow_camera_fps = 200;
  return config.live && config.rate.fps() <= slow_camera_fps ? 2 : 4;
}

class OwnFfv1Encoder final : public Encoder {
 public:
  explicit OwnFfv1Encoder(const EncoderConfig& config)
      : ffv1_(config.image, config.gpu, pictures_in_flight(config)),
        inputs_(config.image,
                carve_slab(config.image, Place::of_work(config.gpu), config.input_frames())),
        watch_(config) {
    if (config.gpu) uploads_.emplace(*config.gpu);
    if (config.live) blank_ = encode_zeros();
  }

  const char* name() const override { return uploads_ ? "cuda" : "software"; }
  std::string description() const override {
    return fmt::format("framelane's own FFV1 encoder, {}", count_of(ffv1_.slices(), "slice"));
  }
  const Pool& inputs() const override { return inputs_; }
  StreamChoice input_stream() const override { return uploads_ ? uploads_->get().handle : on_host; }
  std::span<const uint8_t> headers() const override { return ffv1_.headers(); }
  SharedBytes blank() const override { return blank_; }

  void encode(const Frame& frame, const FrameProps& props, Controls /*controls*/,
              const PacketHandler& deliver) override {
    while (ffv1_.full()) deliver_oldest(deliver);
    ffv1_.submit(frame, props);
  }

  bool poll(const PacketHandler& deliver) override {
    while (ffv1_.ready()) deliver_oldest(deliver);
    return !ffv1_.empty();
  }

  void flush(const PacketHandler& deliver) override {
    while (!ffv1_.empty()) deliver_oldest(deliver);
  }

 private:
  SharedBytes encode_zeros() {
    const Layout layout = Layout::continuous(inputs_.spec());
    const Frame zeros = Frame::allocate(inputs_.spec(), {}, layout);
    std::memset(Access(zeros, Mode::write).image().planes[0].data, 0, layout.bytes());
    const Frame frame = inputs_.acquire();
    copy(zeros, frame);
    ffv1_.submit(frame, {});
    return ffv1_.collect().packet.bytes;
  }

  void deliver_oldest(const PacketHandler& deliver) {
    const ffv1::CodedFrame coded = ffv1_.collect();
    if (watch_.passes(coded.clipped)) deliver(coded.packet);
  }

  ffv1::Encoder ffv1_;
  std::optional<WorkStream> uploads_;
  Pool inputs_;
  DepthWatch watch_;
  SharedBytes blank_;
};

}  // namespace

std::unique_ptr<Encoder> open_own_ffv1_encoder(const EncoderConfig& config) {
  return std::make_unique<OwnFfv1Encoder>(config);
}

}  // namespace fl
