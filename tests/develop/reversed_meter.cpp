#include "develop/reversed_meter.hpp"

#include "develop/meter/metering.hpp"

namespace fl {

static_assert(compute::reversed_order);

void run_reversed(const Metering& metering) {
  metering.run_on_host();
}

}  // namespace fl
