#pragma once

#include "support.hpp"

/// GStreamer's own CUDA memory, from version 1.24. A build without it has no caps that lead here.
namespace plugin::cuda {

bool is_built_in();

/// A GstCudaContext for the GPU's primary context, in which framelane works. Null if there is none.
Ref<GstObject> primary_context(int device);

/// Answers a query for a CUDA context with that one, so that other elements' memory is in it.
bool answer(GstElement* element, GstQuery* query, GstObject* context);

/// Offers it to the elements that are not our neighbours.
void announce(GstElement* element, GstObject* context);

Ref<GstBufferPool> new_pool(GstObject* context);

struct Whereabouts {
  int device;
  bool in_our_context;  ///< If not, it can be copied, but no kernel of ours may touch it.
};

/// Nothing for any other memory.
std::optional<Whereabouts> locate(GstBuffer* buffer, GstObject* context);

/// With this among the flags, mapping gives the GPU's addresses.
GstMapFlags map_flag();

/// Waits for the work that other elements have queued on it.
void wait_for(GstBuffer* buffer);

}  // namespace plugin::cuda
