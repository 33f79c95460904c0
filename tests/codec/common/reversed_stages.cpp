#include "codec/common/reversed_stages.hpp"

#include "codec/h264/passes.hpp"
#include "codec/hevc/passes.hpp"
#include "compute/cpu_runner.hpp"

static_assert(fl::compute::reversed_order);

void fl::h264::run_reversed(Stage stage, const PictureWork& work) {
  run_stage(stage, work, CpuRunner{});
}

void fl::hevc::run_reversed(Stage stage, const Sequence& sequence, const Job& job) {
  run_stage(stage, sequence, job, CpuRunner{});
}
