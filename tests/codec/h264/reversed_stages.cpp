#include "codec/h264/reversed_stages.hpp"

#include "codec/h264/passes.hpp"
#include "compute/cpu_runner.hpp"

namespace fl::h264 {

static_assert(reversed_order);

StageRunner reversed_cpu_runner(Stage stage) {
  return [stage](const PictureWork& work, Stream) { run_stage(stage, work, CpuRunner{}); };
}

}  // namespace fl::h264
