#include "cuda_memory.hpp"

namespace plugin::cuda {

bool is_built_in() {
  return false;
}

Ref<GstObject> primary_context(int /*device*/) {
  return nullptr;
}

bool answer(GstElement* /*element*/, GstQuery* /*query*/, GstObject* /*context*/) {
  return false;
}

void announce(GstElement* /*element*/, GstObject* /*context*/) {}

Ref<GstBufferPool> new_pool(GstObject* /*context*/) {
  return nullptr;
}

std::optional<Whereabouts> locate(GstBuffer* /*buffer*/, GstObject* /*context*/) {
  return std::nullopt;
}

GstMapFlags map_flag() {
  return {};
}

void wait_for(GstBuffer* /*buffer*/) {}

}  // namespace plugin::cuda
