#include "frame/access.hpp"

#include <functional>
#include <utility>

#include "base/error.hpp"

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

Access::Access(const Frame& frame, Mode mode, Stream stream)
    : buffer_(frame.buffer()), image_{frame.spec(), {}} {
  require_reachable(frame.place(), stream);
  claim_ = buffer_->timeline.begin(mode != Mode::read, stream);
  try {
    image_.planes = buffer_->storage->map(mode, stream);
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
  } catch (const std::exception&) {
    // Only a broken GPU or stream fails here, and its next use reports that.
  }
}

void Access::close() {
  if (const std::shared_ptr<Buffer> buffer = std::move(buffer_)) buffer->timeline.end(claim_);
}

Transfer::Transfer(const Frame& source, const Frame& target, Stream stream) {
  if (source.buffer() == target.buffer()) {
    fail(Fault::argument, "the source and the target share their memory; use two frames");
  }
  const auto open = [&](std::optional<Access>& access, const Frame& frame, Mode mode) {
    const bool pageable = !frame.place().stream_can_reach();
    if (pageable) to_finish_ = stream;
    access.emplace(frame, mode, pageable ? Stream{} : stream);
  };
  // One global order, so that two threads working in opposite directions cannot block each other.
  const bool source_first = std::less()(source.buffer().get(), target.buffer().get());
  if (source_first) open(source_, source, Mode::read);
  open(target_, target, Mode::write);
  if (!source_first) open(source_, source, Mode::read);
  target.set_stamp(source.stamp());
}

void Transfer::close() {
  if (!to_finish_.is_host()) wait_for(to_finish_);
  target_->close();
  source_->close();
}

void wait_until_written(const Frame& frame) {
  Timeline& timeline = frame.buffer()->timeline;
  timeline.end(timeline.begin(false, Stream{}));
}

}  // namespace fl
