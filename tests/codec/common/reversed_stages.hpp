#pragma once

#include <reversed_order_export.h>

#include "codec/h264/stages.hpp"
#include "codec/hevc/stages.hpp"

// As run_on_cpu(), but these run tasks, warps and items last to first.

namespace fl::h264 {
REVERSED_ORDER_EXPORT void run_reversed(Stage stage, const PictureWork& work);
}

namespace fl::hevc {
REVERSED_ORDER_EXPORT void run_reversed(Stage stage, const Sequence& sequence, const Job& job);
}
