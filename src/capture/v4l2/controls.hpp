#pragma once

#include "v4l2/device.hpp"

namespace fl::v4l2 {

using Control = v4l2_query_ext_ctrl;

/// `id` may have the flags that ask for the next one.
std::optional<Control> find_control(const Device& device, uint32_t id);

/// These two are for controls that hold a number. The second returns what the driver applied.
std::optional<int64_t> get(const Device& device, const Control& control);
int64_t set(const Device& device, const Control& control, int64_t value);

/// How messages name the option that sets controls.
std::string features_option();

/// These two turn the camera's automatic setting off, and throw if it has no such control.
void set_exposure(const Device& device, double microseconds);
void set_gain(const Device& device, double gain);

/// These two give nothing if the camera has no such control, or sets it automatically.
std::optional<double> fixed_exposure(const Device& device);
std::optional<double> fixed_gain(const Device& device);

}  // namespace fl::v4l2
