#include "capture/v4l2/tegra.hpp"

#include <algorithm>
#include <cmath>

#include "capture/camera_settings.hpp"
#include "capture/v4l2/controls.hpp"
#include "capture/v4l2/modes.hpp"

namespace fl::v4l2 {
namespace {

/// From NVIDIA's tegra-v4l2-camera.h, which is not among the kernel's headers.
namespace tegra_cid {
constexpr uint32_t base = V4L2_CTRL_CLASS_CAMERA | 0x2000;
constexpr uint32_t sensor_mode = base + 8;
constexpr uint32_t gain = base + 9;
constexpr uint32_t exposure = base + 10;
constexpr uint32_t frame_rate = base + 11;
constexpr uint32_t bypass_mode = base + 100;
constexpr uint32_t override_enable = base + 101;
constexpr uint32_t control_properties = base + 107;
constexpr uint32_t preferred_stride = base + 110;
}  // namespace tegra_cid

void set_if_there(const Device& device, uint32_t id, int64_t value) {
  if (const std::optional<Control> control = find_control(device, id)) set(device, *control, value);
}

}  // namespace

std::optional<Tegra> Tegra::of(const Device& device) {
  // The mainline kernel has a driver of the same name for older chips, without these controls.
  if (device.driver() != "tegra-video" || !find_control(device, tegra_cid::bypass_mode)) return {};
  return Tegra(device);
}

Tegra::Tegra(const Device& device) : device_(&device) {
  // A struct sensor_control_properties for each mode, as rows of words.
  constexpr size_t framerate_factor = 1;
  constexpr size_t max_framerate = 8;
  const std::optional<Control> table = find_control(device, tegra_cid::control_properties);
  if (!table || table->dims[1] <= max_framerate) return;
  const size_t columns = table->dims[1];
  std::vector<uint32_t> words(table->dims[0] * columns);
  v4l2_ext_control entry{};
  entry.id = table->id;
  entry.size = words.size() * sizeof(uint32_t);
  entry.p_u32 = words.data();
  if (device.exchange_control(VIDIOC_G_EXT_CTRLS, entry) != 0) return;
  for (size_t row = 0; row < words.size() && words[row + framerate_factor] > 0; row += columns) {
    const double factor = words[row + framerate_factor];
    rates_.push_back({factor, words[row + max_framerate] / factor});
  }
}

void Tegra::prepare(uint32_t fourcc, Size size, std::optional<double> fps, size_t row_bytes,
                    size_t pitch) {
  // It gives no frames while it is bypassed for the ISP, and tears rows of any other alignment.
  constexpr size_t alignment = 64;
  if (pitch == 0) pitch = (row_bytes + alignment - 1) / alignment * alignment;
  set_if_there(*device_, tegra_cid::bypass_mode, 0);
  set_if_there(*device_, tegra_cid::preferred_stride, static_cast<int64_t>(pitch));

  const std::optional<int> current = mode();
  if (!current) return;
  // The driver lists a size for each mode, in order. Several may have the same.
  const std::vector<Size> sizes = largest_sizes(*device_, fourcc);
  const auto penalty = [&](int each) {
    const std::optional<Rates> rates = rates_of(each);
    const bool slow = fps && rates && rates->most < *fps && !nearly(rates->most, *fps);
    return std::pair(slow ? *fps - rates->most : 0, each != *current);
  };
  std::optional<int> best;
  for (int each = 0; each < std::ssize(sizes); ++each) {
    if (sizes[each] == size && (!best || penalty(each) < penalty(*best))) best = each;
  }
  mode_changed_ = best && best != current;
  if (mode_changed_) set_if_there(*device_, tegra_cid::sensor_mode, *best);
}

void Tegra::apply_controls() const {
  // Starting the stream loads the mode's own registers, and then these three only with this on.
  set_if_there(*device_, tegra_cid::override_enable, 1);
  // One that nobody has set stands at its least, and not at its default: 2 Hz and 13 us, for one.
  for (const uint32_t id : {tegra_cid::frame_rate, tegra_cid::exposure, tegra_cid::gain}) {
    const std::optional<Control> control = find_control(*device_, id);
    const bool of_another_mode = id == tegra_cid::frame_rate && mode_changed_;
    if (control && (of_another_mode || get(*device_, *control) == control->minimum)) {
      set(*device_, *control, control->default_value);
    }
  }
}

std::optional<int> Tegra::mode() const {
  const std::optional<Control> control = find_control(*device_, tegra_cid::sensor_mode);
  if (!control) return std::nullopt;
  return static_cast<int>(get(*device_, *control).value_or(0));
}

std::optional<Size> Tegra::size_of_mode(uint32_t fourcc) const {
  const std::vector<Size> sizes = largest_sizes(*device_, fourcc);
  const int index = mode().value_or(-1);
  return index >= 0 && index < std::ssize(sizes) ? std::optional(sizes[index]) : std::nullopt;
}

std::optional<Tegra::Rates> Tegra::rates_of(int mode) const {
  return mode >= 0 && mode < std::ssize(rates_) ? std::optional(rates_[mode]) : std::nullopt;
}

std::optional<double> Tegra::fps() const {
  const std::optional<Control> control = find_control(*device_, tegra_cid::frame_rate);
  const std::optional<Rates> rates = rates_of(mode().value_or(0));
  const std::optional<int64_t> steps = control ? get(*device_, *control) : std::nullopt;
  if (!steps || !rates) return std::nullopt;
  return static_cast<double>(*steps) / rates->steps_a_hertz;
}

void Tegra::set_fps(double fps) const {
  if (const std::optional<Rates> rates = rates_of(mode().value_or(0))) {
    set_if_there(*device_, tegra_cid::frame_rate, std::llround(fps * rates->steps_a_hertz));
  }
}

int Tegra::shift_of(const PixelFormat& format) {
  // From Xavier on, samples are stored as T_R16: at the top, with their own high bits below.
  return format.raw() && format.sample_bytes() == 2 ? 16 - format.samples.bits : 0;
}

}  // namespace fl::v4l2
