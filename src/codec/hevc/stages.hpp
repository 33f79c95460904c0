#pragma once

#include "codec/common/job.hpp"
#include "codec/hevc/grid.hpp"
#include "codec/hevc/parameters.hpp"

namespace fl::cuda {
class KernelChain;
}

namespace fl::hevc {

/// What is fixed for the whole stream.
struct Sequence {
  Grid grid;
  Parameters parameters;

  /// With the slices that this picture has.
  constexpr Grid grid_of(const PictureHeader& header) const {
    return header.idr ? grid.in_slices() : grid;
  }
};

using CpuPasses = void (*)(Stage, const Sequence&, const Job&);

void run_on_cpu(Stage stage, const Sequence& sequence, const Job& job);
void add_kernels(Stage stage, const Sequence& sequence, const Job& job, cuda::KernelChain& chain);

}  // namespace fl::hevc
