#include "frame/cuda/kernel_chain.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

#include "base/error.hpp"
#include "base/process.hpp"

namespace fl::cuda {

/// A graph that is ready to launch, and what its nodes were last told.
struct KernelChain::Graph : Immovable {
  explicit Graph(Gpu& its_gpu) : gpu(its_gpu) {}
  ~Graph() {
    const ContextScope scope(gpu);
    if (executable) cudaGraphExecDestroy(executable);  // CUDA lets its launches finish.
    if (graph) cudaGraphDestroy(graph);
  }

  Gpu& gpu;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  std::vector<cudaGraphNode_t> nodes;
  std::vector<Call> calls;
};

/// The graphs of chains that have ended, for later chains of the same kernels.
class KernelChain::Spares {
 public:
  std::unique_ptr<Graph> take(Gpu& gpu, const std::vector<Call>& calls) {
    const std::lock_guard lock(mutex_);
    const auto found = graphs_.find(key_of(gpu, calls));
    return found == graphs_.end() ? nullptr : std::move(graphs_.extract(found).mapped());
  }

  void keep(std::unique_ptr<Graph> graph) {
    constexpr size_t most = 2048;  // For about a hundred encoders.
    const std::lock_guard lock(mutex_);
    if (graphs_.size() < most) graphs_.emplace(key_of(graph->gpu, graph->calls), std::move(graph));
  }

  void clear() {
    const std::lock_guard lock(mutex_);
    graphs_.clear();
  }

 private:
  using Key = std::vector<const void*>;

  static Key key_of(const Gpu& gpu, const std::vector<Call>& calls) {
    Key key{&gpu};
    for (const Call& call : calls) key.push_back(call.kernel);
    return key;
  }

  std::mutex mutex_;
  std::multimap<Key, std::unique_ptr<Graph>> graphs_;
};

namespace {

/// Runs `use(parameters)`.
template <class Call, class Use>
void with_parameters(Call& call, Use use) {
  void* argument = call.argument.data();
  use(cudaKernelNodeParams{call.kernel, dim3(call.blocks), dim3(call.threads), 0, &argument,
                           nullptr});
}

}  // namespace

KernelChain::KernelChain(Gpu& gpu) : gpu_(gpu) {}

KernelChain::~KernelChain() try {
  if (graph_) of_this_process<Spares>().keep(std::move(graph_));
} catch (const std::bad_alloc&) {
  return;  // The graph is destroyed instead.
}

void KernelChain::destroy_spares() {
  of_this_process<Spares>().clear();
}

void KernelChain::set_next(void* kernel, int blocks, int threads,
                           std::span<const std::byte> argument) {
  if (!graph_) {
    first_round_.push_back({kernel, blocks, threads, {argument.begin(), argument.end()}});
    return;
  }
  const cudaGraphNode_t node = graph_->nodes.at(next_);
  Call& call = graph_->calls[next_++];
  if (call.kernel != kernel) fail(Fault::internal, "a chain of kernels has changed its kernels");
  if (call.blocks == blocks &&
      std::memcmp(call.argument.data(), argument.data(), argument.size()) == 0)
    return;
  call.blocks = blocks;
  std::ranges::copy(argument, call.argument.begin());
  const ContextScope scope(gpu_);
  with_parameters(call, [&](const cudaKernelNodeParams& parameters) {
    const cudaError_t result =
        cudaGraphExecKernelNodeSetParams(graph_->executable, node, &parameters);
    if (result != cudaSuccess) call.blocks = 0;  // Unlike any call, so that it is set again.
    check(result, "set a kernel's arguments");
  });
}

void KernelChain::prepare(Stream stream) {
  graph_ = of_this_process<Spares>().take(gpu_, first_round_);
  if (graph_) return;
  const ContextScope scope(gpu_);
  auto made = std::make_unique<Graph>(gpu_);
  made->calls = first_round_;
  check(cudaGraphCreate(&made->graph, 0), "create a graph");
  for (Call& call : made->calls) {
    // All ask for the same split between shared memory and cache. A multiprocessor cannot change it
    // while a block runs, so one long kernel would otherwise keep the others off.
    check(cudaFuncSetAttribute(call.kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                               cudaSharedmemCarveoutMaxShared),
          "load a kernel");
    with_parameters(call, [&](const cudaKernelNodeParams& parameters) {
      const cudaGraphNode_t* const before = made->nodes.empty() ? nullptr : &made->nodes.back();
      cudaGraphNode_t node = nullptr;
      check(cudaGraphAddKernelNode(&node, made->graph, before, before ? 1 : 0, &parameters),
            "add a kernel to a graph");
      made->nodes.push_back(node);
    });
  }
  check(cudaGraphInstantiate(&made->executable, made->graph, 0), "prepare a graph");
  check(cudaGraphUpload(made->executable, native(stream.handle)), "upload a graph");
  graph_ = std::move(made);
}

void KernelChain::launch(Stream stream) {
  const ContextScope scope(gpu_);
  next_ = 0;
  check(cudaGraphLaunch(graph_->executable, native(stream.handle)), "launch a graph");
}

}  // namespace fl::cuda
