#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "base/thread_pool.hpp"
#include "develop/job.hpp"
#include "frame/frame.hpp"

namespace fl {

struct DevelopOptions {
  Demosaic demosaic = Demosaic::malvar;
  int threads = 0;  ///< On the CPU; 0 chooses.
};

/// With this many frames in flight, on as many streams, upload, kernel and download all overlap.
inline constexpr int overlapped_frames = 3;

/// Develops frames wherever they live, moving them to where the work runs and back.
class Developer : Immovable {
 public:
  /// Works where the frames are.
  explicit Developer(DevelopOptions options);
  /// Works on `gpu`, or on the CPU if that is null.
  Developer(DevelopOptions options, Gpu* gpu);

  /// Allocates now what frames like these will need.
  void prepare(const ImageSpec& source, Place source_place, const ImageSpec& target,
               Place target_place);

  void develop(const Frame& source, const Frame& target, StreamChoice stream = on_host);

 private:
  /// Stand-ins for frames that are not where the work runs. They are used in turn, and their
  /// accesses order each reuse without a wait on the host.
  class Staging {
   public:
    void prepare(const ImageSpec& spec, Place place);
    Frame next(const ImageSpec& spec, Place place);

   private:
    std::vector<Frame> frames_;
    size_t turn_ = 0;
  };

  void develop_on(Stream work, const Frame& source, const Frame& target, StreamChoice chosen);
  void run(const Frame& source, const Frame& target, Stream stream);

  DevelopOptions options_;
  std::optional<Gpu*> fixed_gpu_;
  std::mutex mutex_;
  ThreadPool threads_;
  Staging sources_;
  Staging targets_;
};

}  // namespace fl
