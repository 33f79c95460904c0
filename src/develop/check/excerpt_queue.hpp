#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <span>
#include <vector>

#include "develop/check/excerpt_info.hpp"
#include "frame/frame.hpp"

namespace fl {

class Excerpt;

/// Brings excerpts of frames from GPUs to the host without waiting: a kernel writes each to pinned
/// memory, where a later call finds it. Any thread may call any method.
class ExcerptQueue : Immovable {
 public:
  using Judge = std::function<void(const ExcerptInfo&, std::span<const uint16_t>)>;
  enum class Scope {
    oldest,  ///< Stop at the first excerpt that has not arrived, to save queries to the GPU.
    all,
  };

  /// Sets up what this GPU needs, unless that has been done.
  void prepare(Gpu& gpu);

  /// Queues the copy on `stream`. Returns false if no slot is free.
  bool submit(const Excerpt& excerpt, const ExcerptInfo& info, Stream stream);

  /// True when every excerpt has been judged.
  bool empty() const { return unjudged_ == 0; }

  /// Hands `judge` the excerpts that have arrived.
  void collect(Scope scope, const Judge& judge);

 private:
  struct Slot {
    Frame buffer;
    ExcerptInfo info{};
    size_t samples = 0;
  };
  /// Lists, because splicing a slot from one to another allocates nothing.
  using Slots = std::list<Slot>;

  Slots take_arrived(Scope scope);

  std::mutex mutex_;
  std::vector<const Gpu*> prepared_;
  Slots free_;
  Slots in_flight_;
  std::atomic<int> unjudged_ = 0;
};

}  // namespace fl
