#pragma once

#include "device.hpp"
#include "picture.hpp"

/// Buffers of any memory as frames, without a copy.
namespace plugin {

/// Reads the buffers of one set of caps.
class Input {
 public:
  Input(const GstCaps* caps, Device& device) : picture_(caps), device_(device) {}

  const Picture& picture() const { return picture_; }

  /// The frame keeps the buffer for as long as any work reads it.
  Frame frame_of(GstBuffer* buffer);

 private:
  Picture picture_;
  Device& device_;
  std::optional<Pool> copies_;  ///< For CUDA memory of another context.
};

/// Calls `write` with a frame for all the buffer's pixels. The work must have ended on return.
void write_into(GstBuffer* buffer, const Picture& picture, Device& device,
                const std::function<void(const Frame&)>& write);

/// A configured pool whose buffers our elements reach soonest.
Ref<GstBufferPool> pool_for(GstCaps* caps, Device& device, guint least);
guint buffer_size_of(GstBufferPool* pool);

/// Offers such a pool to the element upstream, and says that any strides will do.
void propose_pool(GstQuery* query, Device& device, guint least);

}  // namespace plugin
