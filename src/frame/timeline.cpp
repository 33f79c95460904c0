#include "frame/timeline.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace fl {

Timeline::Claim Timeline::begin(bool exclusive, Stream stream) {
  const uint64_t stream_id = stream.is_host() ? 0 : stream.gpu->stream_id(stream.handle);
  const uint64_t number = add_holder(exclusive, std::this_thread::get_id());

  // No lock is needed to wait: the claim keeps out everyone who could move these fences.
  try {
    write_.make_wait(stream, stream_id);
    if (exclusive) {
      for (const Fence& read : reads_) read.make_wait(stream, stream_id);
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    remove_holder(number);
    throw;
  }
  return {number, exclusive, stream, stream_id};
}

Timeline::Claim Timeline::reserve() {
  return {.number = add_holder(false, std::thread::id())};
}

void Timeline::end(const Claim& claim) {
  const std::lock_guard lock(mutex_);
  remove_holder(claim.number);
  if (claim.stream.is_host()) return;
  try {
    if (claim.exclusive) {
      write_.set(claim.stream, claim.stream_id);
      for (Fence& read : reads_) read.clear();  // The write was queued behind them.
    } else {
      read_fence_for(claim).set(claim.stream, claim.stream_id);
    }
  } catch (...) {
    wait_for(claim.stream);  // Without a fence, only this keeps the next use behind the work.
  }
}

bool Timeline::idle() const noexcept {
  try {
    return write_.reached() && std::ranges::all_of(reads_, &Fence::reached);
  } catch (...) {
    return true;  // The context is lost, so nothing runs. The next use will report it.
  }
}

uint64_t Timeline::add_holder(bool exclusive, std::thread::id owner) {
  const auto conflicts = [&](const Holder& holder) { return exclusive || holder.exclusive; };
  std::unique_lock lock(mutex_);
  for (const Holder& holder : holders_) {
    if (conflicts(holder) && holder.thread == std::this_thread::get_id()) {
      fail(Fault::deadlock,
           "this thread still has {} access open on the frame, and would wait for it forever; end "
           "that access first",
           holder.exclusive ? "an exclusive" : "a read");
    }
  }
  claim_ended_.wait(lock, [&] { return std::ranges::none_of(holders_, conflicts); });
  holders_.push_back({++claims_made_, exclusive, owner});
  return claims_made_;
}

void Timeline::remove_holder(uint64_t number) {
  std::erase_if(holders_, [&](const Holder& holder) { return holder.number == number; });
  claim_ended_.notify_all();
}

Fence& Timeline::read_fence_for(const Claim& claim) {
  auto fence = std::ranges::find_if(
      reads_, [&](const Fence& read) { return read.is_on(claim.stream, claim.stream_id); });
  if (fence == reads_.end()) fence = std::ranges::find_if(reads_, &Fence::reached);
  return fence == reads_.end() ? reads_.emplace_back() : *fence;
}

}  // namespace fl
