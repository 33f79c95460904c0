#include <array>
#include <memory>

#include "codec/h264/passes.hpp"
#include "compute/cuda/graph_runner.cuh"

namespace fl::h264 {

StageRunner gpu_runner(Stage stage, const Job& constants, Stream stream) {
  const cuda::ContextScope scope(*stream.gpu);
  const auto chain_for = [&](bool key) {
    Job job = constants;
    job.key = key;
    const auto chain = std::make_shared<cuda::KernelChain>(*stream.gpu);
    run_stage(stage, job, GraphRunner{*chain});
    chain->prepare(stream);
    return chain;
  };
  return
      [stage, chains = std::array{chain_for(false), chain_for(true)}](const Job& job, Stream on) {
        run_stage(stage, job, GraphRunner{*chains[job.key]});
        chains[job.key]->launch(on);
      };
}

}  // namespace fl::h264
