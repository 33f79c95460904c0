#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "frame/cuda/runtime.hpp"
#include "frame/stream.hpp"

namespace fl::cuda {

/// Kernels that always run one after another, queued by one call: a CUDA graph. It is built node by
/// node, as capturing a stream would forbid some calls to the rest of the host's process.
///
/// Each round names the same kernels in the same order, with any arguments, and then ends with
/// prepare() or launch(). Only the first round allocates, and CUDA hears only of arguments that
/// changed. A chain takes over the graph of an earlier one, if it can.
class KernelChain : Immovable {
 public:
  explicit KernelChain(Gpu& gpu);
  ~KernelChain();

  template <class Argument>
  void then(void (*kernel)(Argument), int blocks, int threads, const Argument& argument) {
    set_next(reinterpret_cast<void*>(kernel), blocks, threads,
             std::as_bytes(std::span(&argument, 1)));
  }

  /// Ends the first round, and runs nothing.
  void prepare(Stream stream);

  void launch(Stream stream);

  /// The graphs that wait for later chains, so that a test can tell them from a leak.
  static void destroy_spares();

 private:
  struct Call {
    void* kernel;
    int blocks;
    int threads;
    std::vector<std::byte> argument;
  };
  struct Graph;
  class Spares;

  void set_next(void* kernel, int blocks, int threads, std::span<const std::byte> argument);

  Gpu& gpu_;
  std::vector<Call> first_round_;
  std::unique_ptr<Graph> graph_;
  size_t next_ = 0;
};

}  // namespace fl::cuda
