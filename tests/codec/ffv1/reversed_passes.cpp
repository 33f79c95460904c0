#include "codec/ffv1/reversed_passes.hpp"

#include "codec/ffv1/passes.hpp"
#include "compute/cpu_runner.hpp"

namespace fl::ffv1 {

static_assert(reversed_order);

Runner reversed_cpu_runner() {
  return [](const PictureWork& work, Stream) { code_picture(work, CpuRunner{}); };
}

}  // namespace fl::ffv1
