#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>

#include "base/thread_pool.hpp"
#include "develop/check/unused_options.hpp"
#include "develop/job.hpp"
#include "frame/frame.hpp"

namespace fl {

class SampleCheck;

/// With this many frames in flight, on as many streams, upload, kernel and download all overlap.
inline constexpr int overlapped_frames = 3;

/// Develops frames wherever they live, moving them to where the work runs and back. Every frame
/// of every front end passes here, so this is where samples and options are checked.
class Developer : Immovable {
 public:
  /// Works where the frames are.
  explicit Developer(DevelopOptions options);
  /// Works on `gpu`, or on the CPU if that is null.
  Developer(DevelopOptions options, Gpu* gpu);
  ~Developer() { conclude(); }

  /// Allocates now what frames like these will need.
  void prepare(const ImageSpec& source, Place source_place, const ImageSpec& target,
               Place target_place);

  void develop(const Frame& source, const Frame& target, StreamChoice stream = on_host);

  /// For the calls that begin after this one. Kernels take their settings by value, so nothing
  /// waits.
  void set_options(const DevelopOptions& options);
  DevelopOptions options() const;

  /// After the last frame: logs what is still untold of those that have been developed. It does
  /// not wait for a GPU.
  void conclude() noexcept;

 private:
  /// Stand-ins for frames that are not where the work runs. They are used in turn, and their
  /// accesses order each reuse without a wait on the host. No lock is held while one is out, as
  /// that call may be waiting for a frame of a thread that is about to develop.
  class Staging {
   public:
    void prepare(const ImageSpec& spec, Place place);
    Frame take(const ImageSpec& spec, Place place);
    void put_back(Frame frame);

   private:
    std::mutex mutex_;
    ImageSpec spec_;
    Place place_;
    std::deque<Frame> frames_;
  };

  /// What an automatic look remembers, and the frames that it is good for.
  struct History {
    Frame meter;
    ImageSpec source;
    bool measured = false;
  };

  void run(const Frame& source, const Frame& target, const DevelopOptions& options, Stream stream);
  void develop_on(Stream work, const Frame& source, const Frame& target,
                  const DevelopOptions& options, StreamChoice chosen);
  void prepare_meter(const ImageSpec& source, Gpu* gpu);

  mutable std::mutex options_mutex_;
  DevelopOptions options_;
  std::optional<Gpu*> fixed_gpu_;
  std::mutex threads_in_use_;
  ThreadPool threads_;
  Staging sources_;
  Staging targets_;
  std::mutex history_mutex_;
  std::optional<History> history_;
  std::atomic<bool> start_afresh_ = false;
  std::shared_ptr<SampleCheck> sample_check_;  ///< It may outlive us, to await a GPU.
  UnusedOptions unused_options_;
};

}  // namespace fl
