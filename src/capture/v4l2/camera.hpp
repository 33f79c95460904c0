#pragma once

#include <vector>

#include "capture/camera.hpp"

namespace fl {

namespace v4l2 {
struct Calls;
}

/// A Video4Linux capture device. When it reconnects, it refuses a different camera that has got the
/// same /dev/video number.
Connect connect_v4l2(const std::string& device, const SourceOptions& options);
Connect connect_v4l2(const std::string& device, const SourceOptions& options,
                     const v4l2::Calls& calls);

/// For list_features().
std::vector<Feature> list_v4l2_features(const std::string& device, const SourceOptions& options);

/// The capture devices, and the devices that cannot be opened, with the reason. A build without
/// Video4Linux throws Fault::unavailable.
std::vector<CameraListing> list_v4l2_cameras();

}  // namespace fl
