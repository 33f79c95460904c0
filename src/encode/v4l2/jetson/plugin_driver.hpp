#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>

#include "encode/v4l2/driver.hpp"

namespace fl::v4l2::jetson {

/// The paths that the plug-in opens as an encoder, which differ between JetPack releases. They are
/// not the kernel's V4L2 devices.
inline constexpr std::array<std::string_view, 3> encoder_nodes{"/dev/v4l2-nvenc",
                                                               "/dev/nvhost-msenc", "/dev/nvidia0"};

/// Whether NVIDIA's libv4l2 is installed.
bool has_plugin();

/// A Jetson's encoder, at the first of the nodes that is one.
std::unique_ptr<Driver> open_plugin_driver(std::span<const std::string_view> nodes,
                                           const EncoderConfig& config);

}  // namespace fl::v4l2::jetson
