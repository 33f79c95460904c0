#include "codec/h264/passes.hpp"
#include "compute/cpu_runner.hpp"

namespace fl::h264 {

void run_on_cpu(Stage stage, const PictureWork& work) {
  run_stage(stage, work, CpuRunner{});
}

}  // namespace fl::h264
