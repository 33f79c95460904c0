#include "codec/h264/passes.hpp"
#include "compute/cuda/graph_runner.cuh"

namespace fl::h264 {

void add_kernels(Stage stage, const PictureWork& work, cuda::KernelChain& chain) {
  run_stage(stage, work, GraphRunner{chain});
}

}  // namespace fl::h264
