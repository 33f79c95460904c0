#pragma once

#include "encode/encoder.hpp"
#include "frame/access.hpp"

namespace fl {

/// Its frames have no padding, so each one is its own packet.
class RawEncoder final : public Encoder {
 public:
  explicit RawEncoder(const EncoderConfig& config)
      : layout_(Layout::continuous(config.image)),
        inputs_(config.image, Place::host_for(config.gpu), layout_, encoder_input_frames) {}

  const char* name() const override { return "none"; }
  std::string description() const override { return "uncompressed"; }
  const Pool& inputs() const override { return inputs_; }

  void encode(const Frame& frame, Controls /*controls*/, const PacketHandler& deliver) override {
    const Access access(frame, Mode::read);
    deliver({{access.image().planes[0].data, layout_.bytes()}});
  }

 private:
  Layout layout_;
  Pool inputs_;
};

}  // namespace fl
