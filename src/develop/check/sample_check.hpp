#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "base/log.hpp"
#include "base/subject.hpp"
#include "develop/check/excerpt_queue.hpp"

namespace fl {

struct Evidence;

/// Logs a message when frames' samples contradict their format or their black and white levels,
/// once for each format and kind of fault. Any thread may call any method.
///
/// To save time it first tests a few runs of samples (a glance), and judges a whole Excerpt only if
/// those look suspect. From a GPU it fetches an excerpt of each of the first frames, and then of
/// one frame in 16 or one every 50 ms.
class SampleCheck : public std::enable_shared_from_this<SampleCheck>, Immovable {
 public:
  /// Sets up now what frames of this format will need on `gpu`, which may be null.
  void prepare(const PixelFormat& format, Gpu* gpu);

  /// Call it for every frame, while an access on `stream` is open. If that is a GPU's stream, this
  /// object must be owned by a shared_ptr.
  void examine(const Image& image, const Look& look, Stream stream = {});

  /// Starts a new series of frames, unrelated to those so far. Advice already given is not
  /// repeated.
  void start_afresh();

  /// Call it after each examine(). It judges what a GPU has delivered, and logs what has been
  /// found. The log's handler may call the library, so hold no lock or access.
  void report(bool gpu_has_finished = false);

  /// Like report(), for after the last frame. It also logs a warning about dark frames that was
  /// held back in case the picture was fading in.
  void conclude();

 private:
  /// The faults that have been found in one series of frames.
  struct Faults {
    bool misread = false;
    bool spare_bits_are_junk = false;
    bool clipping = false;
    bool range = false;
    bool not_numbers = false;
    bool darkness = false;
  };

  /// What is known of the frames of one format.
  struct FormatState {
    const PixelFormat* format = nullptr;
    int64_t frames = 0;
    Clock::time_point frame_time{};
    int64_t excerpts = 0;
    int64_t excerpt_frame = 0;
    Clock::time_point excerpt_time{};
    bool starts_series = true;

    Faults found{};
    std::vector<std::string> advice_given{};
    bool was_lit = false;  ///< Once it is set, a dark scene is no sign of a wrong bit depth.
    bool cast_judged = false;
    std::string darkness_message{};  ///< Held back while the picture may be fading in.
    int64_t first_dark_frame = 0;

    bool wants_exposure(bool first) const;
    bool wants_excerpt(Clock::time_point now) const;
  };

  struct Message {
    LogLevel severity;
    std::string text;
  };

  FormatState& state_of(const PixelFormat& format);
  bool glance_on_host(const Image& image, const ExcerptInfo& info);
  void collect_on_completion(Stream stream);
  void collect(ExcerptQueue::Scope scope);
  void judge_gpu_excerpt(const ExcerptInfo& info, std::span<const uint16_t> samples);
  bool is_suspect(const ExcerptInfo& info, std::span<const uint16_t> glance);
  void note_excerpt(const ExcerptInfo& info);
  void judge(const ExcerptInfo& info, std::span<const uint16_t> samples);
  void judge_words(FormatState& state, const Evidence& seen);
  void judge_floats(FormatState& state, const Evidence& seen);
  void judge_exposure(FormatState& state, const Evidence& seen, const ExcerptInfo& info);
  void report_darkness(FormatState& state);
  void queue_message(FormatState& state, std::string text, LogLevel severity = LogLevel::warning);
  void log_messages();

  /// Findings may be logged by the thread that frees frames, which has no subject of its own.
  const std::string subject_{Subject::current()};

  std::mutex mutex_;
  std::vector<FormatState> states_;
  std::vector<Message> unlogged_;
  std::vector<Frame> callbacks_;
  std::atomic<bool> has_pending_ = false;  ///< Whether `unlogged_` or `callbacks_` holds anything.

  ExcerptQueue from_gpu_;
  /// Held from the taking of excerpts until their findings are logged, so that conclude() returns
  /// only after that, whichever thread took them.
  std::recursive_timed_mutex collecting_;
};

}  // namespace fl
