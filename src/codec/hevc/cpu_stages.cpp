#include "codec/hevc/passes.hpp"
#include "compute/cpu_runner.hpp"

namespace fl::hevc {

void run_on_cpu(Stage stage, const Sequence& sequence, const Job& job) {
  run_stage(stage, sequence, job, CpuRunner{});
}

}  // namespace fl::hevc
