#include "pipeline/recorder.hpp"

#include <algorithm>
#include <atomic>

#include "base/log.hpp"
#include "base/text.hpp"
#include "develop/settings.hpp"
#include "pipeline/encoding_branch.hpp"
#include "pipeline/newest_branch.hpp"
#include "pipeline/set_branch.hpp"

namespace fl {
namespace {

std::atomic<int> recorders_opened = 0;

Gpu* gpu_for(const Input& input, const RecorderOptions& options, std::string& why_none) {
  if (options.device != device_auto) return choose_gpu(options.device);
  if (!has_work_for_gpu(options)) return input.place.on_gpu() ? input.place.gpu : nullptr;
  return input.place.gpu ? input.place.gpu : choose_gpu(device_auto, &why_none);
}

}  // namespace

Recorder::Recorder(const Input& input, const RecorderOptions& options)
    : input_(input.spec),
      in_rig_(options.seat.has_value()),
      fails_on_drop_(options.fail_on_drop),
      takes_frames_(!in_rig_) {
  const std::vector<std::string> names = output_names(options, ++recorders_opened);
  const Subject subject(names.at(0));
  std::string why_no_gpu;
  const Plan plan = make_plan(input, options, names, gpu_for(input, options, why_no_gpu));
  open_branches(plan);
  intake_.emplace(plan, options, branches_);
  if (!why_no_gpu.empty() && (!options.seat || options.seat->camera == 0))
    inform("working on the CPU, as {}", why_no_gpu);
  start_threads();
}

void Recorder::open_branches(const Plan& plan) {
  const Input source{input_, plan.copies.value_or(plan.input.place)};
  for (const BranchPlan& own : plan.branches) {
    on_behalf_of(own, [&] {
      if (own.kind == BranchPlan::Kind::newest) {
        branches_.push_back(std::make_unique<NewestBranch>(plan, own, source));
        return;
      }
      if (own.kind == BranchPlan::Kind::sets) {
        branches_.push_back(std::make_unique<SetBranch>(plan, own, source));
        return;
      }
      auto encoding = std::make_unique<EncodingBranch>(plan, own, source);
      if (!own.has_siblings && !in_rig_) lender_ = encoding.get();
      branches_.push_back(std::move(encoding));
    });
  }
}

void Recorder::start_threads() try {
  for (const auto& branch : branches_) branch->start(crew_);
  intake_->start(crew_);
} catch (...) {
  for (const auto& branch : branches_) {
    branch->cut_short();
    branch->close();
  }
  crew_.join();
  throw;
}

Recorder::~Recorder() {
  abandon_unless_ended();
}

Branch& Recorder::branch(int output) const {
  if (output < 0 || output >= std::ssize(branches_)) {
    fail(Fault::argument, "there is no output {}: the recorder has {}, counted from 0", output,
         count_of(std::ssize(branches_), "output"));
  }
  return *branches_[output];
}

Frame Recorder::acquire(Deadline deadline) {
  crew_.refuse_this_thread();
  if (!lender_) {
    fail(Fault::argument,
         "only a recorder whose one output is encoded, and that is in no rig, lends frames; push "
         "frames of your own");
  }
  return lender_->lend(deadline);
}

void Recorder::request_key_frame() {
  for (const auto& branch : branches_) branch->request_key_frame();
}

void Recorder::push(const Frame& frame) {
  if (!frame.spec().same_shape(input_) && !(lender_ && lender_->has_lent(frame))) {
    fail(Fault::argument, "the recorder was opened for {} frames, and this one is {}",
         describe(input_), describe(frame.spec()));
  }
  has_had_a_frame_ = true;
  if (frame.buffer()->storage->mapped_on_access()) {
    return in_turn([&](Intake::Call call) { intake_->push_copy(frame, call); });
  }
  // This waits for a thread that is writing the frame, which may first want a turn of its own.
  Reservation pixels(frame);
  in_turn([&](Intake::Call call) { intake_->push(std::move(pixels), call); });
}

void Recorder::push(const uint8_t* pixels, size_t pitch, const Stamp& stamp) {
  has_had_a_frame_ = true;
  in_turn([&](Intake::Call call) { intake_->push_copy(pixels, pitch, stamp, call); });
}

void Recorder::note_corrupt(const Identity& identity) {
  in_turn([&](Intake::Call) { intake_->note_corrupt(identity); });
}

bool Recorder::follow_timetable(bool input_has_ended) {
  const std::unique_lock lock(turn_, std::try_to_lock);
  if (!lock) return false;  // A push is doing the same.
  const auto has_failed = [](const auto& branch) { return !!branch->failure(); };
  if (ended_ || std::ranges::all_of(branches_, has_failed)) return true;
  const Subject subject(branches_.front()->plan().name);
  return intake_->follow_timetable() || (input_has_ended && !intake_->holds_frames());
}

template <class Push>
void Recorder::in_turn(Push push) {
  const DeferredLog deferred;
  const Subject subject(branches_.front()->plan().name);
  crew_.refuse_this_thread();
  const Intake::Call call = intake_->begin_call();
  if (!takes_frames_)
    fail(Fault::argument, "the rig has not been started, and takes no frames yet");
  if (in_rig_ && is_ending_) return intake_->require_a_branch();
  const std::lock_guard lock(turn_);
  try {
    intake_->require_a_branch();
    if (ended_ && in_rig_) return;
    if (ended_) fail(Fault::argument, "the recorder has finished, and takes no more frames");
    push(call);
  } catch (...) {
    if (std::current_exception() == branches_.front()->failure())
      reported_ = std::current_exception();
    throw;
  }
}

bool Recorder::read_newest(int output, const Frame& target, StreamChoice stream,
                           Deadline deadline) {
  Branch& asked = branch(output);
  return on_behalf_of(asked.plan(), [&] {
    if (asked.plan().kind != BranchPlan::Kind::newest) {
      fail(Fault::argument, "output {} does not keep the newest frame", output);
    }
    return static_cast<NewestBranch&>(asked).read(target, stream, deadline);
  });
}

std::optional<DevelopOptions> Recorder::measured(int output) {
  const Branch& asked = branch(output);
  if (asked.plan().kind == BranchPlan::Kind::raw) return std::nullopt;
  return frozen(asked.develop_options(), intake_->measured(output));
}

void Recorder::finish(Outcome outcome) {
  const DeferredLog deferred;
  crew_.refuse_this_thread();
  // Before taking a turn, as a push or another finish may be waiting for a pipe that has stalled.
  give_up_on_stalled_sinks(outcome);
  is_ending_ = true;
  if (const std::lock_guard lock(turn_); !ended_) {
    stop(outcome);
  } else if (ended_ != Outcome::complete && outcome == Outcome::complete) {
    fail(Fault::argument, "the recording was abandoned, and can no longer be finished");
  }
  finish_due_retirements();
  for (const auto& branch : branches_) {
    if (const std::exception_ptr failure = branch->failure()) std::rethrow_exception(failure);
  }
  if (fails_on_drop_ && outcome == Outcome::complete) refuse_drops();
}

/// A rig judges its trials one by one.
void Recorder::refuse_drops() const {
  for (const auto& branch : branches_) {
    const BranchPlan& plan = branch->plan();
    const int64_t drops = branch->stats().all_drops();
    if (drops == 0 || plan.kind == BranchPlan::Kind::newest || plan.trials) continue;
    throw failure_of_drops(plan.name, drops);
  }
}

void Recorder::silence() {
  for (const auto& branch : branches_) branch->silence();
}

void Recorder::release(std::shared_ptr<Recorder> recorder) {
  if (!recorder->crew_.has_this_thread()) return recorder->abandon_unless_ended();
  recorder->give_up_on_stalled_sinks(Outcome::cut_short);
  recorder->silence();
  for (const auto& branch : recorder->branches_) branch->cut_short();
  recorder->intake_->close();
  Crew::keep_until_done(std::move(recorder));
}

/// A recording that is complete still waits for the outputs that no push would have left out.
void Recorder::give_up_on_stalled_sinks(Outcome outcome) {
  for (const auto& branch : branches_) {
    const BranchPlan& plan = branch->plan();
    if (outcome != Outcome::complete || plan.overflow == Overflow::drop_at_once)
      *plan.file.ending = true;
  }
}

void Recorder::abandon_unless_ended() noexcept try {
  const DeferredLog deferred;
  give_up_on_stalled_sinks(Outcome::cut_short);
  const std::lock_guard lock(turn_);
  if (ended_) return;
  stop(Outcome::cut_short);
  finish_due_retirements();
  // No call is left that could return it. The failure of one among several was logged at the time.
  const Branch& first = *branches_.front();
  if (const std::exception_ptr failure = first.failure();
      failure && failure != reported_ && !first.plan().has_siblings) {
    const Subject subject(first.plan().name);
    warn("{}", message_of(failure));
  }
} catch (const std::exception& failure) {
  warn("{}", failure.what());
}

void Recorder::stop(Outcome outcome) {
  ended_ = outcome;
  if (outcome != Outcome::complete) {
    for (const auto& branch : branches_) branch->cut_short();
  }
  const Subject subject(branches_.front()->plan().name);
  intake_->conclude();
  intake_->close();
  crew_.join();
  for (const auto& branch : branches_) branch->conclude();
}

}  // namespace fl
