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

/// Brings excerpts of frames from GPUs to the host, and nobody waits for one: a kernel writes it to
/// pinned memory, where a later call finds it. Any thread may call any method.
class ExcerptQueue : Immovable {
 public:
  using Judge = std::function<void(const ExcerptInfo&, std::span<const uint16_t>)>;
  enum class Scope {
    oldest,  ///< Up to the first that has not arrived, which asks the GPU only once.
    all,
  };

  /// Sets up what this GPU needs, unless that has been done.
  void prepare(Gpu& gpu);

  /// Queues the copy on `stream`. Returns false if too many are on their way already.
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
  /// A slot moves from one list to another, which allocates nothing.
  using Slots = std::list<Slot>;

  Slots take_arrived(Scope scope);

  std::mutex mutex_;
  std::vector<const Gpu*> prepared_;
  Slots free_;
  Slots in_flight_;
  std::atomic<int> unjudged_ = 0;
};

}  // namespace fl
