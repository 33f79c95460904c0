#pragma once

#include <memory>

#include "codec/common/coder.hpp"

namespace fl::codec {

/// For the codec and the preset that the settings name.
std::unique_ptr<Coder> coder_for(const Settings& settings);

}  // namespace fl::codec
