#pragma once

#include <reversed_order_export.h>

#include "codec/ffv1/work.hpp"

namespace fl::ffv1 {

/// As cpu_runner(), but it runs tasks, warps and items last to first.
REVERSED_ORDER_EXPORT Runner reversed_cpu_runner();

}  // namespace fl::ffv1
