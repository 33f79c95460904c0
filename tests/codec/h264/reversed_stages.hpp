#pragma once

#include <reversed_order_export.h>

#include "codec/h264/stages.hpp"

namespace fl::h264 {

/// As cpu_runner(), but it runs tasks, warps and items last to first.
REVERSED_ORDER_EXPORT StageRunner reversed_cpu_runner(Stage stage);

}  // namespace fl::h264
