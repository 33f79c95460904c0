#include "pipeline/newest_branch.hpp"

#include <utility>

#include "base/trace.hpp"
#include "frame/copy.hpp"
#include "pipeline/develop_stage.hpp"

namespace fl {

NewestBranch::NewestBranch(const Plan& plan, const BranchPlan& own, const Input& source)
    : Branch(own, source.spec),
      device_name_(device_name_of(plan.gpu)),
      developer_(own.develop, plan.gpu) {}

void NewestBranch::check_look(const Look& look) const {
  const Size size = developed_size(input(), *input().format, look);
  if (size != developed_size(input(), *input().format, plan().develop.look)) {
    fail(Fault::argument, "a crop can move, but cannot change its size to {}x{}", size.width,
         size.height);
  }
}

void NewestBranch::accept(Work work) {
  work.ticket.room.reset();
  const std::lock_guard lock(mutex_);
  if (newest_) statistics().frame_dropped();
  newest_.emplace(std::move(work));
  changed_.notify_one();
}

void NewestBranch::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

/// Nothing can be developed into a mosaic, so a target that is like the input asks for a copy.
bool NewestBranch::wants_samples_as_they_are(const ImageSpec& target) const {
  return target.same_shape(input()) && !can_develop_into(*target.format);
}

std::optional<Work> NewestBranch::take(Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (!deadline.wait(changed_, lock, [&] { return newest_ || closed_; })) {
    fail(Fault::timeout, "no new frame came in time");
  }
  std::optional<Work> work = std::move(newest_);
  newest_.reset();
  return work;
}

bool NewestBranch::read(const Frame& target, StreamChoice stream, Deadline deadline) {
  const bool copies = wants_samples_as_they_are(target.spec());
  if (!copies) validate_develop(input(), target.spec(), develop_options().look);
  const Permit turn = turn_.take(deadline);
  if (!turn)
    fail(Fault::timeout, "no frame came in time, as another thread is reading this output");
  const std::optional<Work> work = take(deadline);
  if (!work) {
    if (const std::exception_ptr failed = failure()) std::rethrow_exception(failed);
    return false;
  }
  const TraceRange range("branch: newest", work->arrival.identity.index);
  try {
    developer_.set_options(work->ticket.develop);
    copies ? copy(work->pixels.frame(), target, stream)
           : developer_.develop(work->pixels.frame(), target, stream,
                                work->reading ? &*work->reading : nullptr);
  } catch (...) {
    statistics().frame_dropped();
    throw;
  }
  statistics().frame_written(Clock::now() - work->arrival.pushed, 0);
  return true;
}

}  // namespace fl
