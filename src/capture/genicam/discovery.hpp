#pragma once

#include "capture/genicam/aravis.hpp"
#include "capture/genicam/gige_route.hpp"

namespace fl::genicam {

/// Finds the camera that connect_genicam()'s `id` means, and takes control of it. An empty `id`
/// becomes that camera's.
Device open_device(std::string& id);

/// Nothing for a camera on USB.
std::optional<GigeRoute> route_of(const Device& device);

}  // namespace fl::genicam
