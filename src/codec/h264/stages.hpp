#pragma once

#include "codec/common/job.hpp"
#include "codec/h264/buffers.hpp"

namespace fl::cuda {
class KernelChain;
}

namespace fl::h264 {

/// A Job with its blocks laid out. No pass sees it: passes.hpp gives each what it needs.
struct PictureWork {
  Job job;
  Sequence sequence;
  CodingBuffers coding;
  PictureBuffers picture;
  OutputBuffers output;

  Parameters parameters() const {
    return job.relief.starved ? when_starved(sequence.parameters) : sequence.parameters;
  }
};

using CpuPasses = void (*)(Stage, const PictureWork&);

void run_on_cpu(Stage stage, const PictureWork& work);
void add_kernels(Stage stage, const PictureWork& work, cuda::KernelChain& chain);

}  // namespace fl::h264
