#include "compute/probe.hpp"

namespace fl::compute {

Trace trace_probe_reversed() {
  return trace_probe();
}

}  // namespace fl::compute
