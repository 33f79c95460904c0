#pragma once

#include <reversed_order_export.h>

namespace fl {

class Metering;

/// Metering::run_on_host(), with the team's tasks run last to first.
REVERSED_ORDER_EXPORT void run_reversed(const Metering& metering);

}  // namespace fl
