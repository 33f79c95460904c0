#include "develop/meter/metering.hpp"

namespace fl {

void measure_on_host(const MeterJob& job) {
  Metering(job).run_on_host();
}

}  // namespace fl
