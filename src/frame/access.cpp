#include "frame/access.hpp"

#include <functional>
#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"

namespace fl {
namespace {

[[noreturn]] void refuse_pageable() {
  fail(Fault::argument,
       "a stream cannot reach a frame in pageable host memory; use pinned memory, or copy it to a "
       "device frame");
}

void require_reachable(Place place, Stream stream) {
  if (stream.is_host() && !place.host_can_reach()) {
    fail(Fault::argument,
         "the host cannot reach a frame in device memory; name a stream, or copy it to a host "
         "frame");
  }
  if (!stream.is_host() && !place.stream_can_reach()) refuse_pageable();
}

Stream stream_for(Place place, StreamChoice choice) {
  if (!choice) return {};
  if (!place.gpu) refuse_pageable();
  return {place.gpu, *choice};
}

}  // namespace

Access::Access(const Frame& frame, Use use) : buffer_(frame.buffer()), use_(use) {
  require_reachable(frame.place(), use.stream);
  if (frame.origin()) {
    // A region must keep the rest of its buffer, and cannot be addressed within a CUDA array.
    if (use.mode == Mode::write) use_.mode = Mode::read_write;
    use_.takes_arrays = false;
  }
  Storage& storage = *buffer_->storage;
  claim_ =
      buffer_->timeline.begin(use.mode != Mode::read || storage.mapped_on_access(), use.stream);
  try {
    image_ = frame.image_in(storage.map(use_));
    if (use_.mode == Mode::write) buffer_->tags.reset();
  } catch (...) {
    buffer_->timeline.end(claim_);
    throw;
  }
}

Access::Access(const Frame& frame, Mode mode, StreamChoice stream)
    : Access(frame, mode, stream_for(frame.place(), stream)) {}

Access::~Access() {
  try {
    close();
  } catch (const std::exception& error) {
    warn("{}", error.what());
  }
}

void Access::close() {
  const std::shared_ptr<Buffer> buffer = std::move(buffer_);
  if (!buffer) return;
  try {
    buffer->storage->unmap(use_);
  } catch (...) {
    buffer->timeline.end(claim_);
    throw;
  }
  buffer->timeline.end(claim_);
}

Transfer::Transfer(const Frame& source, const Frame& target, Stream stream, bool takes_arrays) {
  if (source.buffer() == target.buffer()) {
    fail(Fault::argument, "the source and the target share their memory; use two frames");
  }
  const auto open = [&](std::optional<Access>& access, const Frame& frame, Mode mode) {
    const bool pageable = !frame.place().stream_can_reach();
    if (pageable) to_finish_ = stream;
    // At most one side is a CUDA array: CUDA has no queued copy between two.
    const bool array =
        takes_arrays && (&frame == &target || !target.buffer()->storage->mapped_on_access());
    access.emplace(frame, Use{mode, pageable ? Stream{} : stream, array});
  };
  // One global order, so that two threads working in opposite directions cannot block each other.
  const bool source_first = std::less()(source.buffer().get(), target.buffer().get());
  try {
    if (source_first) open(source_, source, Mode::read);
    open(target_, target, Mode::write);
    if (!source_first) open(source_, source, Mode::read);
  } catch (...) {
    cancel();
    throw;
  }
  target.set_stamp(source.stamp());
  target.buffer()->tags = source.buffer()->tags;
}

void Transfer::cancel() noexcept {
  if (target_) target_->cancel();
}

void Transfer::close() {
  if (!to_finish_.is_host()) wait_for(to_finish_);
  target_->close();
  source_->close();
}

void wait_until_unused(const Frame& frame) {
  Timeline& timeline = frame.buffer()->timeline;
  timeline.end(timeline.begin(true, Stream{}));
}

}  // namespace fl
