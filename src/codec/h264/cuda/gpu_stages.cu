#include <array>
#include <memory>

#include "codec/h264/passes.hpp"
#include "compute/cuda/graph_runner.cuh"

namespace fl::h264 {

StageRunner gpu_runner(Stage stage, const PictureWork& blank, Stream stream) {
  const cuda::ContextScope scope(*stream.gpu);
  // IDR and P pictures take different passes, so each kind has its own graph.
  const auto chain_for = [&](bool idr) {
    PictureWork work = blank;
    work.header.idr = idr;
    const auto chain = std::make_shared<cuda::KernelChain>(*stream.gpu);
    run_stage(stage, work, GraphRunner{*chain});
    chain->prepare(stream);
    return chain;
  };
  return [stage, chains = std::array{chain_for(false), chain_for(true)}](const PictureWork& work,
                                                                         Stream on) {
    cuda::KernelChain& chain = *chains[work.header.idr];
    run_stage(stage, work, GraphRunner{chain});
    chain.launch(on);
  };
}

}  // namespace fl::h264
