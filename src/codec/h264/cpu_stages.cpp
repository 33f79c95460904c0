#include "codec/h264/passes.hpp"
#include "compute/cpu_runner.hpp"

namespace fl::h264 {

StageRunner cpu_runner(Stage stage) {
  return [stage](const Job& job, Stream) { run_stage(stage, job, CpuRunner{}); };
}

}  // namespace fl::h264
