#pragma once

#include "codec/common/namespace.hpp"

/// The H.264 encoder. Clause and table numbers are those of ITU-T H.264.
namespace fl::h264 {
using namespace codec;
}
