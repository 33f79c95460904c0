#include <array>
#include <memory>

#include "codec/h264/passes.hpp"
#include "compute/cuda/graph_runner.cuh"

namespace fl::h264 {
namespace {

/// Pictures that need different passes need different graphs.
constexpr int graph_kinds = 4;

int kind_of(Stage stage, const PictureWork& work) {
  const bool codes = stage == Stage::code_picture || stage == Stage::all_three;
  return codes ? work.header.idr + 2 * work.relief.starved : 0;
}

}  // namespace

StageRunner gpu_runner(Stage stage, const PictureWork& blank, Stream stream) {
  std::array<std::shared_ptr<cuda::KernelChain>, graph_kinds> chains;
  for (const bool may_starve : {false, blank.rate.bitrate > 0}) {
    for (const bool idr : {false, true}) {
      PictureWork work = blank;
      work.header.idr = idr;
      work.relief.starved = may_starve;
      auto& chain = chains[kind_of(stage, work)];
      if (chain) continue;
      chain = std::make_shared<cuda::KernelChain>(*stream.gpu);
      run_stage(stage, work, GraphRunner{*chain});
      chain->prepare(stream);
    }
  }
  return [stage, chains](const PictureWork& work, Stream on) {
    cuda::KernelChain& chain = *chains[kind_of(stage, work)];
    run_stage(stage, work, GraphRunner{chain});
    chain.launch(on);
  };
}

}  // namespace fl::h264
