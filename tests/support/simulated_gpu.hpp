#pragma once

#include <cstdlib>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

#include "base/error.hpp"
#include "frame/copy.hpp"
#include "frame/gpu.hpp"

namespace testing_support {

/// A GPU that runs nothing until told to, and then only the stream that it is told to. Any missing
/// wait therefore gives a wrong result every time.
class SimulatedGpu final : public fl::Gpu {
 public:
  using Step = std::function<bool()>;  // Returns false while it must wait.

  void queue(fl::Stream stream, std::function<void()> work) {
    add(stream.handle, [work = std::move(work)] {
      work();
      return true;
    });
  }

  /// Runs a stream as far as it can go. Returns whether that was to its end.
  bool run(fl::Stream stream) {
    const std::lock_guard lock(mutex_);
    auto& steps = *static_cast<std::deque<Step>*>(stream.handle);
    if (broken_) steps.clear();
    while (!steps.empty() && steps.front()()) steps.pop_front();
    return steps.empty();
  }

  void break_down() { broken_ = true; }
  void refuse_next_event() { refuses_event_ = true; }
  int live_buffers() const { return buffers_; }
  int live_events() const { return events_; }

  int ordinal() const override { return 0; }
  std::string description() const override { return "simulated"; }

  bool shares_managed_memory() const override { return true; }
  void* allocate(fl::Memory /*memory*/, size_t bytes) override {
    ++buffers_;
    return new uint8_t[bytes]();
  }
  void free(fl::Memory /*memory*/, void* data) noexcept override {
    delete[] static_cast<uint8_t*>(data);
    --buffers_;
  }

  void lock_pages(void* /*data*/, size_t /*bytes*/) override {}
  void unlock_pages(void* /*data*/) noexcept override {}

  StreamHandle take_stream() override {
    const std::lock_guard lock(mutex_);
    return &streams_.emplace_back();
  }
  void return_stream(StreamHandle /*stream*/) noexcept override {}
  uint64_t stream_id(StreamHandle stream) override { return reinterpret_cast<uintptr_t>(stream); }

  EventHandle create_event() override {
    if (refuses_event_.exchange(false)) fl::fail(fl::Fault::memory, "no event is left");
    ++events_;
    return new Event();
  }
  void destroy_event(EventHandle event) noexcept override {
    delete static_cast<Event*>(event);
    --events_;
  }
  void record(EventHandle event, StreamHandle stream) override {
    const Event mark = *static_cast<Event*>(event) = std::make_shared<std::atomic<bool>>(false);
    add(stream, [mark] { return *mark = true; });
  }
  void make_wait(StreamHandle stream, EventHandle event) override {
    add(stream, [mark = *static_cast<Event*>(event)] { return mark->load(); });
  }
  bool reached(EventHandle event) override {
    if (broken_) fl::fail(fl::Fault::gpu, "the simulated GPU broke down");
    return **static_cast<Event*>(event);
  }

  void copy(fl::Plane from, fl::Plane to, fl::PlaneExtent extent, StreamHandle stream) override {
    queue({this, stream}, [=] { fl::copy_plane(from, to, extent); });
  }

 private:
  using Event = std::shared_ptr<std::atomic<bool>>;

  void add(StreamHandle stream, Step step) {
    const std::lock_guard lock(mutex_);
    static_cast<std::deque<Step>*>(stream)->push_back(std::move(step));
  }

  std::mutex mutex_;
  std::list<std::deque<Step>> streams_;
  std::atomic<int> buffers_ = 0;
  std::atomic<int> events_ = 0;
  std::atomic<bool> broken_ = false;
  std::atomic<bool> refuses_event_ = false;
};

}  // namespace testing_support
