#include "codec/hevc/passes.hpp"
#include "compute/cuda/graph_runner.cuh"

namespace fl::hevc {

void add_kernels(Stage stage, const Sequence& sequence, const Job& job, cuda::KernelChain& chain) {
  run_stage(stage, sequence, job, GraphRunner{chain});
}

}  // namespace fl::hevc
