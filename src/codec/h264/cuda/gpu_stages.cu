#include <array>
#include <memory>

#include "codec/h264/passes.hpp"
#include "frame/cuda/kernel_chain.hpp"
#include "frame/cuda/launch.cuh"

namespace fl::h264 {
namespace {

/// A team of one thread or one warp shares its block with others.
template <class Pass>
constexpr int teams_in_block = Pass::threads <= 32 ? 128 / Pass::threads : 1;

/// With seven, an H100 holds a whole phase of a sweep over three megapixels at once.
template <class Pass>
constexpr int resident_blocks =
    std::is_same_v<Pass, Sweep<true>> || std::is_same_v<Pass, Sweep<false>> ? 7 : 0;

template <class Pass, class AnyJob>
__global__ void __launch_bounds__(Pass::threads* teams_in_block<Pass>, resident_blocks<Pass>)
    run_pass(const __grid_constant__ AnyJob job, int count) {
  const int team = teams_in_block<Pass> > 1 ? threadIdx.x / Pass::threads : 0;
  const int item = blockIdx.x * teams_in_block<Pass> + team;
  if (item >= count) return;
  if constexpr (Pass::threads == 1) {
    Pass::run(job, item);
  } else {
    __shared__ Pass passes[teams_in_block<Pass>];
    passes[team].run(job, item);
  }
}

struct Chainer {
  cuda::KernelChain& chain;

  template <class Pass, class AnyJob>
  void run(const AnyJob& job) const {
    // One split between shared memory and cache for all, or a multiprocessor that is writing a
    // slice could not take the other passes until it has finished.
    if (!chain.prepared()) {
      cuda::check(cudaFuncSetAttribute(run_pass<Pass, AnyJob>,
                                       cudaFuncAttributePreferredSharedMemoryCarveout,
                                       cudaSharedmemCarveoutMaxShared),
                  "load the encoder");
    }
    const int count = Pass::count(job);
    chain.then(run_pass<Pass, AnyJob>, cuda::divide_up(count, teams_in_block<Pass>),
               Pass::threads * teams_in_block<Pass>, job, count);
  }
};

}  // namespace

StageRunner gpu_runner(Stage stage, const Job& constants, Stream stream) {
  const cuda::ContextScope scope(*stream.gpu);
  const auto chain_for = [&](bool key) {
    Job job = constants;
    job.key = key;
    const auto chain = std::make_shared<cuda::KernelChain>(*stream.gpu);
    run_stage(stage, job, Chainer{*chain});
    chain->prepare(stream);
    return chain;
  };
  return
      [stage, chains = std::array{chain_for(false), chain_for(true)}](const Job& job, Stream on) {
        run_stage(stage, job, Chainer{*chains[job.key]});
        chains[job.key]->launch(on);
      };
}

}  // namespace fl::h264
