#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "frame/storage.hpp"
#include "v4l2/queue.hpp"

namespace fl::v4l2 {

struct InputRequest {
  Queue& queue;  ///< Its format is set. Allocating leaves it without buffers.
  Format format;
  ImageSpec spec;
  Gpu* gpu;
  int count;
};

/// The memory of an encoder's frames.
struct Inputs {
  std::vector<std::unique_ptr<Storage>> storages{};
  std::vector<Slot> slots{};  ///< Each storage's dma-bufs, as the driver is told of them.
  std::string origin{};       ///< Where the memory comes from, for the encoder's description.
};

using Allocate = std::function<Inputs(const InputRequest&)>;

}  // namespace fl::v4l2
