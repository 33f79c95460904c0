#include "codec/h264/passes.hpp"
#include "compute/cpu_runner.hpp"

namespace fl::h264 {

StageRunner cpu_runner(Stage stage) {
  return [stage](const PictureWork& work, Stream) { run_stage(stage, work, CpuRunner{}); };
}

}  // namespace fl::h264
