#include "base/trace.hpp"

// NVTX is a package of its own, which a small toolkit lacks.
#if FRAMELANE_HAS_CUDA && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace fl {
namespace {

nvtxDomainHandle_t trace_domain() {
  static auto* const domain = nvtxDomainCreateA("framelane");
  return domain;
}

}  // namespace

TraceRange::TraceRange(const char* name, int64_t index) noexcept {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = sizeof event;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  event.payloadType = index < 0 ? NVTX_PAYLOAD_UNKNOWN : NVTX_PAYLOAD_TYPE_INT64;
  event.payload.llValue = index;
  nvtxDomainRangePushEx(trace_domain(), &event);
}

TraceRange::~TraceRange() {
  nvtxDomainRangePop(trace_domain());
}

}  // namespace fl
#else
fl::TraceRange::TraceRange(const char* /*name*/, int64_t /*index*/) noexcept {}
fl::TraceRange::~TraceRange() = default;
#endif
