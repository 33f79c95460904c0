#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/deadline.hpp"
#include "base/log.hpp"
#include "develop/check/excerpt_queue.hpp"

namespace fl {

struct Evidence;

/// Tells the log when frames' samples contradict their format or their levels, once for each format
/// and kind of fault. Any thread may call any method.
///
/// It glances at a few runs of samples, and judges a whole excerpt only if they raise a doubt. A
/// GPU sends an excerpt of each of the first frames, and then of one in 16, or one every 50 ms.
class SampleCheck : public std::enable_shared_from_this<SampleCheck>, Immovable {
 public:
  /// Sets up now what frames of this format will need on `gpu`, which may be null.
  void prepare(const PixelFormat& format, Gpu* gpu);

  /// Takes every frame, within an access on `stream`. For a GPU's frames, the check must belong to
  /// a shared_ptr.
  void examine(const Image& image, const Look& look, Stream stream = {});

  /// The frames that follow have nothing to do with those so far. Advice is not repeated.
  void start_afresh();

  /// Follows each examine(): judges what a GPU has delivered, and logs what has been found. The
  /// log's handler may call the library, so hold no lock or access.
  void report(bool gpu_has_finished = false);

  /// The same after the last frame, when a doubt that later frames might have lifted is reported
  /// too.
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
    bool was_lit = false;  ///< A scene that goes dark later is no sign of a wrong depth.
    bool cast_judged = false;
    std::string darkness_message{};  ///< The message for dark frames that may be fading in.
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

  std::mutex mutex_;
  std::vector<FormatState> states_;
  std::vector<Message> unlogged_;
  std::vector<Frame> callbacks_;
  std::atomic<bool> has_pending_ = false;  ///< In `unlogged_` or `callbacks_`.

  ExcerptQueue from_gpu_;
  /// Held from the taking of excerpts until their findings are logged, so that conclude() returns
  /// only after that, whichever thread took them.
  std::recursive_timed_mutex collecting_;
};

}  // namespace fl
