#include <memory>

#include "codec/ffv1/passes.hpp"
#include "compute/cuda/graph_runner.cuh"

namespace fl::ffv1 {

Runner gpu_runner(const Slicing& slicing, Stream stream) {
  const auto chain = std::make_shared<cuda::KernelChain>(*stream.gpu);
  code_picture({slicing}, GraphRunner{*chain});
  chain->prepare(stream);
  return [chain](const PictureWork& work, Stream on) {
    code_picture(work, GraphRunner{*chain});
    chain->launch(on);
  };
}

}  // namespace fl::ffv1
