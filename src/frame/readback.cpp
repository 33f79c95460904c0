#include "frame/readback.hpp"

#include "base/error.hpp"
#include "base/log.hpp"
#include "frame/access.hpp"
#include "frame/copy.hpp"

namespace fl {

Readback::Readback(const ImageSpec& spec, Gpu* gpu, int depth)
    : ring_(spec, Place::host_for(gpu), Layout::continuous(spec), depth), in_flight_(depth) {
  if (gpu) stream_.emplace(*gpu);
}

Readback::~Readback() {
  try {
    if (stream_) stream_->finish();
    finish_due_retirements();
  } catch (const std::exception& error) {
    warn("{}", error.what());
  }
}

void Readback::submit(const Frame& frame, Deadline deadline) {
  refuse_if_finished();
  const std::optional<Frame> place = ring_.try_acquire(deadline);
  if (!place) {
    fail(Fault::timeout, "the read-back ring is full; receive and release a frame, or deepen it");
  }
  Frame target = place->relabelled(frame.spec().colour);
  const bool same_gpu = stream_ && stream_->get().gpu == frame.place().gpu;
  copy(frame, target, same_gpu ? stream_->get().handle : on_host);
  if (!in_flight_.push(target)) refuse_if_finished();
}

void Readback::refuse_if_finished() const {
  if (finished_) fail(Fault::argument, "the read-back has finished, and takes no more frames");
}

std::optional<Frame> Readback::receive(Deadline deadline) {
  std::unique_lock lock(receiving_, std::defer_lock);
  for (const Backoff backoff; !lock.try_lock(); backoff.pause()) {
    if (deadline.passed()) fail(Fault::timeout, "another thread is waiting for the next frame");
  }
  if (!oldest_) oldest_ = in_flight_.pop(deadline);
  if (!oldest_ && in_flight_.drained()) return std::nullopt;
  for (const Backoff backoff; !oldest_ || !oldest_->buffer()->timeline.idle(); backoff.pause()) {
    if (deadline.passed()) fail(Fault::timeout, "no frame has reached the host yet");
  }
  Frame frame = *std::exchange(oldest_, std::nullopt);
  wait_until_unused(frame);  // It does not wait, but throws if the copy failed.
  return frame;
}

}  // namespace fl
