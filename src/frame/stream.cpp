#include "frame/stream.hpp"

#include "base/deadline.hpp"

namespace fl {

void wait_for(Stream stream) {
  Fence end;
  end.set(stream, 0);
  end.make_wait(Stream{}, 0);
}

Fence::~Fence() {
  if (event_) gpu_->destroy_event(event_);
}

void Fence::set(Stream stream, uint64_t stream_id) {
  if (gpu_ != stream.gpu) {  // An event records only on its own GPU.
    const Gpu::EventHandle event = stream.gpu->create_event();
    if (event_) gpu_->destroy_event(event_);
    event_ = event;
    gpu_ = stream.gpu;
  }
  gpu_->record(event_, stream.handle);
  stream_id_ = stream_id;
  pending_ = true;
}

bool Fence::reached() const {
  if (pending_ && gpu_->reached(event_)) pending_ = false;
  return !pending_;
}

void Fence::make_wait(Stream stream, uint64_t stream_id) const {
  if (!pending_) return;
  if (stream.is_host()) {
    for (const Backoff backoff; !reached();) backoff.pause();
  } else if (!is_on(stream, stream_id)) {
    stream.gpu->make_wait(stream.handle, event_);
  }
}

}  // namespace fl
