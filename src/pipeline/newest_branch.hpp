#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>

#include "develop/developer.hpp"
#include "pipeline/branch.hpp"

namespace fl {

/// Keeps the newest frame for a consumer, such as a window or a detector. It has no thread: the
/// consumer's own develops the frame, into memory of its own, so one that is slow or stuck holds
/// a single frame of the intake's, and frames that nobody asks for cost nothing.
class NewestBranch final : public Branch {
 public:
  NewestBranch(const Plan& plan, const BranchPlan& own, const Input& source);

  const std::string& device_name() const override { return device_name_; }

  /// Fills `target` with a frame that no call has had yet. Returns false if none will come.
  bool read(const Frame& target, StreamChoice stream, Deadline deadline);

  void accept(Work work) override;
  void close() override;
  void conclude() override {}

 private:
  void check_look(const Look& look) const override;
  std::string advice_on_drops() const override { return {}; }

  bool wants_samples_as_they_are(const ImageSpec& target) const;
  std::optional<Work> take(Deadline deadline);

  std::string device_name_;
  Developer developer_;
  Permits turn_{1};  ///< Of the consumers.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Work> newest_;
  bool closed_ = false;
};

}  // namespace fl
