#include "encode/v4l2/driver.hpp"

namespace fl::v4l2 {

void Driver::set_frame_rate(FrameRate rate) const {
  v4l2_streamparm parameters{};
  parameters.type = Queue(device_, Queue::Side::output).type();
  parameters.parm.output.timeperframe.numerator = rate.denominator;
  parameters.parm.output.timeperframe.denominator = rate.numerator;
  device_.attempt(VIDIOC_S_PARM, &parameters);
}

void Driver::set_level() const {
  const auto [control, needed] = coding_.level;
  for (int32_t level = needed; level <= coding_.highest_level; ++level) {
    if (set(control, level)) return;
  }
  // The session writes the right level into the parameter sets, whatever the device puts there.
  for (int32_t level = needed - 1; level >= 0; --level) {
    if (set(control, level)) return;
  }
}

std::optional<Vbv> Driver::cap(const EncodeOptions& options) const {
  // A constant QP needs no cap: it gets a level that fits its worst picture, or else the highest
  // level, whose bitrate these devices cannot reach.
  if (options.qp || options.bitrate > 0 || !coding_.choice || !coding_.choice->needs_cap) return {};
  return hardware_vbv(*coding_.choice);
}

}  // namespace fl::v4l2
