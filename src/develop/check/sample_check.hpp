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

  /// The same after the last frame, when a doubt that later frames might have lifted is told too.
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
  struct Record {
    const PixelFormat* format = nullptr;
    int64_t frames = 0;
    Clock::time_point frame_time{};
    int64_t excerpts = 0;
    int64_t excerpt_frame = 0;
    Clock::time_point excerpt_time{};
    bool fresh = true;

    Faults found{};
    std::vector<std::string> advice_given{};
    bool was_lit = false;  ///< A scene that goes dark later is no sign of a wrong depth.
    bool cast_judged = false;
    std::string doubt{};  ///< The message for dark frames that may be fading in.
    int64_t doubt_frame = 0;

    bool wants_exposure(bool first) const;
    bool wants_excerpt(Clock::time_point now) const;
  };

  struct Message {
    LogLevel level;
    std::string text;
  };

  Record& record_of(const PixelFormat& format);
  bool glance_on_host(const Image& image, const Inquiry& inquiry);
  void set_reminder(Stream stream);
  void collect(ExcerptQueue::Sweep sweep);
  void judge_delivery(const Inquiry& inquiry, std::span<const uint16_t> samples);
  bool raises_doubt(const Inquiry& inquiry, std::span<const uint16_t> glance);
  void note_excerpt(const Inquiry& inquiry);
  void judge(const Inquiry& inquiry, std::span<const uint16_t> samples);
  void judge_words(Record& record, const Evidence& seen);
  void judge_floats(Record& record, const Evidence& seen);
  void judge_exposure(Record& record, const Evidence& seen, const Inquiry& inquiry);
  void tell_doubt(Record& record);
  void tell(Record& record, std::string text, LogLevel level = LogLevel::warning);
  void log_untold();

  std::mutex mutex_;
  std::vector<Record> records_;
  std::vector<Message> untold_;
  std::vector<Frame> reminders_;
  std::atomic<bool> has_news_ = false;  ///< In `untold_` or `reminders_`.

  ExcerptQueue from_gpu_;
  /// Held from the taking of excerpts until their findings are logged, so that conclude() returns
  /// only after that, whichever thread took them.
  std::recursive_timed_mutex collecting_;
};

}  // namespace fl
