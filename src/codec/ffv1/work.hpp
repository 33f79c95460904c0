#pragma once

#include <functional>

#include "codec/ffv1/slices.hpp"
#include "frame/stream.hpp"

namespace fl::ffv1 {

/// All that the passes of one picture read and write.
struct PictureWork {
  Slicing slicing;
  const Model* model = nullptr;
  Planes frame{};

  TokenRun* runs = nullptr;
  Digit* digits = nullptr;
  SliceFacts* facts = nullptr;

  // In the host's memory.
  Chunk* chunks = nullptr;
  SliceFacts* finished = nullptr;
};

/// Codes a picture, or queues that on a GPU's stream.
using Runner = std::function<void(const PictureWork&, Stream)>;

/// The same passes are compiled twice. The CPU's exist so that they can be tested anywhere.
Runner cpu_runner();
Runner gpu_runner(const Slicing& slicing, Stream stream);

}  // namespace fl::ffv1
