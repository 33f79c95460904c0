#include "capture/v4l2/controls.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/spelling.hpp"
#include "capture/camera_settings.hpp"

namespace fl::v4l2 {
namespace {

/// NVIDIA's controls have no ids in the kernel's headers.
std::optional<Control> named(const Device& device, std::string_view name) {
  std::optional<Control> control = find_control(device, V4L2_CTRL_FLAG_NEXT_CTRL);
  while (control && text_of(control->name) != name) {
    control = find_control(device, control->id | V4L2_CTRL_FLAG_NEXT_CTRL);
  }
  return control;
}

/// One step of the control is `scale` of the user's unit.
NumericControl numeric_control(const Device& device, const Control& control, std::string name,
                               std::string unit, double scale) {
  return {std::move(name), std::move(unit), static_cast<double>(control.minimum) * scale,
          static_cast<double>(control.maximum) * scale, [&device, control, scale](double value) {
            return static_cast<double>(set(device, control, std::llround(value / scale))) * scale;
          }};
}

std::optional<Control> exposure_control(const Device& device) {
  const std::optional<Control> control = find_control(device, V4L2_CID_EXPOSURE_ABSOLUTE);
  return control ? control : named(device, "Exposure");
}

/// NVIDIA's "Exposure" is in microseconds, and the kernel's in no stated unit.
std::optional<double> microseconds_a_step(const Control& exposure) {
  if (exposure.id == V4L2_CID_EXPOSURE) return std::nullopt;
  return exposure.id == V4L2_CID_EXPOSURE_ABSOLUTE ? 100 : 1;
}

std::optional<Control> gain_control(const Device& device) {
  std::optional<Control> control = find_control(device, V4L2_CID_GAIN);
  if (!control) control = find_control(device, V4L2_CID_ANALOGUE_GAIN);
  return control ? control : named(device, "Gain");
}

std::optional<double> value_of(const Device& device, const Control& control) {
  const std::optional<int64_t> number = get(device, control);
  return number ? std::optional(static_cast<double>(*number)) : std::nullopt;
}

}  // namespace

std::optional<Control> find_control(const Device& device, uint32_t id) {
  Control control{};
  control.id = id;
  if (device.attempt(VIDIOC_QUERY_EXT_CTRL, &control) != 0) return std::nullopt;
  return control;
}

std::optional<int64_t> get(const Device& device, const Control& control) {
  v4l2_ext_control entry{};
  entry.id = control.id;
  if (device.exchange_control(VIDIOC_G_EXT_CTRLS, entry) != 0) return std::nullopt;
  if (control.type == V4L2_CTRL_TYPE_INTEGER64) return int64_t{entry.value64};
  if (control.type == V4L2_CTRL_TYPE_BITMASK) return static_cast<uint32_t>(entry.value);
  return int64_t{entry.value};
}

int64_t set(const Device& device, const Control& control, int64_t value) {
  const bool wide = control.type == V4L2_CTRL_TYPE_INTEGER64;
  v4l2_ext_control entry{};
  entry.id = control.id;
  if (wide) {
    entry.value64 = value;
  } else {
    entry.value = static_cast<int32_t>(value);
  }
  if (const int error = device.exchange_control(VIDIOC_S_EXT_CTRLS, entry)) {
    device.refuse(fmt::format("set '{}' to {}", text_of(control.name), value), error);
  }
  return wide ? entry.value64 : entry.value;
}

std::string features_option() {
  return spelled("the option features", "the keyword features", "--set");
}

void set_exposure(const Device& device, double microseconds) {
  const std::optional<Control> control = exposure_control(device);
  if (!control || !microseconds_a_step(*control)) {
    fail(Fault::argument, "{} has no exposure control{}", device.path(),
         control ? " in units of time; set its 'exposure' with " + features_option()
                 : "; leave the exposure out");
  }
  const double step_us = *microseconds_a_step(*control);
  device.set_control(V4L2_CID_EXPOSURE_AUTO, V4L2_EXPOSURE_MANUAL);
  set_checked(device.path(),
              numeric_control(device, *control, "exposure", " microseconds", step_us),
              microseconds);
}

void set_gain(const Device& device, double gain) {
  const std::optional<Control> control = gain_control(device);
  if (!control) fail(Fault::argument, "{} has no gain control; leave the gain out", device.path());
  device.set_control(V4L2_CID_AUTOGAIN, 0);
  set_checked(device.path(), numeric_control(device, *control, "gain", "", 1), gain);
}

std::optional<double> fixed_exposure(const Device& device) {
  const int32_t mode = device.control(V4L2_CID_EXPOSURE_AUTO).value_or(V4L2_EXPOSURE_MANUAL);
  if (mode != V4L2_EXPOSURE_MANUAL && mode != V4L2_EXPOSURE_SHUTTER_PRIORITY) return std::nullopt;
  const std::optional<Control> control = exposure_control(device);
  if (!control || !microseconds_a_step(*control)) return std::nullopt;
  const std::optional<double> steps = value_of(device, *control);
  return steps ? std::optional(*steps * *microseconds_a_step(*control)) : std::nullopt;
}

std::optional<double> fixed_gain(const Device& device) {
  const std::optional<Control> control = gain_control(device);
  if (!control || device.control(V4L2_CID_AUTOGAIN).value_or(0) != 0) return std::nullopt;
  return value_of(device, *control);
}

}  // namespace fl::v4l2
