#include "frame/pool.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "base/error.hpp"

namespace fl {
namespace {

std::vector<std::unique_ptr<Storage>> allocate_storages(const Layout& layout, Place place,
                                                        int count) {
  constexpr int most = 65536;
  if (count < 1 || count > most) {
    fail(Fault::argument, "a pool holds 1 to {} frames, not {}", most, count);
  }
  std::vector<std::unique_ptr<Storage>> storages(count);
  std::ranges::generate(storages, [&] { return allocate_storage(layout, place); });
  return storages;
}

}  // namespace

/// The buffers that have no handle, oldest first. Some may still have GPU work pending.
class Pool::FreeList : Immovable {
 public:
  explicit FreeList(size_t capacity) { buffers_.reserve(capacity); }

  ~FreeList() {
    for (std::unique_ptr<Buffer>& buffer : buffers_) retire(std::move(buffer));
  }

  void put(std::unique_ptr<Buffer> buffer) noexcept {
    const std::lock_guard lock(mutex_);
    buffers_.push_back(std::move(buffer));
    returned_.notify_all();
  }

  std::unique_ptr<Buffer> take_idle(Deadline deadline) {
    for (const Backoff backoff;; backoff.pause()) {
      std::unique_lock lock(mutex_);
      if (!deadline.wait(returned_, lock, [&] { return !buffers_.empty(); })) return nullptr;
      const auto idle = std::ranges::find_if(
          buffers_, [](const std::unique_ptr<Buffer>& buffer) { return buffer->timeline.idle(); });
      if (idle != buffers_.end()) {
        std::unique_ptr<Buffer> buffer = std::move(*idle);
        buffers_.erase(idle);
        return buffer;
      }
      if (deadline.passed()) return nullptr;
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
};

Pool::Pool(const ImageSpec& spec, Place place, const Layout& layout, int count)
    : Pool(spec, allocate_storages(layout, place, count)) {}

Pool::Pool(const ImageSpec& spec, std::vector<std::unique_ptr<Storage>> storages)
    : spec_(spec),
      place_(storages.at(0)->place()),
      free_list_(std::make_shared<FreeList>(storages.size())) {
  for (std::unique_ptr<Storage>& storage : storages) {
    auto buffer = std::make_unique<Buffer>(std::move(storage));
    members_.push_back(buffer.get());
    free_list_->put(std::move(buffer));
  }
}

std::optional<Frame> Pool::try_acquire(Deadline deadline) const {
  std::unique_ptr<Buffer> buffer = free_list_->take_idle(deadline);
  if (!buffer) return std::nullopt;
  const auto put_back = [free_list = free_list_](Buffer* used) {
    free_list->put(std::unique_ptr<Buffer>(used));
  };
  Frame frame(spec_, std::shared_ptr<Buffer>(buffer.release(), put_back));
  frame.set_stamp({});
  frame.buffer()->tags.reset();
  return frame;
}

bool Pool::owns(const Frame& frame) const {
  return !frame.origin() && std::ranges::count(members_, frame.buffer().get()) > 0;
}

Frame Pool::acquire(Deadline deadline) const {
  if (std::optional<Frame> frame = try_acquire(deadline)) return *std::move(frame);
  fail(Fault::timeout, "all {} frames of the pool are in use; release one, or allow more",
       members_.size());
}

}  // namespace fl
