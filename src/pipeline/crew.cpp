#include "pipeline/crew.hpp"

#include <utility>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/posix.hpp"

namespace fl {
namespace {

struct CrewMember {
  const Crew* crew;
  std::shared_ptr<void> kept{};
};

thread_local CrewMember* this_member = nullptr;

}  // namespace

void Crew::start(std::function<void()> work) {
  threads_.emplace_back([this, work = std::move(work)] {
    const DeferredLog deferred;
    block_write_signals();
    CrewMember member{this};
    this_member = &member;
    work();
    member.kept.reset();
    this_member = nullptr;
  });
}

bool Crew::has_this_thread() const {
  return this_member && this_member->crew == this;
}

void Crew::refuse_this_thread() const {
  if (has_this_thread()) {
    fail(Fault::deadlock,
         "a callback on the recorder's own thread cannot make a call that waits for it");
  }
}

void Crew::keep_until_done(std::shared_ptr<void> owner) {
  this_member->kept = std::move(owner);
}

void Crew::join() {
  for (std::thread& thread : threads_) {
    thread.get_id() == std::this_thread::get_id() ? thread.detach() : thread.join();
  }
  threads_.clear();
}

}  // namespace fl
