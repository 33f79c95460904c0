#pragma once

#include "codec/common/namespace.hpp"

/// The HEVC encoder. Clause and table numbers are those of ITU-T H.265.
namespace fl::hevc {
using namespace codec;
}
