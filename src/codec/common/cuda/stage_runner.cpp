#include "codec/common/stage_runner.hpp"

#include <array>
#include <memory>

#include "frame/cuda/kernel_chain.hpp"

namespace fl::codec {
namespace {

/// Pictures that need different passes need different graphs.
constexpr int graph_kinds = 4;

int kind_of(Stage stage, const Job& job) {
  return includes(stage, Stage::code_picture) ? job.header.idr + 2 * job.relief.starved : 0;
}

}  // namespace

StageRunner gpu_runner(const Coder& coder, Stage stage, const Job& blank, Stream stream) {
  std::array<std::shared_ptr<cuda::KernelChain>, graph_kinds> chains;
  for (const bool may_starve : {false, blank.rate.bitrate > 0}) {
    for (const bool idr : {false, true}) {
      Job job = blank;
      job.header.idr = idr;
      job.relief.starved = may_starve;
      auto& chain = chains[kind_of(stage, job)];
      if (chain) continue;
      chain = std::make_shared<cuda::KernelChain>(*stream.gpu);
      coder.add_kernels(stage, job, *chain);
      chain->prepare(stream);
    }
  }
  return [&coder, stage, chains](const Job& job, Stream on) {
    cuda::KernelChain& chain = *chains[kind_of(stage, job)];
    coder.add_kernels(stage, job, chain);
    chain.launch(on);
  };
}

}  // namespace fl::codec
