#pragma once

#include <vector>

#include "picture_settings.hpp"
#include "support.hpp"

namespace plugin {

/// A picture option, under the name of its flag and with the same values.
struct PictureProperty {
  GParamSpec* spec;
  /// Throws if the value is no good.
  std::function<void(cli::PictureSettings&, const GValue*)> apply;
};

const std::vector<PictureProperty>& picture_properties();

}  // namespace plugin
